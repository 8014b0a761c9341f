# Affinity that the application sets wins, and it is told the truth unless it may be counting CPUs.
# shellcheck source=tests/places.sh
source "$ROOT/tests/places.sh"

# chooses CASE CPU: on the list a,b, where main would get a and its worker b.
chooses() {
    two_cpus
    pinned a,b "$PROGRAMS/own_affinity" "$1" "$(cpus "$2")"
}

test_the_application_is_told_the_truth() {
    chooses plain a
    expect_places main=0:a worker=1:b
}

test_an_attribute_wins() {
    chooses attribute a
    expect_places offspring=application:a worker=application:a
}

test_sched_setaffinity_wins() {
    chooses by-itself a
    expect_places offspring=application:a worker=application:a
    expect_report 'threads[1:] | map(.reason)' '["set by the program","from its creator"]'
}

test_pthread_setaffinity_np_wins() {
    chooses by-creator a
    expect_places offspring=application:a worker=application:a
    expect_report 'threads[1].cpus' "[${CPUS[0]}]"
}

test_mains_choice_lasts_across_threads_fork_and_exec() {
    local case
    for case in main-moves main-moves-and-forks main-moves-and-execs; do
        chooses "$case" b
        expect_places main=application:b worker=application:b
    done
}

test_a_parent_may_place_its_forked_child() {
    local case
    for case in main-places-children worker-places-children; do
        chooses "$case" b
        expect_places main=application:b worker=application:b
    done
}

test_another_process_may_move_main_before_its_first_worker() {
    chooses moved-from-outside b
    expect_places main=application:b worker=application:b
}

test_a_move_from_outside_stands_and_is_reported() {
    need_plain_build # a sanitizer's start makes no command short
    chooses moved-by-its-command b
    expect_places first=1:b main=application:b worker=application:b
    expect_report 'threads | map(.reason)' '["set from outside","least used slot","from its creator"]'
    chooses moved-at-the-end b
    expect_report 'threads[0] | [.reason, .cpus[]]' "[\"set from outside\",${CPUS[1]}]"
    chooses moved-at-the-end a
    expect_report 'threads[1] | [.reason, .cpus[]]' "[\"set from outside\",${CPUS[0]}]"
}

test_a_pinned_main_counts_the_whole_list() {
    chooses counts-after-a-move b
    expect_equal "$stdout" 1221
    pinned a,b PERFRT_SKIP=0 "$PROGRAMS/own_affinity" counts
    expect_equal "$stdout" 111 "with a mask"
    pinned a,b PERFRT_PIN_MAIN=early "$PROGRAMS/own_affinity" counts
    expect_equal "$stdout" 111 "with an early main"
}

test_threads_that_libc_starts_get_the_whole_list() {
    [[ $SANITIZE != *thread* ]] || skip "ThreadSanitizer does not know such threads"
    chooses threads-of-libc a
    expect_equal "$(awk '{ print $1 "=" $3 }' stdout | xargs)" \
        "first=${CPUS[1]} timer=$(cpus a,b) aio=$(cpus a,b) main=${CPUS[0]}"
}

test_a_choice_made_during_system_stands() {
    chooses moved-during-system a
    expect_places worker=application:a
}

test_taskset_under_the_preload_wins() {
    two_cpus
    pinned a,b taskset -c "${CPUS[1]}" "$PROGRAMS/own_affinity" plain
    expect_places main=application:b worker=application:b
    succeeds "$PERFRT" run -c "$(cpus a,b)" taskset -c "${CPUS[1]}" "$PROGRAMS/own_affinity" plain
    expect_places main=application:b worker=application:b
}

test_probing_hands_the_thread_back() {
    two_cpus
    pinned a,b,a "$PROGRAMS/own_affinity" all-probe "${CPUS[0]}"
    expect_places main=0:a offspring=2:a worker=1:b
    pinned a,b,a "$PROGRAMS/own_affinity" pinned-main-probes "${CPUS[1]}"
    expect_places first=1:b main=0:a offspring=2:a worker=1:b
}

test_threads_leave_their_cpus_before_a_filter_would_hold_them_there() {
    need_plain_build
    chooses sandboxed a
    expect_places first=1:b main=none:a,b worker=none:a,b
}

test_a_refused_call_is_no_choice() {
    chooses refused-move a
    expect_places main=0:a worker=1:b
}

test_main_moves_late_unless_asked() {
    two_cpus
    pinned b,a "$PROGRAMS/own_affinity" alone
    expect_places main=none:a,b
    pinned b,a PERFRT_PIN_MAIN=" Early " "$PROGRAMS/own_affinity" alone
    expect_places main=0:b
}

test_an_early_main_in_a_script_leaves_its_program_the_whole_list() {
    two_cpus
    # shellcheck disable=SC2016 # for the inner shell
    pinned b,a PERFRT_PIN_MAIN=early sh -c '"$0" plain; exit' "$PROGRAMS/own_affinity"
    expect_places main=0:b worker=1:a
}

test_a_mask_alone_implies_auto() {
    two_cpus
    taskset -cp "${CPUS[1]}" $$
    succeeds preloaded PERFRT_SKIP=0x1 "$PROGRAMS/own_affinity" plain
    expect_report '.processes[0].cpu_list' "${CPUS[1]}"
    expect_report 'threads[1].placement' skipped
}
