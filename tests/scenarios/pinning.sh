# shellcheck shell=bash disable=SC2154 # the harness sets $stdout
# Pinning by CPU list and skip mask, as the threads themselves see it and as the report tells it.
# The tests speak of CPUs 0 and 1, which stand for the first two that may be used.

on_real_cpus() { sed "s/0/a/g; s/1/${CPUS[1]}/g; s/a/${CPUS[0]}/g" <<<"$1"; }

# place LIST MASK CASE...; an empty list or mask is not set
place() {
    need_cpus 2
    rm -rf perfrt.out
    expect_status 0 preloaded ${1:+"PERFRT_PIN=$(on_real_cpus "$1")"} ${2:+"PERFRT_SKIP=$2"} \
        "$PROGRAMS/placement" "${@:3}"
}

# Main before its first worker, the workers, and main afterwards.
expect_seen() { expect_equal "$stdout" "$(on_real_cpus "${1// /}")" "what the threads saw"; }

expect_slots() {
    expect_json '.processes[0].threads | map("\(.placement) \(.slot)") | join(", ")' "$1"
}

expect_reported_cpus() { expect_json '[.processes[0].threads[].cpus]' "$(on_real_cpus "$1")"; }

test_a_list_wraps_around() {
    place 1,0 "" together
    expect_seen "{0,1} {0} {1} {0} {1}"
    expect_slots "pinned 0, pinned 1, pinned 0, pinned 1"
}

test_auto_leaves_threads_without_a_slot_on_the_whole_list() {
    need_command taskset
    need_cpus 2
    taskset -cp "${CPUS[0]},${CPUS[1]}" $$
    expect_status 0 preloaded PERFRT_PIN=auto "$PROGRAMS/placement" together
    expect_seen "{0,1} {1} {0,1} {0,1} {0}"
    expect_slots "pinned 0, pinned 1, none null, none null"
}

test_skip_mask() {
    place 1,0 0x2 together
    expect_seen "{0,1} {0} {0,1} {1} {1}"
    expect_slots "pinned 0, pinned 1, skipped null, pinned 0"
    expect_reported_cpus "[[1],[0],[0,1],[1]]"
    expect_json '[.processes[0].threads[] | [.index, .kind]]' \
        '[[0,"main"],[1,"app"],[2,"app"],[3,"app"]]'
}

test_thrd_create() {
    place 1,0 0x2 together-c11
    expect_seen "{0,1} {0} {0,1} {1} {1}"
    expect_slots "pinned 0, pinned 1, skipped null, pinned 0"
}

test_spellings_of_a_mask() {
    local mask
    for mask in 0x1 1 " 0X01 " 0xfffffffffffffe01 0xFFFFFFFFFFFFFFFFFFFFFE01; do
        place "1 , 0" "$mask" together
        expect_seen "{0,1} {0,1} {0} {1} {1}"
        expect_slots "pinned 0, skipped null, pinned 1, pinned 0"
    done
}

test_a_mask_longer_than_64_bits() {
    place 1,0 0x20000000000000000 in-turn 67
    expect_seen "{0,1} $(printf '{0}%.0s' {1..65}) {0,1} {0} {1}"
}

test_the_mask_counts_threads_of_any_creator() {
    place 1,0 0x2 nested
    expect_seen "{0,1} {0} {0,1} {1}"
}

test_a_slot_is_free_when_its_thread_ends() {
    place 1,0 "" in-turn 4
    expect_seen "{0,1} {0} {0} {0} {0} {1}"
    expect_slots "pinned 0, pinned 1, pinned 1, pinned 1, pinned 1"
}

test_a_range() {
    need_cpus 2
    ((CPUS[1] == CPUS[0] + 1)) || skip "needs two CPUs with consecutive numbers"
    place 0-1 "" together
    expect_seen "{0,1} {1} {0} {1} {0}"
}

test_a_cpu_may_have_two_slots() {
    place 0,0,1 "" together
    expect_seen "{0,1} {0} {1} {0} {0}"
    expect_slots "pinned 0, pinned 1, pinned 2, pinned 0"
}

test_main_keeps_the_whole_list_without_a_worker() {
    place 1,0 "" alone
    expect_seen "{0,1}"
    expect_reported_cpus "[[0,1]]"
    place 1 "" alone
    expect_seen "{1}"
}

test_a_child_gets_the_whole_list() {
    place 1,0 "" child
    expect_seen "{0} {0,1}"
}

test_without_a_list_the_mask_of_taskset_stays() {
    need_command taskset
    need_cpus 2
    taskset -cp "${CPUS[1]}" $$
    expect_status 0 preloaded "$PROGRAMS/placement" together
    expect_seen "{1} {1} {1} {1} {1}"
    expect_slots "none null, none null, none null, none null"
    expect_reported_cpus "[[1],[1],[1],[1]]"
}

test_a_list_reaches_beyond_the_inherited_mask() {
    need_command taskset
    need_cpus 2
    taskset -cp "${CPUS[0]}" $$
    expect_status 0 preloaded PERFRT_PIN="${CPUS[1]}" "$PROGRAMS/placement" together
    expect_seen "{1} {1} {1} {1} {1}"
}

test_disabled_pins_nothing() {
    local free
    free=$("$PROGRAMS/placement" together)
    PERFRT_DISABLE=1 place 1,0 0x2 together
    expect_equal "$stdout$stderr" "$free"
}
