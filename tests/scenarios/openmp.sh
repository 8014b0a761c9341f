# OpenMP thread n sits on slot n, in libgomp, in libomp, and in libomp under GCC's code.
# shellcheck source=tests/places.sh
source "$ROOT/tests/places.sh"

IN_ORDER="t0=0:b t1=1:a t2=2:a t3=3:b" # on the list b,a,a,b

# use_openmp gnu|clang|gcc sets TEAMS, and ORIGIN to the runtime's file name.
use_openmp() {
    two_cpus
    local program=llvm/teams-$1
    ORIGIN=libomp.so.5
    [[ $1 != gnu ]] || program=teams_omp ORIGIN=libgomp.so.1
    need_program "$program"
    TEAMS=$PROGRAMS/$program
}

a_team() {
    pinned b,a,a,b OMP_NUM_THREADS=4 "$TEAMS" parallel
    expect_places "$IN_ORDER"
    expect_report 'threads[1:] | map("\(.kind) \(.origin) \(.reason)") | unique[]' \
        "openmp $ORIGIN OpenMP thread number"
    pinned b,a,a OMP_NUM_THREADS=5 "$TEAMS" parallel
    expect_places t0=0:b t1=1:a t2=2:a t3=0:b t4=1:a
}

the_default_team_fills_the_list() {
    pinned b,a "$TEAMS" parallel
    expect_places t0=0:b t1=1:a
    pinned b,a PERFRT_PIN_MAIN=early "$TEAMS" parallel
    expect_places t0=0:b t1=1:a
    pinned b "$TEAMS" parallel
    expect_places t0=0:b
}

changing_team_sizes() {
    pinned b,a,a,b "$TEAMS" sizes
    expect_places s0.t0=0:b s0.t1=1:a s0.t2=2:a s0.t3=3:b s1.t0=0:b s1.t1=1:a \
        s2.t0=0:b s2.t1=1:a s2.t2=2:a s3.t0=0:b s4.t0=0:b s4.t1=1:a s4.t2=2:a s4.t3=3:b
}

every_entry_point() {
    local entry imports
    imports=$(nm -D --undefined-only "$TEAMS")
    for entry in parallel_{sections,reductions} parallel_loop_maybe_nonmonotonic_runtime \
        parallel_loop_{static,{,nonmonotonic_}{dynamic,guided,runtime}}; do
        [[ $imports == *__kmpc_fork_call* ]] || expect_contains "$imports" "GOMP_$entry@"
        pinned b,a,a,b "$TEAMS" "$entry"
        expect_places "$IN_ORDER"
    done
}

a_team_in_a_league() {
    pinned b,a,a,b KMP_TEAMS_THREAD_LIMIT=4 OMP_NUM_THREADS=4 "$TEAMS" teams_reg
    expect_places "$IN_ORDER"
}

nested_teams() {
    pinned b,a,a,b,a,b "$TEAMS" nested 3
    expect_places t0.0=0:b t0.1=2:a t0.2=4:a t1.0=1:a t1.1=3:b t1.2=5:b
    pinned b,a,a "$TEAMS" nested 2
    expect_places t0.0=0:b t0.1=2:a t1.0=1:a t1.1=0:b
}

teams_of_other_threads() {
    pinned b,a,a,b "$TEAMS" other-master
    expect_places other.t0=0:b other.t1=1:a
    pinned b,a,a,b "$TEAMS" two-masters
    expect_places main.t0=0:b main.t1=1:a other.t0=2:a other.t1=3:b
    pinned b,a,a,b "$TEAMS" main-comes-second 2
    expect_places main.t0=0:b main.t1=1:a other.t0=2:a other.t1=3:b
}

# As when an application's threads call a library with OMP_NUM_THREADS=1.
a_team_of_one_stays_off_mains_cpu() {
    pinned b,a "$TEAMS" team-of-one
    expect_places other=1:a
}

a_sleeping_thread_takes_no_workers_slot() {
    pinned a,b "$TEAMS" after-sleeper
    expect_places t0=0:a t1=1:b
}

a_team_in_a_forked_child() {
    pinned b,a "$TEAMS" in-child
    expect_places other.t0=0:b other.t1=1:a t0=0:b t1=1:a
}

a_command_borrows_the_teams_cpus() {
    pinned b,a "$TEAMS" around-a-command
    expect_places after.t0=0:b after.t1=1:a other.t0=0:b other.t1=1:a t0=0:b t1=1:a
    expect_report '[.processes | min_by(.start).threads[].reason] | unique[]' "gave way to another process"
}

