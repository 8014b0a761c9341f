# shellcheck shell=bash disable=SC2154,SC2016,SC2088 # the harness sets $stdout; ~ is for perfrt
# Input with characters that cannot be seen, and paths whose ~ no shell has replaced.

BOM=$'\xef\xbb\xbf' NBSP=$'\xc2\xa0' ZWSP=$'\xe2\x80\x8b' JOINER=$'\xe2\x80\x8d'
GROUP=$'SHORT My faults\n\nEVENTSET\nF page-faults\n\nMETRICS\nTwice the faults [1] 2 * F\n'

# As a web page and then a Windows editor leave it.
pasted() { printf %s "$BOM" && sed "s/ /$NBSP/g; s/[[:alpha:]]/&$ZWSP/; s/\$/\r/"; }

test_pasted_settings_mean_what_they_look_like() {
    need_cpus 1
    local clean=("PERFRT_PIN=${CPUS[0]}, ${CPUS[0]}" "PERFRT_EVENTS=task-clock, page-faults" "PERFRT_LOG=warn"
        "PERFRT_TAGS=my size = 64, mesh=very fine" "PERFRT_WRAP=double cos(double x)"
        "PERFRT_REGIONS=omp, io" "PERFRT_GROUP=TIME, OS" "PERFRT_RUN=first try") dirty=()
    dirty=("${clean[@]// /$NBSP}")
    dirty=("${dirty[@]/=/=$BOM}")
    dirty=("$BOM${dirty[0]}" "${dirty[@]:1}")
    expect_status 0 preloaded "${clean[@]}" PERFRT_OUT=clean true
    expect_status 0 preloaded "${dirty[@]/%/$ZWSP}" PERFRT_OUT="${BOM}dirty$NBSP" true
    expect_equal "$(grep -vc 'results go to\|never matched' stderr)" 0 "$stderr"
    local filter='[.run.name, .run.tags, (.processes[0] | .events[].name, .threads[0].cpus)]'
    expect_equal "$(report_json dirty | jq -c "$filter")" "$(report_json clean | jq -c "$filter")"
    expect_contains "$(report_json dirty | jq -c "$filter")" '"my size":"64"'
}

test_pasted_options_mean_what_they_look_like() {
    expect_status 0 "$PERFRT" run -q --profile "999${NBSP}H${ZWSP}z" --name "a${NBSP}b" \
        --tag "${BOM}my${NBSP}key=x" -o "${BOM}out$NBSP" printenv PERFRT_PROFILE PERFRT_TAGS
    expect_equal "$stdout" $'999 Hz\nmy key=x'
    expect_status 0 "$PERFRT" report "out$NBSP" --run "a${NBSP}b" -f "js${ZWSP}on" -o "$ZWSP"report.json
    expect_json .run.name "a b" report.json
}

test_paths_and_joined_words_keep_their_characters() {
    local folder="my${NBSP}results" word="a${JOINER}b"
    "$PERFRT" run -q -o "$folder" --tag "word=$word" true
    expect_equal "$(report_json "$folder" | jq -r .run.tags.word)" "$word"
    [[ -d $folder ]] || fail "no such folder"
    mv "$folder" "ends$NBSP"
    expect_status 0 "$PERFRT" report "ends$NBSP"
}

test_a_message_shows_what_cannot_be_seen() {
    expect_status 125 "$PERFRT" run "--pin${NBSP}0" true
    expect_contains "$stderr" "unknown option --pin<U+00A0 no-break space>0"
    expect_status 125 "$PERFRT" run "-q${NBSP}true"
    expect_contains "$stderr" "unknown option -q<U+00A0 no-break space>true"
    expect_status 127 "$PERFRT" run "${BOM}true"
    expect_contains "$stderr" "<U+FEFF byte-order mark>true"
    expect_status 125 "$PERFRT" run --wrap "double cos$JOINER(double)" true
    expect_contains "$stderr" "'double cos<U+200D joiner>'"
    printf 'EVENTSET\nF page-faults\nMETRICS\nFaults\xa0F\n' >latin1.txt
    capture "$PERFRT" groups latin1.txt
    expect_contains "$stderr" 'Faults\xa0F'
    expect_status 0 preloaded PERFRT_MEM="bi${JOINER}nd" PERFRT_GROUP="TI${ZWSP}ME" true
    expect_contains "$stderr" "'bi<U+200D joiner>nd'"
    expect_contains "$stderr" "'TI<U+200B zero-width space>ME'"
}

