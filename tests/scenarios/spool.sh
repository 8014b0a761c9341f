# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets $stdout; messages hold backquotes
# The node-local spool, `perfrt collect`, and the layout of large runs.

export PERFRT_SPOOL=$PWD/spool
SPOOL=$PERFRT_SPOOL/perfrt-spool-$EUID
REGIONS='[.processes[].threads[0].regions[].name]'

count_in() { find "$1" ! -type d ! -name "*.account" ! -name "*.profile" 2>/dev/null | wc -l; }
expect_empty_spool() { expect_equal "$(count_in spool)" 0 "files in the spool"; }

# as_rank RANK SIZE CMD...
as_rank() { env PMI_RANK="$1" PMI_SIZE="$2" PMI_JOBID=7 "${@:3}"; }

leave_killed_record() { expect_status 137 preloaded "$@" "$PROGRAMS/marked_endings" kill; }

# The program runs until descriptor 7 is closed.
start_waiting() {
    mkfifo input
    preloaded "$@" "$PROGRAMS/marked_spooled" wait <input >said 2>warned &
    exec 7>input
    wait_until grep -q waiting said
}

# with_own_mounts FUNCTION: runs it with an empty /dev/shm, where no PERFRT_SPOOL is set.
with_own_mounts() {
    unshare --mount mount -t tmpfs none /dev/shm 2>/dev/null || skip "cannot mount here"
    unset PERFRT_SPOOL
    unshare --mount bash -c "$(declare -p PERFRT PROGRAMS RUNTIME REGIONS; declare -f)
        set -euo pipefail; mount -t tmpfs none /dev/shm; $1"
}

test_every_normal_end_moves_the_record() {
    local ending
    for ending in return:0 exit:3 _exit:4 exec:0; do
        expect_status "${ending#*:}" preloaded "$PROGRAMS/marked_endings" "${ending%:*}"
        expect_json '.processes[0] | [.complete, .threads[].regions[0].calls]' '[true,5,5]'
        expect_empty_spool
    done
    expect_equal "$(stat -c %a "$SPOOL")" 700
    expect_equal "$(count_in perfrt.out)" 5 files
}

test_a_record_grows_in_the_spool_without_the_preload() {
    expect_status 0 "$PROGRAMS/marked_spooled" grow
    expect_json "$REGIONS | length" 2001
    expect_empty_spool
}

test_a_killed_process_is_mentioned_and_collected() {
    umask 027
    leave_killed_record
    umask 022
    expect_status 1 "$PERFRT" report
    expect_matches "$stderr" "1 record of run [^ ]+ is still in this host's spool; .perfrt collect."
    expect_status 0 "$PERFRT" collect
    expect_equal "$stdout" "$(uname -n): collected 1 record"
    expect_json '.processes[0] | [.state, .threads[].regions[0].calls]' '["killed",5,5]'
    expect_equal "$(find perfrt.out -type f -printf %m)" 640 mode
    expect_empty_spool
}

test_run_collects_also_when_quiet_or_behind_a_launcher() {
    expect_status 137 "$PERFRT" run "$PROGRAMS/marked_endings" kill
    expect_contains "$stderr" "killed or crashed"
    expect_status 137 "$PERFRT" run -q "$PROGRAMS/marked_endings" kill
    expect_equal "$stderr" ""
    expect_status 137 as_rank 1 2 "$PERFRT" run "$PROGRAMS/marked_endings" kill
    expect_equal "$(count_in perfrt.out)" 3 records
    expect_empty_spool
}

test_a_live_record_stays() {
    start_waiting
    expect_status 0 "$PERFRT" collect
    expect_contains "$stdout" "collected 0 records; 1 still being written"
    expect_status 1 "$PERFRT" report
    expect_contains "$stderr" "a running process moves its record as it ends"
    exec 7>&-
    wait
    expect_json '.processes | map(.complete)' '[true]'
}

test_collect_keeps_to_the_directory_it_is_given() {
    leave_killed_record PERFRT_OUT=a
    leave_killed_record PERFRT_OUT=ab
    ln -s a link
    expect_status 0 "$PERFRT" collect ./link/
    expect_equal "$(count_in a) $(count_in ab)" "1 0"
    expect_status 2 "$PERFRT" collect a ab
}

