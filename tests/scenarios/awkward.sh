# shellcheck shell=bash disable=SC2016 # jq has variables too
# Awkward programs give the same output and ending with the runtime as without.

# The guarantees excuse this one.
EXCUSED='lowest-fd-race'
CLOCK=software/config=0,name=clock/u
# Each holds a descriptor: the first for root, the second for anyone, the third where there is a PMU.
EVENTS=cpu-migrations,$CLOCK,instructions,task-clock,context-switches

# outcome CMD...: its output and status, with only descriptors 0-2 open and no signal ignored.
outcome() {
    (
        for fd in /proc/self/fd/*; do
            fd=${fd##*/}
            ((fd < 3 || fd == 255)) || exec {fd}>&-
        done
        exec env --default-signal "$@" </dev/null
    ) | cat && echo "status 0" || echo "status $?"
}

# compare PROGRAM CASES [VAR=value...]: prints each case that differs from the bare, unmarked program.
compare() {
    local name bare measured count=0
    for name in $2; do
        bare=$(outcome "$PROGRAMS/awkward" "$name" 2>/dev/null)
        measured=$(outcome "${@:3}" "$PROGRAMS/$1" "$name" 2>>messages)
        [[ $measured == "$bare" && $bare != *FAIL* && $bare == *status* ]] ||
            printf '%s\n  bare: %s\n  with perfrt: %s\n' "$name" "$bare" "$measured"
        ((++count))
    done
    echo "$count compared"
}

# expect_unchanged WHO PROGRAM CASES [VAR=value...]; WHO is as_user or as_is.
expect_unchanged() {
    need_plain_build
    local cpus
    cpus=$(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status)
    expect_equal "$("$1" compare "$2" "$3" LD_PRELOAD="$RUNTIME" PERFRT_PIN="$cpus" \
        PERFRT_EVENTS="$EVENTS" "${@:4}")" "$(wc -w <<<"$3") compared"
}

as_is() { "$@"; }

cases() {
    "$PROGRAMS/awkward" --list | grep -vxE "$EXCUSED${1:+|$1}"
}

need_root() {
    ((EUID == 0)) || skip "needs root"
}

need_perf_counts() {
    preloaded PERFRT_OUT=trial PERFRT_EVENTS=$CLOCK true 2>/dev/null
    [[ $(report_json trial | jq '.processes[0].events[0].available') == true ]] || skip "no perf events"
}

test_as_root() {
    slow_test
    time_limit 180
    need_root
    expect_unchanged as_is awkward "$(cases)"
}

test_as_root_with_markers() {
    time_limit 180
    need_root
    expect_unchanged as_is marked_awkward "$(cases churn)"
}

# A powercap zone, and a memory controller that is really the software PMU.
test_with_socket_wide_events() {
    slow_test
    time_limit 180
    need_root
    local entry cpu=0 zone=class/powercap/intel-rapl:0 pmu=bus/event_source/devices/uncore_imc
    for entry in "devices/system/cpu/cpu$cpu/topology/physical_package_id 0" "$zone/name package-0" \
        "$zone/energy_uj 1" "$zone/max_energy_range_uj 9000000000" "$pmu/type 1" "$pmu/cpumask $cpu" \
        "$pmu/events/cas_count_read config=0"; do
        mkdir -p "root/sys/${entry%/*}"
        echo "${entry#* }" >"root/sys/${entry% *}"
    done
    expect_unchanged as_is marked_awkward "$(cases churn)" PERFRT_SYSROOT="$PWD/root" \
        PERFRT_PIN= PERFRT_EVENTS=energy-pkg,mem-read-bytes
}

test_as_a_user() {
    time_limit 180
    expect_unchanged as_user awkward "$(cases churn)"
}

test_as_a_user_with_markers() {
    slow_test
    time_limit 180
    expect_unchanged as_user marked_awkward "$(cases)"
}

# Not sem_wait: a crowd's first markers would then race with main for the lowest descriptor.
test_with_wrapped_functions() {
    slow_test
    time_limit 180
    expect_unchanged as_is awkward "$(cases churn)" PERFRT_WRAP="void *malloc(size_t); void free(void *);
        long write(int, void *, size_t); int fork(void); int waitpid(int, int *, int); int usleep(int);
        int sem_post(void *); int pthread_join(long, void **); int close(int)"
    expect_lacks "$(<messages)" "No function is wrapped"
}