test_a_pasted_group_file_is_the_clean_one() {
    mkdir clean dirty
    printf %s "$GROUP" >clean/mine.txt
    pasted <clean/mine.txt >dirty/mine.txt
    expect_equal "$(cd dirty && "$PERFRT" groups mine.txt 2>&1)" "$(cd clean && "$PERFRT" groups mine.txt)"
    preloaded PERFRT_GROUP=dirty/mine.txt true
    expect_json '.processes[0].threads[0] | .metrics["Twice the faults"] / .counts["page-faults"]' 2
}

test_a_pasted_machine_is_the_clean_one() {
    need_command lstopo-no-graphics
    local machine='pack:2 core:2 pu:1' clean
    clean=$(HWLOC_SYNTHETIC=$machine "$PERFRT" topology)
    expect_equal "$(HWLOC_SYNTHETIC=$BOM${machine// /$NBSP} "$PERFRT" topology)" "$clean"
    lstopo-no-graphics -i "$machine" --of xml 2>/dev/null | pasted >machine.xml
    expect_equal "$(HWLOC_XMLFILE=machine.xml "$PERFRT" topology)" "$clean"
    iconv -t utf-16 machine.xml >wide.xml
    HWLOC_XMLFILE=wide.xml expect_status 1 "$PERFRT" topology
    expect_contains "$stderr" "save it as UTF-8"
}

test_pasted_json_files_are_the_clean_ones() {
    pasted <<<'{ "defaultAction": "SCMP_ACT_ERRNO" }' >profile.json
    expect_status 0 "$PERFRT" env --for docker --allow-counters=profile.json
    expect_json .defaultAction SCMP_ACT_ERRNO perfrt.out/.seccomp-*.json
    pasted <<<'[ { "EventName": "MY.OWN", "EventCode": "0x03" } ]' >events.json
    PERFRT_EVENT_PATH=events.json expect_status 0 "$PERFRT" events my.own
    expect_contains "$stdout" MY.OWN
    pasted >ceilings.json <<<'{ "schema": 1, "ceilings": [ { "kernel": "peak-dp", "unit": "FLOP/s", "value": 1e11 },
        { "kernel": "load", "level": "memory", "unit": "B/s", "value": 1e10 } ] }'
    "$PERFRT" run -q true
    expect_status 0 "$PERFRT" report -f html --ceilings ceilings.json
}

own_home() {
    mkdir -p "my home/groups" work
    export HOME="$PWD/my home" USER=me
    printf %s "$GROUP" >"$HOME/groups/mine.txt"
    cd work || return
}

expect_no_tilde() { expect_equal "$(find .. -name '~*')" ""; }

test_a_tilde_in_an_option_is_the_home() {
    own_home
    expect_status 0 "$PERFRT" run -q --output=~/res --group=TIME,~/groups/mine.txt printenv PERFRT_OUT PERFRT_GROUP
    expect_equal "$stdout" "$HOME/res"$'\n'"TIME,$HOME/groups/mine.txt"
    expect_status 0 "$PERFRT" report '~/res' --group=~/groups/mine.txt -fjson -o~/report.json
    expect_json '.processes[0].threads[0].metrics | has("Twice the faults")' true "$HOME/report.json"
    expect_status 0 "$PERFRT" diff '~/res' '~'
    expect_status 0 "$PERFRT" groups '~/groups/mine.txt'
    expect_status 0 "$PERFRT" env --for docker --output=~ --env-file=~/variables
    expect_contains "$stdout" "$HOME:$HOME"
    expect_contains "$(<"$HOME/variables")" "PERFRT_OUT=$HOME"
    expect_no_tilde
    "$PERFRT" run -q -o './~/a~b' true
    [[ -d './~/a~b' ]] || fail "a ~ that does not start the path is a name"
}

test_a_tilde_in_a_variable_is_the_home_where_the_run_starts() {
    own_home
    local settings=('PERFRT_OUT=~/res' 'PERFRT_SPOOL=~/spool' 'PERFRT_GROUP_PATH=/none: ~/groups:~' PERFRT_GROUP=mine)
    expect_status 0 preloaded "${settings[@]}" env HOME=/elsewhere printenv PERFRT_OUT PERFRT_SPOOL PERFRT_GROUP_PATH
    expect_equal "$stdout" "$HOME/res"$'\n'"$HOME/spool"$'\n'"/none: $HOME/groups:$HOME"
    expect_status 0 env 'PERFRT_OUT=~/res' "$PERFRT" report
    expect_contains "$stdout" "Twice the faults"
    expect_status 0 env "${settings[2]}" "$PERFRT" report -g mine "$HOME/res"
    printf '#!/bin/sh\necho "$@"\n' >mpiexec.hydra && chmod +x mpiexec.hydra
    expect_status 0 env 'PERFRT_EVENT_PATH=~' 'PERFRT_SYSROOT=~/root' "$PERFRT" run -q ./mpiexec.hydra true
    expect_contains "$stdout" "PERFRT_EVENT_PATH $HOME "
    expect_contains "$stdout" "PERFRT_SYSROOT $HOME/root "
    expect_no_tilde
}

