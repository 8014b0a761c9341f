# The manual's commands work. Each page's sh blocks run in order, in one shell, in a copy of
# docs/examples. docs/development.md says how a page marks the blocks that need more.

# split_page PAGE: writes each fenced block to blocks/N, and prints "N LANGUAGE DIRECTIVE" for it.
split_page() {
    mkdir blocks
    awk '/^```/ && open { open = 0; directive = ""; next }
        /^```/ { open = 1; print ++n, substr($0, 4) ? substr($0, 4) : "-", directive; next }
        open { print > ("blocks/" n); next }
        /^<!-- .* -->$/ { directive = substr($0, 6, length($0) - 9); next }
        NF { directive = "" }' "$1"
}

# unknown_options FILE: the long options of its perfrt commands that their help does not list.
unknown_options() {
    local command words option
    sed -e :a -e '/\\$/{N;s/\\\n//;ba}' "$1" | sed -n 's/ #.*//; s/^\(.*[ (]\)\?perfrt \([a-z]\+ \)/\2/p' |
        while read -r command words; do
            while read -r option; do
                [[ $("$PERFRT" "$command" --help) == *" $option"* ]] || echo "$command $option"
            done < <(sed -E 's/(^| )(--|\.\/[^ ]*|\|) .*//; s/\).*//' <<<"$words" | grep -oP '(^| )\K--[a-z-]+')
        done
}

# script_of PAGE: prints its commands. The titles that their output must have go to ./titles.
script_of() {
    local number language directive first ran=no
    : >titles
    split_page "$1" >index
    while read -r number language directive; do
        first=$(head -n 1 "blocks/$number")
        if [[ $first =~ ^(//|#|!)\ ([a-zA-Z_]+\.[a-z0-9]+)$ ]]; then
            echo "cp '$PWD/blocks/$number' ${BASH_REMATCH[2]}"
        elif [[ $language == text && $ran == yes ]]; then
            grep -E '^[A-Z][^0-9]*$' "blocks/$number" | grep -v '  ' >>titles || true
        elif [[ $language == sh ]]; then
            ran=no
            expect_equal "$(unknown_options "blocks/$number")" "" "options that perfrt lacks"
            [[ $directive != 'not run:'* ]] || continue
            # shellcheck disable=SC2086 # a list of commands
            [[ $directive != needs:* ]] || type ${directive#needs:} &>/dev/null || {
                echo "${directive#needs: }" >lacking
                continue
            }
            ran=yes
            cat "blocks/$number"
        fi
    done <index
}

follow() {
    need_plain_build
    need_cpus 2
    [[ ${CPUS[*]} == '0 1' ]] || skip "needs CPUs 0 and 1"
    local title
    export PATH=$STAGE/bin:$PATH PKG_CONFIG_PATH=$STAGE/lib/pkgconfig PYTHONPATH=$STAGE/lib/python3/dist-packages \
        OMP_NUM_THREADS=2 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 HOME=$PWD/home COLUMNS=100
    script_of "$1" >script
    cp -r "$ROOT/docs/examples" home
    # shellcheck disable=SC2046 # a list of options
    ! grep -q '\./app' script || compile -O2 -g -fopenmp home/stencil.c $(pkg-config --cflags --libs perfrt) -o home/app
    if grep -q '\./mpi_app' script; then
        need_command mpicc mpirun
        mpicc -O2 -g home/ring.c -o home/mpi_app
    fi
    env -C home bash -ex ../script &>output || fail "status $? from ${1##*/}" "$(tail -n 30 output)"
    while read -r title; do
        grep -qF -- "$title" output || fail "${1##*/} shows what no command printed: $title"
    done <titles
    [[ ! -e lacking ]] || skip "some commands need $(<lacking)"
}

test_a_wrong_page_fails() {
    local page fence='```'
    for page in "${fence}sh\nperfrt report --no-such\n$fence" "${fence}sh\nfalse\n$fence" \
        "<!-- not run: Slurm -->\n${fence}sh\nsrun perfrt run --no-such ./a\n$fence" \
        "${fence}sh\ntrue\n$fence\n${fence}text\nFindings\n$fence"; do
        rm -rf try && mkdir try
        printf '%b\n' "$page" >try/page.md
        (cd try && VERDICT=verdict TEST_LOG=log follow page.md) || true
        [[ $(<try/verdict) != skip* ]] || skip "$(cut -c6- try/verdict)"
        expect_equal "$(<try/verdict)" fail "$page"
    done
}

test_getting_started_finds_and_mends_a_fault() {
    run_alone
    follow "$ROOT/docs/getting-started.md"
    report_json home/perfrt.out --run before >before.json
    report_json home/perfrt.out --run after >after.json
    # Thread 0 has three quarters of the pairs, so a third of the team's time is waiting.
    expect_between "$(query '.parallel_regions[0].imbalance' before.json)" 0.2 0.5
    expect_between "$(query '.parallel_regions[0].imbalance' after.json)" 0 0.15
}

test_the_demo_shows_a_profile_waiting_and_a_finding() {
    slow_test
    run_alone
    need_sampling
    need_cpus 2
    expect_status 0 make -s -C "$ROOT" BUILD="$BUILD" CC="$CC" FC="$FC" NO_INSTALL=1 demo
    expect_matches "$stderr" 'Functions +energy '
    [[ $stderr != *"were preempted"* ]] || skip "other programs took the CPUs"
    expect_matches "$stderr" 'Efficiency .* worst is OpenMP load balance'
    expect_matches "$stderr" "Warning +the threads wait .* 'omp energy particles.c:27'"
}

for page in "$ROOT/README.md" "$ROOT"/docs/*.md; do
    name=$(basename "$page" .md)
    [[ $name != getting-started && $(<"$page") == *'```sh'* ]] || continue
    eval "test_the_commands_of_${name,,}() { slow_test; run_alone; time_limit 120; follow ${page@Q}; }"
done