test_markers_without_the_preload() {
    slow_test
    time_limit 180
    expect_unchanged as_is marked_awkward "$(cases churn)" LD_PRELOAD=
}

test_other_preloads_on_either_side() {
    slow_test
    time_limit 180
    local name library found=
    local some='nested-create cancel c11-threads fork-threaded vfork system exec-chain underscore-exit'
    for name in libjemalloc.so.2 libtcmalloc_minimal.so.4 faketime/libfaketimeMT.so.1; do
        for library in /usr/lib64/"$name" /usr/lib/*-linux-gnu/"$name"; do
            [[ -f $library ]] || continue
            found=yes
            expect_unchanged as_is marked_awkward "$some" LD_PRELOAD="$library:$RUNTIME" FAKETIME=-1y
            expect_unchanged as_is marked_awkward "$some" LD_PRELOAD="$RUNTIME:$library" FAKETIME=-1y
        done
    done
    [[ -n $found ]] || skip "none of jemalloc, tcmalloc and faketime is installed"
}

test_the_lowest_descriptor_stays_the_programs() {
    local program
    for program in awkward marked_awkward; do
        expect_unchanged as_is $program lowest-fd-race PERFRT_EVENTS=task-clock,context-switches
    done
}

# expect_counted_after_disabling CASE [VAR=value...]
expect_counted_after_disabling() {
    need_perf_counts
    expect_unchanged as_is marked_awkward "$@" PERFRT_EVENTS="{$CLOCK,software/config=1,name=member/u},task-clock"
    expect_unchanged as_is marked_awkward "$@" PERFRT_EVENTS=task-clock,context-switches PERFRT_OUT=quick
    local region='.processes[0].threads[0].regions[] | select(.name =='
    expect_between "$(query "[$region \"busy\") | .counts[]] | min")" 15000000 1000000000
    report_json quick >quick.json
    expect_between "$(query "$region \"asleep\") | .counts[\"task-clock\"]" quick.json)" 0 15000000
    expect_between "$(query "$region \"asleep\") | .counts[\"context-switches\"]" quick.json)" 2 1000
}

test_a_program_that_disables_perf_events_is_still_counted() {
    expect_counted_after_disabling events-disabled
}

test_disabling_perf_events_without_the_preload() {
    expect_counted_after_disabling events-disabled LD_PRELOAD=
}

test_disabling_perf_events_past_every_hook() {
    expect_counted_after_disabling events-disabled-raw
}

test_disabling_perf_events_past_every_hook_without_the_preload() {
    expect_counted_after_disabling events-disabled-raw LD_PRELOAD=
}

test_a_deadly_filter_is_named_and_a_harmless_one_costs_no_counter() {
    need_perf_counts
    local last='[.processes[] | select(.command[2] == "child")] | max_by(.threads | length)'
    expect_unchanged as_is awkward seccomp-inherited
    expect_contains "$(query "$last"' | .events[] | select(.name == "clock") | .reason')" seccomp
    expect_unchanged as_is awkward seccomp-stacked
    expect_json "$last"' | [.threads[].counts["clock"] != null]' '[true,true,true,false,false]'
}

test_a_child_that_returns_into_a_marker_spoils_no_record() {
    local events
    for events in task-clock,context-switches "$EVENTS,page-faults"; do
        rm -rf perfrt.out messages
        expect_unchanged as_is marked_awkward fork-in-handler PERFRT_EVENTS="$events"
        expect_lacks "$(<messages)" missing
        expect_status 0 report_json
        expect_json '.processes | min_by(.start).threads[0].regions | map(select(.path | length == 2)) as $outer |
            [any(.open), (map(select(.name == "tick").calls) | add) - ($outer | map(select(.name != "tick").calls) | add)]' \
            '[false,1]' stdout
    done
}

test_the_parent_of_a_daemon_has_a_complete_record() {
    expect_unchanged as_is awkward daemon
    expect_json '[.processes[].complete]' '[true,true]'
}