main_counts_the_list_outside_a_region() {
    pinned b,a "$TEAMS" counts
    expect_equal "$stdout" "11 2"
}

a_move_from_outside_stands() {
    pinned b,a,a "$TEAMS" moved-between-regions "${CPUS[1]}"
    expect_places t0=0:b t1=application:b t2=2:a
}

a_mask_is_followed_exactly() {
    pinned b,a,b,a OMP_NUM_THREADS=4 PERFRT_SKIP=0x2 "$TEAMS" parallel
    expect_places t0=0:b t1=1:a t2=skipped:a,b t3=2:b
    pinned b,a,b OMP_NUM_THREADS=2 PERFRT_SKIP=0 "$TEAMS" after-sleeper
    expect_places t0=0:b t1=2:b
}

openmp_binding_wins() {
    pinned a,b OMP_PLACES="$(cpus '{b},{a}')" "$TEAMS" parallel
    expect_places t0=application:b t1=application:a
    pinned b,a OMP_PROC_BIND=close OMP_PLACES=threads "$TEAMS" parallel
    expect_places t0=application:a t1=application:b
    pinned b,a OMP_PROC_BIND=true "$TEAMS" parallel
    expect_report 'threads | map(.placement)' '["application","application"]'
    pinned b,a OMP_PROC_BIND=False "$TEAMS" parallel
    expect_places t0=0:b t1=1:a
}

without_a_list_nothing_moves() {
    succeeds preloaded "$TEAMS" parallel
    expect_places t0=none:a,b t1=none:a,b
    expect_report 'threads | map(.kind)' '["main","openmp"]'
}

for check in a_team the_default_team_fills_the_list changing_team_sizes every_entry_point \
    a_team_in_a_league nested_teams teams_of_other_threads a_sleeping_thread_takes_no_workers_slot \
    a_team_in_a_forked_child a_mask_is_followed_exactly openmp_binding_wins \
    a_team_of_one_stays_off_mains_cpu without_a_list_nothing_moves a_move_from_outside_stands \
    a_command_borrows_the_teams_cpus main_counts_the_list_outside_a_region; do
    eval "test_${check}_in_libgomp() { use_openmp gnu; $check; }
          test_${check}_in_libomp() { use_openmp clang; $check; }
          test_${check}_in_libomp_from_gcc() { use_openmp gcc; $check; }"
done

# stands_back_for SETTINGS...: each is words of VAR=value. `pins_despite` is its opposite.
stands_back_for() { placements_with application "$@"; }
pins_despite() { placements_with pinned "$@"; }

placements_with() {
    local settings
    for settings in "${@:2}"; do
        # shellcheck disable=SC2086 # several words
        pinned b,a $settings "$TEAMS" parallel
        expect_report 'threads | map(.placement) | unique[]' "$1"
    done
}

test_only_settings_that_bind_in_libgomp_count() {
    use_openmp gnu
    pins_despite KMP_AFFINITY=compact OMP_PROC_BIND=yes OMP_PLACES=nowhere \
        "GOMP_CPU_AFFINITY=${CPUS[0]} OMP_PROC_BIND=false"
    stands_back_for "KMP_AFFINITY=disabled OMP_PROC_BIND=true" "GOMP_CPU_AFFINITY=$(cpus a,b)"
}

test_only_settings_that_bind_in_libomp_count() {
    local compiler
    for compiler in clang gcc; do
        use_openmp $compiler
        pins_despite "KMP_AFFINITY=none OMP_PROC_BIND=true" "KMP_AFFINITY=none OMP_PLACES=threads" \
            OMP_PROC_BIND=0 KMP_AFFINITY=norespect
        stands_back_for KMP_AFFINITY=compact "KMP_AFFINITY=proclist=[$(cpus a,b)]" \
            "GOMP_CPU_AFFINITY=$(cpus a,b) OMP_PROC_BIND=false"
    done
}

test_auto_moves_another_thread_out_of_a_teams_way() {
    use_openmp gnu
    pinned auto "$TEAMS" after-sleeper
    expect_places t0=0:a t1=1:b
    expect_report 'threads[1] | [.reason, .cpus[]]' "[\"no slot was free\",$(cpus a,b)]"
}

load_late() {
    two_cpus
    need_program "$1"
    pinned b,a "$PROGRAMS/team_loader" "$PROGRAMS/$1"
    expect_places main=0:b x.t0=0:b x.t1=1:a
}

test_libgomp_loaded_after_main_was_pinned() { load_late libteam_omp.so; }
test_libomp_loaded_after_main_was_pinned() { load_late llvm/libteam.so; }