test_collectors_at_once_move_each_record_once() {
    local rank
    for rank in {0..11}; do leave_killed_record PMI_RANK="$rank" PMI_SIZE=12 PMI_JOBID=7; done
    for rank in {0..5}; do "$PERFRT" collect >"said$rank" 2>&1 & done
    wait
    expect_equal "$(awk '{ sum += $3 } END { print sum, NR }' said*)" "12 6"
    expect_json '[.processes[].rank] == [range(12)]' true
    expect_equal "$(count_in perfrt.out)" 12 files
    expect_empty_spool
}

test_a_record_that_cannot_be_moved_stays() {
    start_waiting PERFRT_RUN=job
    touch perfrt.out/job
    exec 7>&-
    wait $!
    expect_contains "$(<warned)" "it stays at $SPOOL/"
    expect_status 1 "$PERFRT" collect
    expect_contains "$stderr" "cannot move $SPOOL/"
    rm perfrt.out/job
    expect_status 0 "$PERFRT" collect
    expect_json '.processes | map(.complete)' '[true]'
}

test_markers_after_the_move_count() {
    need_plain_build
    expect_status 0 env LD_PRELOAD="$RUNTIME:$PROGRAMS/libfarewell.so" \
        "$PROGRAMS/marked_spooled" wait </dev/null
    expect_json "$REGIONS" '["before","farewell"]'
    expect_empty_spool
}

test_a_failed_exec_returns_to_the_spool() {
    local way
    for way in failed-exec failed-exec-with-thread; do
        rm -rf perfrt.out
        expect_status 137 preloaded "$PROGRAMS/marked_spooled" "$way"
        expect_equal "$(count_in perfrt.out)" 0 "records that claim an exec"
        "$PERFRT" collect
        expect_json "[.processes[].state] + $REGIONS" '["killed","before","after"]'
    done
}

test_a_relative_spool_holds_for_descendants() {
    mkdir elsewhere
    expect_status 137 env PERFRT_SPOOL=spool/ "$PERFRT" run \
        sh -c 'cd elsewhere; exec "$0" kill' "$PROGRAMS/marked_endings"
    expect_json '[.processes[].state]' '["exec","killed"]'
    expect_status 0 preloaded PERFRT_SPOOL=spool sh -c 'cd elsewhere; "$0" grow; :' \
        "$PROGRAMS/marked_spooled"
    expect_equal "$(ls elsewhere)" ""
}

test_a_spool_can_be_named_itself_as_for_a_container() {
    leave_killed_record PERFRT_SPOOL="$PWD/perfrt-spool-4711"
    expect_equal "$(find perfrt-spool-4711 -maxdepth 1 -type f | wc -l)" 1
}

expect_refused_spool() {
    rm -rf perfrt.out
    expect_status 0 preloaded sh -c '"$0" grow; "$0" grow; :' "$PROGRAMS/marked_spooled"
    expect_equal "$(grep -c "cannot use the spool $SPOOL: $1" stderr)" 1 "warnings in: $stderr"
    expect_json '.processes | map(.complete)' '[true,true,true]'
    expect_status 1 "$PERFRT" collect
    expect_contains "$stderr" "$1"
}

test_a_spool_that_is_not_private_is_refused() {
    mkdir -m 700 spool target
    local untouched
    untouched=$(stat -c %y target)
    ln -s ../target "$SPOOL"
    expect_refused_spool "it is a symbolic link"
    expect_equal "$(stat -c %y target)" "$untouched" "the link's target"
    rm "$SPOOL"
    mkdir -m 777 "$SPOOL"
    expect_refused_spool "it belongs to another user, or others can write"
    ((EUID == 0)) || return 0
    chmod 700 "$SPOOL"
    chown 65534 "$SPOOL"
    expect_refused_spool "it belongs to another user"
}

test_collect_follows_no_link_and_clears_stale_ones() {
    mkdir -p perfrt.out spool
    mkdir -m 700 "$SPOOL"
    echo private >other
    ln -s "$PWD/other" "$SPOOL/a.perfrt"
    ln -s "$PWD/perfrt.out/a.perfrt" "$SPOOL/a.perfrt.to"
    ln -s "$PWD/perfrt.out/old.perfrt" "$SPOOL/old.perfrt.to"
    ln -s "$PWD/perfrt.out/new.perfrt" "$SPOOL/new.perfrt.to"
    touch "$SPOOL/old.perfrt.part"
    touch -h -d yesterday "$SPOOL/old.perfrt.to"
    expect_status 1 "$PERFRT" collect
    expect_equal "$(count_in perfrt.out)" 0 records
    expect_equal "$(cd "$SPOOL" && echo *)" "a.perfrt a.perfrt.to new.perfrt.to"
}

