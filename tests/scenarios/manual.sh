# The man pages and the manual keep up with the product.

MAN=$BUILD/share/man

# man_text NAME.SECTION: the page as its reader sees it, in lines too long to break.
man_text() {
    groff -man -Tascii -P-cbou -rLL=2000n "$MAN/man${1##*.}/$1"
}

subcommands() {
    "$PERFRT" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

# missing_from FILE: prints the words on stdin that are no whole word of FILE.
missing_from() {
    local word
    while read -r word; do
        grep -qE -- "(^|[^[:alnum:]_-])$word([^[:alnum:]_-]|\$)" "$1" || echo "$word"
    done
}

test_every_subcommand_and_option_has_a_man_page() {
    need_command groff
    local command
    expect_contains "$(subcommands)" topology
    man_text perfrt.1 >overview
    expect_equal "$(subcommands | sed 's/^/perfrt-/' | missing_from overview)" "" "missing from perfrt(1)"
    for command in $(subcommands); do
        man_text "perfrt-$command.1" >page
        expect_contains "$(<page)" "perfrt $command"
        # The lines that list options; perfrt(1) has the four that are common.
        # shellcheck disable=SC2016 # the backquotes are text
        "$PERFRT" "$command" --help | sed -n '/^ \+-/{s/`[^`]*`//g;p}' |
            { grep -oP '(?<= )(--[a-z][a-z-]*|-[a-zA-Z]\b)' || true; } |
            sed -E '/^(-h|--help|-V|--version)$/d' | tee -a options | missing_from page >missing
        expect_equal "$(<missing)" "" "missing from perfrt-$command(1)"
    done
    expect_contains "$(<options)" --fail-above
}

test_the_option_lists_are_those_of_the_commands() {
    local page
    cp "$ROOT"/docs/man/*.1 .
    expect_equal "$(sed -n 's/^\.\\" Options of perfrt //p' ./*.1 | sort)" \
        "$(subcommands | grep -vxE 'collect|doctor' | sort)" "commands with a list"
    sed -i '/^\.\\" Options of/,/^\.\\" End of/{/^\.\\"/!d}' ./*.1
    "$ROOT/docs/man/update-options" "$PERFRT" ./*.1
    for page in *.1; do
        diff "$ROOT/docs/man/$page" "$page" || fail "$page is out of date; run make man-options"
    done
}

test_every_setting_is_in_the_man_page_and_the_table() {
    need_command groff
    grep -oP '= "\KPERFRT_\w+' "$ROOT/base/settings/settings.c" >settings
    expect_contains "$(<settings)" PERFRT_SYSROOT
    man_text perfrt.7 >page
    grep '^|' "$ROOT/docs/settings.md" >table
    expect_equal "$(missing_from page <settings)" "" "missing from perfrt(7)"
    expect_equal "$(missing_from table <settings)" "" "missing from docs/settings.md"
}

test_every_public_function_has_a_man_page() {
    need_command groff
    local name
    # The LIKWID layer's entry points are in no installed header.
    nm --dynamic --defined-only --format=posix "$STAGE"/lib/libperfrt-*.so |
        awk '$2 == "T" && $1 !~ /^perfrt_likwid_/ { print $1 }' >functions
    expect_contains "$(<functions)" perfrt_begin
    while read -r name; do
        [[ -f $MAN/man3/$name.3 ]] || fail "no page in docs/man has $name in its NAME section"
        grep -qE "^[a-z].*[ *]$name\(" "$MAN/man3/$name.3" || fail "$name(3) lacks the prototype"
    done <functions
}

test_groff_has_no_warning() {
    need_command groff
    local page
    for page in "$ROOT"/docs/man/*.[1-8]; do
        expect_equal "$(groff -man -Tutf8 -ww -z "$page" 2>&1)" "" "${page##*/}"
    done
}

test_man_pages_refer_to_pages_that_exist() {
    local name
    sed 's/\\-/-/g' "$ROOT"/docs/man/*.[1-8] >pages
    sed -n 's/^\.BR \(perfrt[a-z_-]*\) (\([1-8]\)).*/man\2\/\1.\2/p' pages | sort -u >references
    expect_contains "$(<references)" man7/perfrt.7
    while read -r name; do
        [[ -f $MAN/$name ]] || fail "there is no $name"
    done <references
    grep -oE 'docs/[a-z-]+\.md' pages | sort -u >references
    while read -r name; do
        [[ -f $ROOT/$name ]] || fail "there is no $name"
    done <references
}

test_man_pages_are_installed_and_move_with_the_tree() {
    make -s -C "$ROOT" BUILD="$BUILD" CC="$CC" FC="$FC" install PREFIX="$PWD/first"
    mv first moved
    expect_equal "$(readlink moved/share/man/man3/perfrt_end.3)" perfrt.3
    expect_contains "$(<moved/share/man/man1/perfrt-env.1)" "\"$("$PERFRT" --version)\""
    expect_equal "$(find -L moved/share/man -type l)" "" "broken links"
}

# without_code FILE: Markdown without its fenced blocks.
without_code() {
    awk '/^ *```/ { fenced = !fenced; next } !fenced' "$1"
}

# anchors FILE: what GitHub makes of its headings.
anchors() {
    without_code "$1" | sed -nE '/^#+ /{s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p}'
}

# dead_links FILE...
dead_links() {
    local file link target
    for file; do
        while read -r link; do
            target=$file
            [[ $link == \#* ]] || target=${file%/*}/${link%%#*}
            if [[ ! -e $target ]] || { [[ $link == *#* ]] && ! grep -qxF -- "${link#*#}" < <(anchors "$target"); }; then
                echo "${file##*/}: $link"
            fi
        done < <(without_code "$file" | grep -oP '\]\((?![a-z]+:)\K[^)]+' | sort -u)
    done
}

test_no_link_is_dead() {
    printf '%s\n' '# One, two' '[a](a.md#one-two) [b](#three) [c](b.md) [d](https://example.org)' >a.md
    expect_equal "$(dead_links ./a.md)" $'a.md: #three\na.md: b.md'
    expect_equal "$(dead_links "$ROOT/README.md" "$ROOT"/docs/*.md)" "" "dead links"
}

test_the_sources_that_the_manual_names_exist() {
    local path
    # shellcheck disable=SC2016 # the backquotes are text
    while read -r path; do
        [[ -e $ROOT/$path ]] || fail "the manual names $path"
    done < <(grep -ohP '`\K(base|backends|pinning|groups|markers|wrappers|preload|tools(?!/perf/)|tests)/[a-z_/.-]+(?=`)' "$ROOT"/docs/*.md)
}

test_the_readme_lists_every_page() {
    expect_equal "$(cd "$ROOT" && printf '%s\n' docs/*.md | missing_from README.md)" "" "missing from README.md"
}
