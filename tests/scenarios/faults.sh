# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets $stdout; jq has variables too
# Whatever fails, the program runs on, the user is told once, and what was measured stays right.

FAULTS=$PROGRAMS/marked_faults

warnings() { grep '^perfrt: ' stderr | grep -v 'results go to' || true; }

expect_told_once() { expect_matches "$(warnings)" $'^perfrt: [^\n]*'"$1"$'[^\n]*$' warnings; }

# runs_on CAUSE CMD...
runs_on() {
    expect_status 0 "${@:2}"
    expect_equal "$stdout" "done"
    expect_told_once "$1"
}

expect_calls() { expect_json '[.processes[].threads[].regions[].calls] | add' "$1"; }

# on_small_disk FUNCTION: with 256 KiB at ./disk, in a mount namespace of its own.
on_small_disk() {
    mkdir disk
    unshare -rm mount -t tmpfs tmpfs disk 2>/dev/null || skip "cannot mount in a namespace"
    unshare -rm bash -c "$(declare -p PERFRT PROGRAMS RUNTIME FAULTS; declare -f)
        set -euo pipefail; mount -t tmpfs -o size=256k tmpfs disk; ln -s disk perfrt.out; $1"
}

test_sigkill_at_a_thousand_moments() {
    slow_test
    time_limit 180
    need_plain_build
    PERFRT_RUN=killed PERFRT_LOG=quiet "$FAULTS" kill 1000 >turns.txt
    expect_status 0 report_json
    expect_equal "$stderr" ""
    jq --slurpfile turns turns.txt '
        def region($name): first(.threads[].regions[] | select(.name == $name)) // {calls: 0};
        [.processes[] | {turns: $turns[.command[2] | tonumber], complete, outer: region("outer"),
                         inner: region("inner")}] |
        {found: map(select(.turns > 0)) | length, looped: $turns | map(select(. > 0)) | length,
         wrong: map(select(.complete or .outer.calls < .turns or .inner.calls < .outer.calls or
                           .inner.calls > .turns + 1 or
                           any(.outer, .inner | .time = (.finished_time // .time);
                               .calls > 0 and (.min > .max or .self_time > .time or
                               .time < .calls * .min * 0.999 or
                               .time > (.calls + 1) * .max * 1.001))))}' stdout >it.json
    expect_json '[.wrong, .found - .looped]' '[[],0]' it.json
    expect_between "$(query .looped it.json)" 500 999 "victims that reached their loop"
}

full_at_start() {
    cat /dev/zero >disk/filler 2>/dev/null || true
    runs_on "no space left" preloaded "$FAULTS" grow 1000
    expect_equal "$(find disk -type f)" disk/filler "files"
}
test_disk_full_at_start() { on_small_disk full_at_start; }

full_midway() {
    runs_on "no space left" preloaded "$FAULTS" grow 5000
    expect_json '.processes[0] | [.complete, .unsaved_bytes > 0, .threads[0].regions[0].name,
                 all(.threads[0].regions[]; .calls == 1)]' '[true,true,"first",true]'
    expect_matches "$("$PERFRT" report)" "Dropped .* the disk or quota was full"
}
test_disk_full_midway() { on_small_disk full_midway; }

full_then_killed() {
    expect_status 137 preloaded "$FAULTS" grow-and-die 5000
    expect_told_once "no space left"
    expect_json '.processes[0] | [.complete, .unsaved_bytes > 0, .threads[0].regions[0].calls]' \
        '[false,true,1]'
}
test_disk_full_then_killed() { on_small_disk full_then_killed; }

full_at_start_only() {
    cat /dev/zero >disk/filler 2>/dev/null || true
    runs_on "no space left" "$FAULTS" grow 100 "rm disk/filler"
    expect_calls 102
}
test_disk_with_room_again_at_exit() { on_small_disk full_at_start_only; }

read_only() {
    mount -o remount,bind,ro disk
    runs_on "read-only file system" preloaded "$FAULTS" grow 1000
}
test_read_only_file_system() { on_small_disk read_only; }

# The output goes through a pipe, to which the limit does not apply.
with_file_size() {
    { prlimit --fsize="$1" "${@:2}" 2>&1 >&3 | cat >&2; } 3>&1 | cat
}

test_file_size_limit_at_start() {
    runs_on "file size limit" with_file_size 0 "$FAULTS" grow 1000
    runs_on "file size limit" with_file_size 1000 "$FAULTS" grow 1000
    expect_equal "$(find perfrt.out -type f)" "" "files"
}

test_file_size_limit_midway() {
    runs_on "file size limit" with_file_size 100000 "$FAULTS" grow 1000
    expect_matches "$("$PERFRT" report)" "first +>1 +>"
    expect_json '.processes[0].loss | contains("ulimit -f")' true
    expect_json '.processes[0] | [.unsaved_bytes > 0, .threads[0].regions[0].calls]' '[true,1]'
}

test_directory_made_read_only_midway() {
    expect_status 0 as_user "$FAULTS" grow 1000 "chmod -R a-w perfrt.out"
    chmod -R u+w perfrt.out
    expect_told_once "permission denied"
    expect_json '.processes[0].loss | contains("right to write")' true
    expect_json '.processes[0] | [.unsaved_bytes > 0, .threads[0].regions[0].calls]' '[true,1]'
}

test_directory_deleted_midway() {
    runs_on "no such file" "$FAULTS" grow 1000 "rm -r perfrt.out"
    expect_calls 1002
}

test_working_directory_deleted_before_the_start() {
    runs_on "no such file" sh -c 'mkdir gone; cd gone; rmdir ../gone; exec "$0" grow 10' "$FAULTS"
}