# As Python wheels bring them. A team that ran in the wrong copy would number every thread 0.
copy_libgomp() {
    local rename='s/libgomp\.so\.1/libgomp-2.so/g'
    LC_ALL=C sed "$rename" "$(gcc -print-file-name=libgomp.so.1)" >libgomp-2.so
    LC_ALL=C sed "$rename" "$PROGRAMS/libteam_omp.so" >libteam-2.so
    cp "$PROGRAMS/libteam_omp.so" libteam-1.so
}

test_two_copies_of_libgomp() {
    two_cpus
    copy_libgomp
    pinned b,a LD_LIBRARY_PATH="$PWD" "$PROGRAMS/team_loader" "$PROGRAMS/libteam_omp.so" ./libteam-2.so
    expect_places main=0:b x.t0=0:b x.t1=1:a y.t0=0:b y.t1=1:a
    expect_report 'threads | map(select(.kind == "openmp").origin)' '["libgomp.so.1","libgomp-2.so"]'
}

# A child that inherits the loader's lock held would hang in its first dlopen.
test_regions_of_a_loaded_libgomp_leave_the_loaders_lock_alone() {
    two_cpus
    need_plain_build
    capture preloaded PERFRT_PIN="$(cpus a,b)" "$PROGRAMS/regions_and_loader" "$PROGRAMS/libteam_omp.so"
    ((status != 77)) || skip "glibc is older than 2.35"
    expect_equal "$status" 0 "$stderr"
}

test_a_library_that_takes_anothers_address_gets_its_own_libgomp() {
    two_cpus
    copy_libgomp
    pinned b,a LD_LIBRARY_PATH="$PWD" "$PROGRAMS/team_loader" --unload ./libteam-1.so ./libteam-2.so
    expect_places main=0:b x.t0=0:b x.t1=1:a y.t0=0:b y.t1=1:a
}

test_libgomp_and_libomp_in_one_process() {
    use_openmp clang
    pinned b,a "$PROGRAMS/team_loader" "$PROGRAMS/libteam_omp.so" "$PROGRAMS/llvm/libteam.so"
    expect_places main=0:b x.t0=0:b x.t1=1:a y.t0=0:b y.t1=1:a
}

test_a_users_tool_still_loads() {
    use_openmp clang
    pinned b,a,a,b OMP_NUM_THREADS=4 "$PROGRAMS/llvm/teams-with-tool" parallel
    expect_contains "$stderr" "the tool saw 4 threads and 4 tasks"
    expect_places "$IN_ORDER"
    pinned b,a,a,b OMP_NUM_THREADS=4 OMP_TOOL_LIBRARIES="missing.so:$PROGRAMS/llvm/libtool.so" \
        "$TEAMS" parallel
    expect_contains "$stderr" "the tool saw 4 threads and 4 tasks"
    expect_places "$IN_ORDER"
}

test_libomp_without_perfrts_tool() {
    use_openmp clang
    local setting
    for setting in OMP_TOOL=disabled OMP_TOOL_LIBRARIES="$PROGRAMS/llvm/libtool.so"; do
        pinned b,a "$setting" "$TEAMS" after-sleeper
        expect_places t0=0:b t1=1:a
        pinned b,a,a,b OMP_NUM_THREADS=4 "$setting" "$TEAMS" after-target
        expect_places "$IN_ORDER"
    done
}

test_hidden_helpers_are_skipped() {
    use_openmp clang
    pinned b,a,a,b OMP_NUM_THREADS=4 "$TEAMS" after-target
    expect_places "$IN_ORDER"
    expect_report 'threads | map(select(.kind == "helper").placement) | [length, unique[]]' \
        '[8,"skipped"]'
}

test_placing_needs_no_other_program() {
    use_openmp gnu
    pinned b,a PATH=/nonexistent "$TEAMS" parallel
    expect_places t0=0:b t1=1:a
    expect_report '.processes | length' 1
}

test_the_report_warns_of_a_wasteful_list() {
    use_openmp gnu
    pinned a,a,b OMP_NUM_THREADS=2 "$TEAMS" busy 120
    # Sharing costs 120 ms, and is a finding from a tenth of the threads' life on.
    [[ $(query '[.processes[].threads[].time] | max < 1.1' report.json) == true ]] ||
        skip "other load cost the threads far more than their sharing"
    expect_report '.findings | map(select(.rule | endswith("-cpu")) | [.rule, .cpus[]])' \
        "[[\"shared-cpu\",${CPUS[0]}],[\"idle-cpu\",${CPUS[1]}]]"
    pinned a,b "$TEAMS" busy 120
    expect_report '.findings | map(select(.rule | endswith("-cpu")))' '[]'
}