test_users_are_looked_up_or_refused() {
    own_home
    local user home
    IFS=: read -r user _ _ _ _ home _ < <(getent passwd "$EUID") || skip "this user has no name"
    expect_status 0 env -u HOME "PERFRT_GROUP_PATH=~$user/a:~/b" "$PERFRT" run -q printenv PERFRT_GROUP_PATH
    expect_equal "$stdout" "$home/a:$home/b"
    expect_status 125 "$PERFRT" run --output=~results true
    expect_contains "$stderr" "--output is '~results': there is no user 'results'; write ~/results"
    expect_status 125 env 'PERFRT_SPOOL=~results/x' "$PERFRT" run true
    expect_contains "$stderr" "PERFRT_SPOOL is '~results/x': there is no user"
    expect_status 125 env HOME=/a:b 'PERFRT_GROUP_PATH=~' "$PERFRT" run true
    expect_contains "$stderr" "would split the list"

    rm -r perfrt.out
    expect_status 0 preloaded "PERFRT_OUT=~$USER/res" true
    expect_contains "$stderr" "the whole path. It is ignored"
    expect_status 0 preloaded HOME= 'PERFRT_OUT=~' true
    expect_contains "$stderr" "HOME names no directory"
    expect_equal "$(find perfrt.out -name '*.perfrt' | wc -l)" 2
    expect_no_tilde
}

test_a_user_has_one_home_for_the_runtime_and_the_commands() {
    own_home
    local name home
    home=$(awk -F: '$1 == "root" { print $6 }' /etc/passwd)
    for name in root "" me; do
        expect_status 0 preloaded USER="$name" 'PERFRT_GROUP_PATH=~root/a' printenv PERFRT_GROUP_PATH
        expect_equal "$stdout" "$home/a"
        expect_status 0 env USER="$name" 'PERFRT_GROUP_PATH=~root/a' "$PERFRT" run -q printenv PERFRT_GROUP_PATH
        expect_equal "$stdout" "$home/a"
    done
}

test_a_blank_within_a_number_does_not_end_a_metrics_name() {
    local line
    for line in 'Scaled 1 000*F' "Scaled 1${NBSP}000*F" $'Scaled 1\xe2\x80\xaf000*F' \
        'Scaled 12 500*F' 'Scaled F/1 100' 'Scaled 1 000 000 * F' 'Scaled 0.000 001*F' \
        'Scaled 1 100*F' 'Scaled F-2 100' 'Scaled 1000 000*F' 'Scaled 1  000*F' 'Pi 3.141 59*F'; do
        printf 'EVENTSET\nF page-faults\nMETRICS\n%s\n' "$line" >split.txt
        capture "$PERFRT" groups split.txt
        expect_contains "$stderr" "looks like one number" "$line"
    done
    printf '%s\n' EVENTSET 'F page-faults' METRICS 'Level 1 [] 100*F' 'Level 2 64*F' 'Port 0 512*F' 'L2 128*F' 'Way 2 [] 256*F' >sound.txt
    expect_status 0 "$PERFRT" groups sound.txt
    expect_equal "$stderr" ""
}

test_a_place_to_read_from_that_has_nothing_is_named_once() {
    mkdir empty
    local name place
    for name in PERFRT_SYSROOT PERFRT_GROUP_PATH PERFRT_EVENT_PATH; do
        for place in empty missing; do
            expect_status 0 env "$name=$place" "$PERFRT" run sh -c 'env true; :'
            expect_equal "$(grep -c "$name names $place: " stderr)" 1 "$stderr"
            expect_status 0 preloaded "$name=$place" sh -c 'env true; :'
            expect_equal "$(grep -c "$name names $place: " stderr)" 1 "$stderr"
        done
    done
    PERFRT_SYSROOT=$PWD expect_status 0 "$PERFRT" topology
    expect_contains "$stderr" "it has no sys/"
    expect_contains "$stderr" "these are this machine's CPUs"
}
