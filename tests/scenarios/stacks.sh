# The module that turns samples into call stacks, on code whose callers are known.

# shellcheck source=tests/stacks.sh
source "$ROOT/tests/stacks.sh"

# build OUTPUT SOURCE FLAG...: without the build's sanitizers, whose frames would be in the way
build() {
    # shellcheck disable=SC2086 # CC may hold options
    $CC -O2 -fomit-frame-pointer -pthread "$ROOT/tests/programs/stacks/$2" "${@:3}" -o "$1" 2>errors ||
        skip "cannot build with ${*:3}: $(head -n 1 errors)"
}

# expect_at_every_instruction FLAG...
expect_at_every_instruction() {
    build chains chains.c "$@"
    stacks stepper ./chains steps
    expect_right_steps
}

test_every_instruction_has_its_callers() {
    expect_at_every_instruction -Wl,-z,lazy
    expect_contains "$stacks" "main;steps;getppid@plt"
    expect_lacks "$stacks" "cut;getppid@plt"
}

test_a_program_at_a_fixed_address_with_marked_branches() {
    local marks=(-mbranch-protection=standard)
    [[ $(uname -m) != x86_64 ]] || marks=(-fcf-protection "-Wl,-z,ibtplt")
    expect_at_every_instruction -no-pie -Wl,-Ttext-segment=0x10000000,-z,now "${marks[@]}"
    expect_contains "$stacks" "main;steps;getppid@plt"
}

test_a_static_program_without_a_sorted_table() {
    expect_at_every_instruction -static -Wl,--no-eh-frame-hdr
}

test_a_program_with_only_debug_frames() {
    expect_at_every_instruction -g -fno-asynchronous-unwind-tables -fno-unwind-tables
}

test_a_program_that_lld_linked() {
    need_command ld.lld
    expect_at_every_instruction -fuse-ld=lld -Wl,-z,now
}

test_a_stripped_program_has_ranges_and_no_neighbours_names() {
    build chains chains.c -s -Wl,--export-dynamic-symbol=main,--export-dynamic-symbol=large
    stacks stepper ./chains steps
    expect_contains "$stacks" 'main;[chains];[chains];[chains];[chains];[chains]'
    expect_equal "$(grep large <<<"$stacks" | sort -u)" $'main;[chains];large\nmain;[chains];large;[chains]'
}

test_samples_reach_the_outermost_frame_or_say_that_they_are_cut() {
    build chains chains.c
    stacks sampler ./chains 200
    expect_matches "$stacks" 'main;spin;(recurse;){200}leaf'
    stacks sampler ./chains 300
    expect_equal "$(grep 'leaf$' <<<"$stacks" | sort -u)" "cut;$(printf 'recurse;%.0s' {1..255})leaf"
    stacks sampler ./chains too_large
    expect_equal "$(grep 'leaf$' <<<"$stacks" | sort -u)" "cut;too_large;leaf"
    stacks sampler ./chains time
    expect_contains "$stacks" "main;spin;clock_gettime"
    expect_equal "$(grep -E '^cut;.*(clock_gettime|vdso)' <<<"$stacks")" "" "cut in the vDSO"
}

expect_threads_stack() {
    expect_equal "$(grep 'leaf$' <<<"$stacks" | sort -u)" "thread;spin;recurse;recurse;leaf"
}

test_a_thread_whose_main_thread_has_ended() {
    build chains chains.c
    stacks sampler ./chains orphan 2
    expect_threads_stack
}

test_a_deleted_program_with_an_odd_path() {
    build $'two words\nand a line' chains.c
    stacks sampler $'./two words\nand a line' deleted 2
    expect_threads_stack
}

test_files_of_an_ended_mount_namespace_stay_within_reach() {
    unshare --user --map-root-user --mount true || skip "no namespaces"
    build chains chains.c
    mkdir inside
    stacks sampler -b unshare --user --map-root-user --mount \
        sh -c 'mount -t tmpfs none inside && cp chains inside && inside/chains thread 2; true'
    expect_threads_stack
}

test_a_program_on_an_overlay() {
    mkdir lower upper merged
    build lower/chains chains.c
    local overlay='mount -t tmpfs none upper && mkdir upper/{files,work} &&
        mount -t overlay -o lowerdir=lower,upperdir=upper/files,workdir=upper/work none merged'
    unshare --user --map-root-user --mount bash -c "$overlay" || skip "cannot mount an overlay"
    stacks sampler -b unshare --user --map-root-user --mount bash -c "$overlay && merged/chains thread 2; true"
    expect_threads_stack
}

# history STEP...: as an ordinary user, who cannot reach a deleted library through /proc
history() {
    [[ $(uname -m) =~ x86_64|aarch64 ]] || skip "an architecture without unwinding"
    expect_status 0 as_user "$PROGRAMS/stacks/history" "$@"
    stacks=$(sed -E '/^cut;/! s/^.*;main;/main;/; s/;take_sample$//' stdout)
}

two_libraries() {
    build first.so library.c -shared -fPIC
    build second.so library.c -shared -fPIC -DNAME=second -DFRAME=400
}