fill_the_spool() {
    mount -o remount,size=32k /dev/shm
    expect_status 0 preloaded PERFRT_SPOOL=/dev/shm "$PROGRAMS/marked_spooled" grow
    expect_equal "$(grep -c 'cannot keep the record in the spool: no space' stderr)" 1 "$stderr"
    expect_json "$REGIONS | length" 2001
}

test_a_full_spool_loses_nothing_at_a_normal_exit() { with_own_mounts fill_the_spool; }

use_fuse() {
    mkdir behind perfrt.out
    bindfs -f behind perfrt.out &
    trap 'umount perfrt.out' EXIT
    wait_until mountpoint -q perfrt.out
    leave_killed_record
    expect_equal "$(count_in behind) $(count_in "/dev/shm/perfrt-spool-$EUID")" "0 2"
    expect_status 137 "$PERFRT" run -q -o perfrt.out/not/yet "$PROGRAMS/marked_endings" kill
    expect_equal "$(count_in behind)" 1 "records of the second run"
    expect_status 0 "$PERFRT" collect perfrt.out
    expect_equal "$(count_in behind) $(count_in /dev/shm)" "2 0"

    expect_status 0 preloaded PERFRT_SPOOL=perfrt.out "$PROGRAMS/marked_spooled" grow
    expect_matches "$stderr" "not on a local file system.*only at a normal exit"
    expect_json "$REGIONS | length" 2001
}

test_a_remote_file_system_is_spooled_for_by_itself() {
    need_command bindfs
    [[ -w /dev/fuse ]] || skip "cannot use FUSE here"
    with_own_mounts use_fuse
}

# Only the first shared mapping is refused, which is that of the file in the result directory.
refuse_the_mapping() {
    local number traced=(strace -qq -o calls -e trace=mmap)
    "${traced[@]}" "$PROGRAMS/marked_spooled" wait </dev/null || skip "strace does not work here"
    number=$(grep -n -m1 MAP_SHARED calls | cut -d: -f1)
    rm -r perfrt.out
    expect_status 137 "${traced[@]}" -e inject="mmap:error=ENODEV:when=$number" \
        "$PROGRAMS/marked_endings" kill
    expect_lacks "$stderr" cannot
    expect_equal "$(count_in perfrt.out) $(count_in /dev/shm)" "0 2"
    "$PERFRT" collect
    expect_json '[.processes[].threads[].regions[0].calls]' '[5,5]'
}

test_a_refused_mapping_leads_to_the_spool() {
    need_command strace
    need_plain_build
    export PERFRT_GROUP=TIME
    with_own_mounts refuse_the_mapping
}

test_a_large_job_gets_blocks_of_ranks() {
    local rank
    for rank in 0 255 9999; do as_rank "$rank" 10000 "$PROGRAMS/marked_spooled" wait </dev/null; done
    expect_status 137 as_rank 256 10000 env -u PERFRT_SPOOL "$PROGRAMS/marked_endings" kill
    expect_status 137 as_rank 600 10000 "$PROGRAMS/marked_endings" kill
    "$PERFRT" collect
    expect_equal "$(cd perfrt.out/pmi-7 && echo *)" \
        "ranks-00000-00255 ranks-00256-00511 ranks-00512-00767 ranks-09984-10239"
    expect_json '.findings | map(select(.rule != "preemption") | [.rule, .ranks])' \
        '[["missing-ranks",[[1,254],[257,599],[601,9998]]],["dead-ranks",[[256,256],[600,600]]]]'
    as_rank 255 256 env PERFRT_OUT=small "$PROGRAMS/marked_spooled" wait </dev/null
    expect_equal "$(find small/pmi-7 -maxdepth 1 -type f | wc -l)" 1
    expect_status 0 "$PERFRT" run env PMI_RANK=300 PMI_SIZE=301 true
    expect_contains "$stderr" "no record of ranks 0-299 (300 of 301)"
}
