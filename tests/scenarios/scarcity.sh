# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets $stdout; inner shells expand
# Little CPU, memory, room or descriptors change no number, lose no file and get no false cause.

# limited OPTION VALUE CMD...
limited() { (ulimit "$1" "$2" && exec "${@:3}"); }

test_a_fork_that_execs_is_no_command() {
    need_cpus 1
    need_command taskset
    mkfifo gate
    # Each fork is held up before its exec: the first ones by each other, the last by the pipe.
    taskset -c "${CPUS[0]}" "$PERFRT" run -q bash -c 'for i in {1..8}; do (for _ in {1..1500}; do :; done; exec true) & done; wait
        (read -r <gate; exec true) & sleep 0.1; echo >gate; wait'
    local rows='[.processes[] | select(.short_commands).threads[]]'
    expect_json "$rows"' | map(select(.name == "bash").threads) | add' 0
    expect_between "$(query "$rows"' | map(select(.name == "bash").time) | add')" 0.05 20
    expect_lacks "$("$PERFRT" report)" nan
}

test_a_wait_for_a_cpu_does_not_part_a_program_from_the_next() {
    need_plain_build # a sanitizer's start makes no command short
    need_cpus 1
    need_command taskset
    [[ -r /proc/self/schedstat ]] || skip "the kernel does not tell of waits"
    taskset -c "${CPUS[0]}" "$PERFRT" run -q sh -c 'for i in $(seq 40); do env env true & done; wait'
    # Of 80. A few may really sleep, on a lock in the kernel whose holder waits for the CPU.
    expect_between "$(query '[0, (.processes[].threads[] | select(.name == "env").threads)] | add')" 0 40
}

test_few_descriptors_give_the_same_report() {
    need_plain_build
    need_cpus 2
    "$PERFRT" run -q true
    local record i
    record=$(echo perfrt.out/*/*.perfrt)
    # shellcheck disable=SC2046 # the names have no blanks
    tee $(for i in {1..600}; do echo "${record%.*}-$i.perfrt"; done) <"$record" >/dev/null
    "$PERFRT" report >whole
    for i in 1 2 3; do
        expect_status 0 limited -n 4 "$PERFRT" report
        expect_equal "$stdout" "$(<whole)"
    done
}

test_few_descriptors_leave_a_timeline_or_say_so() {
    need_plain_build
    limited -n 16 "$PERFRT" run -q -o some --timeline 10ms sleep 0.3
    expect_between "$("$PERFRT" report some -f samples | wc -l)" 8 10000
    limited -n 9 "$PERFRT" run -q -o few --timeline 10ms sleep 0.1
    expect_matches "$("$PERFRT" report few --summary | tr -s ' \n' ' ')" 'descriptors, so timelines'
    expect_lacks "$("$PERFRT" report few -f samples 2>&1)" 'starts one'
}

test_lack_of_memory_is_named_and_spares_the_earlier_file() {
    need_plain_build
    "$PERFRT" run -q true
    mkdir perfrt.out/wide
    local kilobytes long
    printf -v long %0200d 0
    touch perfrt.out/wide/{1..1500}-"$long"
    echo earlier >page
    for ((kilobytes = 3000; kilobytes < 100000; kilobytes += 200)); do
        limited -v "$kilobytes" "$STAGE/bin/perfrt-report" -f html -o page 2>>said && break
        expect_equal "$(<page)" earlier
    done 2>/dev/null
    expect_contains "$(<said)" "out of memory"
    expect_lacks "$(<said)" "no results"
    expect_contains "$(<page)" "</html>"
}

# expect_spared CMD...: it fails to write ./kept, by that name or through a link.
expect_spared() {
    local name
    for name in kept link; do
        (trap '' XFSZ && limited -f 0 "$@" "$name" 2>&1) | cat >said && fail "no failure: $*"
        expect_matches "$(<said)" "$name: [Ff]ile (too large|size limit)"
        expect_equal "$(<kept)" earlier "$*"
    done
}

test_a_failed_command_spares_the_earlier_file() {
    need_plain_build
    "$PERFRT" run -q --tag n=1 true
    echo earlier >kept
    ln -s kept link
    expect_spared "$PERFRT" report -o
    expect_spared "$PERFRT" bench -k load -l L1 -t 1ms -o
    expect_spared "$PERFRT" env --for docker --env-file
    OMP_NUM_THREADS=1 "$PERFRT" run -q -o study "$PROGRAMS/marked_amdahl_omp" sleep 1 4
    OMP_NUM_THREADS=2 "$PERFRT" run -q -o study "$PROGRAMS/marked_amdahl_omp" sleep 1 4
    expect_spared "$PERFRT" scaling study -o
    expect_status 1 "$PERFRT" env --for docker --env-file kept --allow-counters=missing.json
    expect_status 1 "$PERFRT" report --rank 7 -o kept
    expect_contains "$stderr" "kept stays as it was"
    expect_equal "$(<kept)" earlier
    # The sound records are still reported, lest a script read an earlier run's figures.
    echo broken >perfrt.out/broken.perfrt
    expect_status 1 "$PERFRT" report -f json -o kept
    expect_json .run.tags.n 1 kept
    expect_equal "$(find . -name '.perfrt-*')" ""
}

test_a_replaced_file_keeps_its_mode_and_links() {
    "$PERFRT" run -q true
    "$PERFRT" report >expected
    echo earlier | tee plain target >shared
    seq 100000 >long
    chmod 604 plain target shared long
    ln -s target link
    ln -s long long-link
    ln shared twin
    local name
    for name in plain link long-link shared; do "$PERFRT" report -o "$name"; done
    for name in plain target long twin; do
        cmp "$name" expected
        expect_equal "$(stat -c %a "$name")" 604
    done
    [[ -L link ]] || fail "the link is gone"
    "$PERFRT" report -o /dev/stdout | cmp - expected
    { echo before && "$PERFRT" report -o /dev/stdout && echo after; } >framed
    expect_equal "$(<framed)" "$(echo before && cat expected && echo after)"
}

test_a_damaged_header_does_not_pass_for_truncation() {
    "$PERFRT" run -q true
    local record
    record=$(echo perfrt.out/*/*.perfrt)
    cp "$record" sound
    printf 'A%.0s' {1..300} | dd of="$record" bs=1 seek=64 conv=notrunc status=none
    expect_status 1 "$PERFRT" report
    expect_contains "$stderr" "its header is damaged"
    cp sound "$record"
    printf '\1' | dd of="$record" bs=1 seek=15 conv=notrunc status=none
    expect_status 1 "$PERFRT" report
    expect_contains "$stderr" "its header is damaged"
    expect_lacks "$stderr" truncated
}