FIRST='main;enter;first'
SECOND='main;enter;second'

test_a_library_that_replaces_another_at_its_address() {
    two_libraries
    history open load:./first.so reread sample close load:"$PWD/second.so" tell sample print
    expect_equal "$stacks" "$FIRST"$'\n'"$SECOND"
}

test_a_change_that_nobody_told_of_leaves_a_gap() {
    two_libraries
    history load:./first.so sample open close load:./second.so sample reread sample reread sample print
    expect_equal "$stacks" "$FIRST"$'\ncut\n'"$SECOND"$'\n'"$SECOND"
}

test_a_file_that_took_the_name_is_never_used() {
    two_libraries
    history run:'cp first.so lib.so' load:./lib.so open run:'rm lib.so; cp second.so lib.so' pause sample print
    expect_equal "$stacks" cut
}

test_a_file_that_was_written_anew_is_never_used_for_earlier_samples() {
    two_libraries
    local -a start=(run:'cp first.so lib.so' load:"$PWD/lib.so" open sample)
    local -a again=(close pause run:'cp second.so lib.so' load:"$PWD/lib.so")
    history "${start[@]}" "${again[@]}" tell sample print
    expect_equal "$stacks" $'cut\n'"$SECOND" "unread before"
    history "${start[@]}" print sample reread "${again[@]}" reread sample print
    expect_equal "$stacks" "$FIRST"$'\n'"$FIRST"$'\n'"$SECOND" "read before"
}

test_names_outlast_a_truncated_file() {
    two_libraries
    history run:'cp first.so lib.so' load:./lib.so open sample unwind close run:': >lib.so' print
    expect_equal "$stacks" "$FIRST"
}

test_a_closed_library_is_not_kept_open() {
    two_libraries
    history load:./first.so open sample print files close reread forget files
    expect_equal "$stacks" "$FIRST"$'\n3 files\n2 files'
}

# shellcheck disable=SC2016 # history's shell expands them
test_generated_code_has_the_names_of_its_perf_map() {
    local map='/tmp/perf-$PID.map'
    history generate open run:"rm -f $map" sample print \
        run:"printf '%s 14 one\r\n%s 14 tw' \$CODE \$CODE >$map" sample print \
        run:"echo 'o words' >>$map" pause sample print \
        run:"echo 0x\$CODE 0x2 shorter >$map" sample print run:"rm $map"
    expect_equal "$stacks" $'main;[?]\nmain;one\nmain;two words\nmain;[?]'
}

# shellcheck disable=SC2016 # history's shell expands them
test_an_address_that_is_announced_again_keeps_its_earlier_name() {
    local map='/tmp/perf-$PID.map'
    local first=run:"echo \$CODE 14 first >$map" second=run:"echo \$CODE 14 second >>$map"
    history generate open "$first" pause sample unwind "$second" pause sample print run:"rm $map"
    expect_equal "$stacks" $'main;first\nmain;second'
    # Nothing tells whether the sample came before the second line.
    history generate open "$first" pause sample "$second" print run:"rm $map"
    expect_equal "$stacks" 'main;[?]'
    history generate open "$first" sample run:"echo \$CODE 14 first >>$map" print run:"rm $map"
    expect_equal "$stacks" 'main;first'
    history generate open "$first" sample print sample run:"echo \$CODE 14 anew >$map" print \
        pause sample print run:"rm $map"
    expect_equal "$stacks" $'main;first\nmain;[?]\nmain;anew'
}

# shellcheck disable=SC2016 # history's shell expands them
test_a_stale_perf_map_or_a_link_is_ignored() {
    local map='/tmp/perf-$PID.map'
    history generate open run:"echo \$CODE 14 stale >$map; touch -d '1 hour ago' $map" sample print \
        run:"echo 10 10 other >>$map" sample print run:"rm $map"
    expect_equal "$stacks" $'main;[?]\nmain;[?]'
    history generate open run:"echo \$CODE 14 linked >map; ln -sf $PWD/map $map" sample print run:"rm $map"
    expect_equal "$stacks" 'main;[?]'
}

test_pythons_functions_also_in_a_forked_child() {
    need_command python3
    python3 -c 'import os, sys; sys.activate_stack_trampoline("perf")
(lambda: os.remove(f"/tmp/perf-{os.getpid()}.map"))(); os._exit(0)' 2>/dev/null ||
        skip "needs Python 3.12 or later"
    cat >forks.py <<'END'
import os, time
def work():
    end = time.process_time() + 0.1
    while time.process_time() < end: sum(range(10000))
def outer():
    child = os.fork()
    if not child: work(); os._exit(0)
    os.wait()
    for pid in child, os.getpid(): os.remove(f"/tmp/perf-{pid}.map")
outer()
END
    PYTHONPERFSUPPORT=1 stacks sampler "$(python3 -c 'import sys; print(sys.executable)')" forks.py
    expect_matches "$(grep -m 1 py::work <<<"$stacks")" 'py::<module>:.*;py::outer:.*;py::work:'
    expect_equal "$(grep '^cut;.*py::work' <<<"$stacks")" ""
}