test_no_descriptor_for_a_while() {
    runs_on "too many open files" preloaded "$FAULTS" descriptors 0
    expect_calls 1002
}

test_no_descriptor_to_the_end() {
    runs_on "too many open files" preloaded "$FAULTS" descriptors 1
    expect_json '.processes[0] | [.unsaved_bytes > 0, .threads[0].regions[0].calls]' '[true,1]'
}

test_no_locked_memory() {
    need_plain_build
    expect_status 0 as_user preloaded prlimit --memlock=0 "$FAULTS" crowd
    expect_between "$(warnings | wc -l)" 0 1 warnings
    expect_json '[.processes[].threads[].regions | select(length > 0) |
                  .[0].counts["task-clock"] > 0.5e6 and .[1].counts["task-clock"] < 15e6 and
                  .[1].counts["context-switches"] >= 1] | [length, all]' '[400,true]'
}

test_failing_allocations() {
    slow_test
    need_plain_build
    local kib launcher
    for launcher in env preloaded; do
        for kib in 0 8 40 100 300 600 1000; do
            rm -rf perfrt.out
            expect_status 0 "$launcher" "$FAULTS" memory $kib
            expect_told_once "out of memory"
            [[ $(warnings) != *"nothing is measured"* && -d perfrt.out ]] || continue
            expect_json '.processes[0] | ([.threads[].regions[].calls] | add // 0) as $calls |
                         [$calls, $calls + .dropped_calls]' "[$(tail -1 stdout),5001]"
        done
    done
}

test_markers_in_a_signal_handler() {
    slow_test
    local group
    for group in TIME DEFAULT OS; do
        expect_status 0 preloaded PERFRT_GROUP=$group "$FAULTS" signals
        expect_json '.processes[0].warnings' '[]'
        report_json >it.json
        expect_json '.processes[0] | .threads[0].regions as $all |
            def calls(which): [$all[] | select(which).calls] | add;
            [calls(.path == ["outer", "inner"]), calls(.name[:1] == "h"), .dropped_calls]' "$stdout" it.json
        expect_json '.processes[0].threads[0].regions | all((.open | not) and .self_time <= .time)' \
            true it.json
    done
}

# Binding an import takes the loader some KiB of stack, whichever library it is from.
test_the_first_marker_on_an_alternate_stack() {
    need_plain_build
    local launcher events
    for launcher in env preloaded; do
        for events in task-clock cpu-migrations,NO_SUCH_VENDOR_EVENT; do
            rm -rf perfrt.out
            expect_status 0 "$launcher" LD_BIND_NOW=1 PERFRT_EVENTS=$events "$FAULTS" alternate-stack
            expect_between "$stdout" 1 8192 "bytes of stack"
            expect_calls 1
        done
    done
}

test_fork_inside_a_region() {
    local launcher
    for launcher in env preloaded; do
        expect_status 0 "$launcher" "$FAULTS" fork
        expect_equal "$(warnings)" "" warnings
        report_json | jq '.processes | sort_by(.start)' >it.json
        expect_json 'map([.threads[].regions[] | [.path[], .calls, .open]])' \
            '[[["before",1,false],["across",1,false]],[["child",1,false],["before",1,false]]]' it.json
        expect_json '[.[1].parent_pid == .[0].pid, .[].unmatched_ends]' '[true,0,0]' it.json
        expect_between "$(query '.[1].threads[0].counts["task-clock"]' it.json)" 9e6 80e6 "child's CPU time"
    done
}

test_exec_keeps_what_came_before() {
    expect_status 0 preloaded "$FAULTS" exec 0
    expect_json '.processes | sort_by(.start) | map([.complete, (.threads[].regions[] | .name, .calls)])' \
        '[[true,"before",2,"across",1],[true,"first",1,"r0",1,"worker",1]]'
    expect_json '.processes | min_by(.start).threads[0].counts["task-clock"] > 9e6' true
}

test_a_failed_exec_is_no_end() {
    expect_status 137 preloaded "$FAULTS" exec 1
    expect_json '.processes | map([.complete, (.threads[] | .time, .regions[].calls)])' '[[false,null,2,1]]'
}

test_64_runs_at_once() {
    slow_test
    local run runs=()
    for run in {1..64}; do
        preloaded PERFRT_LOG=quiet sh -c '"$0" grow "$1"; "$0" grow "$1"; :' "$FAULTS" "$run" >/dev/null &
        runs+=($!)
    done
    for run in "${runs[@]}"; do wait "$run"; done
    for run in perfrt.out/*; do report_json "$run"; done >all.json
    expect_equal "$(jq -sc 'map([.processes[] | select(.command[1] == "grow") |
        [.threads[].regions[].calls] | add - 2]) | sort' all.json)" "$(jq -nc '[range(1; 65) | [., .]]')"
}

test_a_record_cut_or_damaged_anywhere_is_named() {
    PERFRT_RUN=one "$FAULTS" grow 5
    local good size
    good=$(find perfrt.out -type f)
    for size in 0 7 100 255 256 300 1024; do
        head -c $size "$good" >"${good%/*}/cut-$size.perfrt"
    done
    for size in 0 8 12 260; do
        cp "$good" "${good%/*}/bad-$size.perfrt"
        printf '\377\377\377\177' | dd of="${good%/*}/bad-$size.perfrt" bs=1 seek=$size conv=notrunc status=none
    done
    expect_status 1 report_json
    expect_json '.processes | map([.threads[].regions[].calls] | add)' '[7]' stdout
    expect_equal "$(grep -Eo '(cut|bad)-[0-9]+' stderr | sort | uniq -u | wc -l)" 11 "records named once"
}
