# Bash completion for perfrt and perfrt-report. Subcommands, options, groups and events are read
# from what the command prints. It works with and without the bash-completion package.
#
# The helpers share these variables of _perfrt:
#   program    the command as typed        help      the subcommand's --help
#   word       the word being completed    settled   its finished start, such as "--group=CPI,"
#   replaced   readline's part of it       words     the words before it, `last` in number

# Offers those lines of stdin that continue the word, in any letter case.
_perfrt_offer() {
    local candidate rest=${word:${#settled}}
    while read -r candidate; do
        [[ -n $candidate && ${candidate,,} == "${rest,,}"* ]] || continue
        candidate=$settled$candidate
        # Readline replaces only what follows the last = or :.
        COMPREPLY+=("${candidate:${#word}-${#replaced}}")
    done
}

# _perfrt_names groups|events
_perfrt_names() {
    local pattern='s/^  ([^ ]+).*/\1/p'
    [[ $1 == groups ]] || pattern='s/^  [a-z]+( \[[0-9]+\])? +([^ ]+).*/\2/p'
    "$program" "$1" 2>/dev/null | sed -En "$pattern"
}

# Prints "OPTION<tab>LONG-FORM<tab>VALUE" for each spelling of each option.
_perfrt_options() {
    local line name names long pattern='^ {2,6}(-[[:alnum:]-]+(, -[[:alnum:]-]+)*)( ([^ ]+))?'
    while IFS= read -r line; do
        [[ $line =~ $pattern ]] || continue
        read -ra names <<<"${BASH_REMATCH[1]//,/}"
        for name in "${names[@]}"; do
            long=$name
            [[ $name == --* ]] || long=${names[1]-$name}
            printf '%s\t%s\t%s\n' "$name" "$long" "${BASH_REMATCH[4]:--}"
        done
    done <<<"$help"
}

# _perfrt_value LONG-FORM VALUE
_perfrt_value() {
    local choices="$1[ =]([[:alnum:]-]+(\|[[:alnum:]-]+)+)"
    [[ $word != *,* ]] || settled=${word%,*},
    case $2 in
    GROUP | GROUPS | EVENT | EVENTS)
        if [[ $2 == GROUP* ]]; then
            _perfrt_offer < <(_perfrt_names groups)
            compopt -o default
        else
            _perfrt_offer < <(_perfrt_names events)
        fi
        ;;
    FREQ) _perfrt_offer <<<$'min\nmax\nbase' ;;
    DIR) compopt -o dirnames ;;
    FILE | PATH) compopt -o default ;;
    *) [[ ! $help =~ $choices ]] || _perfrt_offer <<<"${BASH_REMATCH[1]//|/$'\n'}" ;;
    esac
}

# _perfrt_command INDEX: words[INDEX] starts the command that perfrt runs.
_perfrt_command() {
    local index before=0 seen=0
    if declare -F _command_offset >/dev/null; then
        # COMP_WORDS is also split at = and :, so find the same place by counting characters.
        for ((index = 0; index < $1; index++)); do before=$((before + ${#words[index]})); done
        for ((index = 0; index < COMP_CWORD && seen < before; index++)); do
            seen=$((seen + ${#COMP_WORDS[index]}))
        done
        _command_offset "$index"
    elif (($1 == last)) && [[ $word != */* ]]; then
        _perfrt_offer < <(compgen -c -- "$word")
    else
        compopt -o default
    fi
}

_perfrt() {
    local replaced=$2 program=$1 settled='' subcommand='' first=1 words=() index word last help
    local name long value options
    COMPREPLY=()
    [[ $program != \~/* ]] || program=$HOME${program#\~}

    # Split at blanks only, and keep quoted text together.
    local line=${COMP_LINE:0:COMP_POINT}
    local token='^[[:space:]]*(([^[:space:]"'\''\]|\\.|"[^"]*"|'\''[^'\'']*'\'')+)[[:space:]]'
    while [[ $line =~ $token ]]; do
        words+=("${BASH_REMATCH[1]}")
        line=${line:${#BASH_REMATCH[0]}}
    done
    word=${line#"${line%%[![:space:]]*}"}
    word=${word//[\"\']/}
    last=${#words[@]}

    help=$("$program" --help 2>/dev/null)
    if [[ ${program##*/} != perfrt-report ]]; then
        local subcommands
        subcommands=$(sed -En '/^Commands:/,/^$/s/^  ([a-z][a-z-]*) .*/\1/p' <<<"$help")
        if ((last == 1)); then
            [[ $word != -* ]] || subcommands=$(sed '/^$/q' <<<"$help" | grep -oE -- '--[a-z-]+')
            _perfrt_offer <<<"$subcommands"
            return
        fi
        subcommand=${words[1]} first=2
        grep -qxF -- "$subcommand" <<<"$subcommands" || return 0
        help=$("$program" "$subcommand" --help 2>/dev/null)
    fi
    options=$(_perfrt_options)

    local runs_a_command=''
    [[ ${help%%$'\n\n'*} != *COMMAND* ]] || runs_a_command=1
    for ((index = first; index <= last; index++)); do
        local current=${words[index]-$word}
        if [[ $runs_a_command && $current != -* ]]; then
            _perfrt_command "$index"
            return
        elif [[ $runs_a_command && $current == -- ]] && ((index < last)); then
            _perfrt_command $((index + 1))
            return
        fi
        while IFS=$'\t' read -r name long value; do
            [[ $value != - ]] || continue
            if ((index == last)) && [[ $current == "$name="* ]]; then
                settled=$name=
            elif ((index == last)) || [[ $current != "$name" ]]; then
                continue
            elif ((++index < last)); then
                break
            fi
            _perfrt_value "$long" "$value"
            return
        done <<<"$options"
    done

    if [[ $word == -* ]]; then
        _perfrt_offer < <(cut -f2 <<<"$options" | uniq)
        return
    fi
    [[ $subcommand != groups && $subcommand != events ]] || _perfrt_offer < <(_perfrt_names "$subcommand")
    [[ $subcommand == events ]] || compopt -o default
}

complete -F _perfrt perfrt perfrt-report
