# Work and waiting in OpenMP's constructs, against programs that time themselves.
# shellcheck disable=SC2154 # the harness sets $stdout
# shellcheck source=tests/places.sh
source "$ROOT/tests/places.sh"

export OMP_WAIT_POLICY=passive OMP_MAX_TASK_PRIORITY=1

# The cases of ./truth.json whose figures differ from the report's. Each must have waited in its own
# kind, and the threads' figures must add up to the construct's.
# shellcheck disable=SC2016 # jq's variables
MISMATCHES='def near($a; $b): ($a - $b | fabs) <= 0.003 + 0.03 * $b;
    . as $report | [$truth[] | . as $case
    | [$report.parallel_regions[] | select(.name | startswith("omp \($case.name) "))] as [$shown]
    | [$report.processes[0].threads[].openmp.parallel_regions[]? | select(.name == $shown.name)] as $own
    | select($shown.imbalance == null or ([near($shown.work_time; .work), near($shown.wait_time; .wait),
        near($own | map(.work_time) | add; .work), near($shown.waits | add; .wait),
        near($shown.imbalance * (.work + .wait); .wait),
        .kind == "" or $shown.waits[.kind] > 0.1 * .wait] | all | not))
    | {truth: ., $shown}]'

# expect_truth [SETTING...] PROGRAM [ARGUMENT]: a thread that loses its CPU between the program's
# clock and perfrt's spoils a run, so a case must be right in one of three.
expect_truth() {
    local attempt wrong=null
    for attempt in 1 2 3; do
        succeeds preloaded "$@"
        echo "$stdout" >truth.json
        expect_contains "$stdout" '"work"'
        jq --slurpfile truth truth.json "$MISMATCHES" report.json >"wrong-$attempt.json"
        wrong=$(jq -c --argjson before "$wrong" 'map(.truth.name) | . - (. - ($before // .))' "wrong-$attempt.json")
        [[ $wrong != '[]' ]] || return 0
    done
    fail "$wrong differ with $*: $(jq -c '.[]' wrong-3.json)"
}

# expect_no_waits REASON
expect_no_waits() {
    expect_json '[.parallel_regions[] | .imbalance, .wait_time] | unique' '[null]' report.json
    expect_contains "$("$PERFRT" report | tr -s ' \n' ' ')" "$1"
}

test_libgomp() {
    expect_truth "$PROGRAMS/waits_omp" 1
    expect_json '[.processes[0].threads[].regions[] | select(.kind == "openmp-tasks") | .name | split(" ")[1]]
        | unique - ["at_random"]' '["tree_of_tasks"]' report.json
}

test_libgomp_with_cancellation_and_bound_imports() {
    expect_truth OMP_CANCELLATION=true LD_BIND_NOW=1 "$PROGRAMS/waits_omp" 2
}

test_llvms_runtime() {
    need_program llvm/waits-clang
    expect_truth "$PROGRAMS/llvm/waits-clang" 3
}

test_gccs_code_on_llvms_runtime() {
    need_program llvm/waits-gcc
    expect_truth NO_DETACH=1 "$PROGRAMS/llvm/waits-gcc" 4
}

# The waits of one construct lie in a library that was loaded later, with a libgomp of its own.
test_orphaned_waits_in_each_copy_of_libgomp() {
    need_plain_build
    local rename='s/libgomp\.so\.1/libgomp-2.so/g' copy now
    printf '%s\n' '#include <omp.h>' '#include <unistd.h>' 'void meet(void) {' \
        'usleep(omp_get_thread_num() * 100000);' '#pragma omp barrier' '}' >meet.c
    printf '%s\n' 'void meet(void);' 'void run_team(void) {' '#pragma omp parallel num_threads(2)' 'meet(); }' >team.c
    compile -fopenmp -shared -fPIC meet.c -o libmeet1.so
    compile -fopenmp -shared -fPIC team.c -L. -lmeet1 -o libteam1.so
    LC_ALL=C sed "$rename" "$(gcc -print-file-name=libgomp.so.1)" >libgomp-2.so
    for copy in meet team; do
        LC_ALL=C sed "$rename; s/libmeet1/libmeet2/" "lib${copy}1.so" >"lib${copy}2.so"
    done
    for now in 1 ''; do
        succeeds preloaded LD_BIND_NOW="$now" LD_LIBRARY_PATH="$PWD" "$PROGRAMS/team_loader" libteam1.so libteam2.so
        expect_json '[.processes[0].threads[].openmp.parallel_regions[]? | select(.work_time >= 0.1)] | length' 2 report.json
        expect_json '[.parallel_regions[].waits.barrier] | add > 0.1' true report.json
    done
    # One copy is global, so only the loader knows which one the second library's barrier will get.
    compile -fopenmp -Wl,--no-as-needed "$ROOT/tests/programs/team_loader.c" -ldl -o loader
    succeeds preloaded LD_LIBRARY_PATH="$PWD" ./loader libteam2.so
    expect_no_waits 'set LD_BIND_NOW=1'
}

# The barrier is redirected to the only copy, and then the loader comes to prefer another.
test_a_team_waits_in_the_copy_of_libgomp_that_started_it() {
    need_plain_build
    local rename='s/libgomp\.so\.1/libgomp-2.so/g'
    printf '%s\n' '#include <omp.h>' '#include <unistd.h>' 'int done;' 'int run(void) { int seen = 0;' \
        '#pragma omp parallel num_threads(2)' '{ if (omp_get_thread_num()) usleep(50000), done = 1;' \
        '#pragma omp barrier' 'if (!omp_get_thread_num()) seen = done; } return seen; }' >team.c
    printf '%s\n' '#include <dlfcn.h>' 'int main(void) { int (*run)(void) = dlsym(dlopen("libteam.so", RTLD_LAZY), "run");' \
        'return !dlopen("libgomp-2.so", RTLD_LAZY | RTLD_GLOBAL) || !run(); }' >main.c
    compile -fopenmp -shared -fPIC -Wl,-z,lazy team.c -o libteam.so
    compile main.c -ldl -o main
    LC_ALL=C sed "$rename" "$(gcc -print-file-name=libgomp.so.1)" >libgomp-2.so
    succeeds preloaded LD_LIBRARY_PATH="$PWD" ./main
    expect_json '.parallel_regions[0].waits.barrier > 0' true report.json
}

test_a_doacross_nest_of_40_loops_keeps_its_order() {
    need_plain_build
    local n loops='' sink=''
    for n in {1..38}; do
        loops+="for (int k$n = 0; k$n < 1; k$n++) " sink+="k$n, "
    done
    printf '%s\n' '#include <unistd.h>' 'int done[2][2], early;' 'int main(void) {' \
        '#pragma omp parallel for ordered(40) schedule(static, 1) num_threads(2)' \
        "for (int i = 0; i < 2; i++) $loops for (int j = 0; j < 2; j++) {" \
        "#pragma omp ordered depend(sink : i - 1, $sink j)" \
        'if (i) early |= !done[0][j]; else usleep(50000);' 'done[i][j] = 1;' \
        '#pragma omp ordered depend(source)' '} return early; }' >nest.c
    compile -fopenmp nest.c -o nest
    succeeds preloaded ./nest
    expect_json '.parallel_regions[0].waits.ordered > 0' true report.json
}

# The child inherits the loader's lock held, as it may while any thread is in pthread_exit().
test_a_forked_child_meets_a_new_construct_without_the_loaders_lock() {
    need_plain_build
    grep -qa _dl_find_object "$(gcc -print-file-name=libc.so.6)" || skip "glibc is older than 2.35"
    printf '%s\n' '#include <link.h>' '#include <pthread.h>' '#include <sys/wait.h>' '#include <unistd.h>' \
        'volatile int held, last;' 'int hold(struct dl_phdr_info *i, size_t n, void *p) { for (held = 1; held;) usleep(1000); return 1; }' \
        'void *holder(void *p) { dl_iterate_phdr(hold, p); return p; }' 'void *lead(void *p) {' \
        '#pragma omp parallel num_threads(2)' 'last = 1;' 'return p; }' 'int main(void) { pthread_t t; int status;' \
        'pthread_create(&t, 0, lead, 0); pthread_join(t, 0); pthread_create(&t, 0, holder, 0);' \
        'while (!held) usleep(1000);' 'if (!fork()) { alarm(10);' '#pragma omp parallel num_threads(2)' 'last = 2;' \
        '_exit(0); } wait(&status); held = 0; return status != 0; }' >child.c
    compile -D_GNU_SOURCE -fopenmp child.c -o child
    succeeds preloaded ./child
    expect_json '.parallel_regions | length' 2 report.json
}

# run_team STATEMENT...: in each of two threads
run_team() {
    need_plain_build
    printf '%s\n' '#include <omp.h>' '#include <perfrt.h>' '#include <unistd.h>' \
        'void GOMP_atomic_start(void), GOMP_atomic_end(void);' 'int main(void) {' \
        '#pragma omp parallel num_threads(2)' '{' "$@" '} }' >team.c
    compile -fopenmp -I"$BUILD/include" team.c -L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -lperfrt-markers -o team
    succeeds preloaded ./team
}

test_an_atomic_that_takes_a_lock() {
    run_team 'if (!omp_get_thread_num()) GOMP_atomic_start();' '#pragma omp barrier' \
        'if (omp_get_thread_num()) GOMP_atomic_start(); else usleep(200000);' 'GOMP_atomic_end();'
    expect_json '.parallel_regions[0].waits.critical > 0.05' true report.json
}

test_a_reset_marker_leaves_its_waits_to_the_construct() {
    run_team 'perfrt_begin("in"); usleep(omp_get_thread_num() * 100000);' '#pragma omp barrier' \
        'perfrt_end("in"); perfrt_reset("in");'
    expect_json '.parallel_regions[0] | .waits.barrier > 0 and ((.waits | add) - .wait_time | fabs < 1e-4)' \
        true report.json
}

# As in expect_truth, one run in three must be undisturbed.
test_a_chain_of_tasks_is_no_uneven_loop_in_any_barrier() {
    local clause attempt rules='[.findings[] | select(.region).rule]'
    for clause in '' nowait; do
        for attempt in 1 2 3; do
            run_team "#pragma omp single $clause" 'for (int i = 0; i < 4; i++) {' \
                '#pragma omp task depend(inout: optind)' 'usleep(80000); }' 'getpid();'
            [[ $(query "$rules" report.json) != '["task-wait"]' ]] || break
        done
        expect_json "$rules" '["task-wait"]' report.json
    done
}

test_waits_are_seen_beside_every_other_kind_of_wrapper() {
    PERFRT_REGIONS=omp,mpi,io,kokkos PERFRT_WRAP='int usleep(unsigned)' run_team 'usleep(1);' '#pragma omp barrier' 'usleep(1);'
    expect_json '[.parallel_regions[0].waits.barrier > 0, ([.processes[0].threads[].regions[] | select(.name == "usleep").calls] | add)]' \
        '[true,4]' report.json
}

test_a_target_task_makes_waits_unavailable() {
    run_team '#pragma omp target nowait' ';'
    expect_no_waits 'awaits a target task'
}

test_gccs_code_on_llvms_runtime_without_a_tool_has_no_waits() {
    need_program llvm/regions-gcc
    succeeds preloaded OMP_TOOL=disabled "$PROGRAMS/llvm/regions-gcc" nested
    expect_no_waits 'reports to another tool, or to none'
}

test_many_short_calls_of_128_threads_add_up() {
    need_plain_build
    printf '%s\n' 'volatile int last;' 'int main(void) { for (int i = 0; i < 1000; i++) {' \
        '#pragma omp parallel num_threads(i < 3 ? 128 : 1 + i / 900 * (i % 3))' 'last = i; } }' >many.c
    compile -fopenmp many.c -o many
    succeeds preloaded ./many
    # shellcheck disable=SC2016 # jq's variables
    expect_json '[.processes[0].threads[].openmp.parallel_regions[]?] as $own | .parallel_regions[0]
        | [.calls, (($own | map(.work_time) | add) - .work_time, ($own | map(.wait_time) | add) - .wait_time
        | fabs < 1e-6)]' '[1480,true,true]' report.json
}

test_no_call_is_missing_of_nested_teams_or_of_masters_that_have_ended() {
    need_plain_build
    printf '%s\n' '#include <pthread.h>' 'volatile int last;' 'void *lead(void *p) { for (int i = 0; i < 21; i++) {' \
        '#pragma omp parallel num_threads(1 + i % 3)' '#pragma omp parallel num_threads(2)' 'last = i; } return p; }' \
        'int main(void) { pthread_t t; pthread_create(&t, 0, lead, 0); lead(0); pthread_join(t, 0); }' >masters.c
    compile -g -fopenmp masters.c -o masters
    succeeds preloaded OMP_MAX_ACTIVE_LEVELS=2 ./masters
    # shellcheck disable=SC2016 # jq's variables
    expect_json '[.processes[0].threads[].openmp.parallel_regions[]?] as $own | .parallel_regions | sort_by(.calls)
        | map(. as $c | [.calls, (($own | map(select(.name == $c.name).work_time) | add) - .work_time | fabs < 1e-7)])' \
        '[[84,true],[168,true]]' report.json
}

test_fortrans_loops_within_a_construct() {
    need_fortran
    need_plain_build
    # shellcheck disable=SC2016 # directives, not variables
    printf '%s\n' 'use omp_lib' 'real(8) :: work = 0, wait = 0, start' interface 'subroutine usleep(n) bind(c)' \
        'integer, value :: n' end 'end interface' '!$omp parallel num_threads(2)' 'call usleep(1)' '!$omp end parallel' \
        'call loops' contains 'subroutine loops' 'wait = -2 * omp_get_wtime()' \
        '!$omp parallel num_threads(2) private(start) reduction(+:work)' 'do k = 1, 3' '!$omp do schedule(static)' \
        'do i = 0, 1' 'start = omp_get_wtime()' 'call usleep(40000 - 30000 * i)' 'work = work + omp_get_wtime() - start' \
        'end do' 'end do' '!$omp end parallel' 'wait = wait + 2 * omp_get_wtime() - work' \
        "print '(a,f9.6,a,f9.6,a)', '{\"name\": \"loops\", \"kind\": \"barrier\", \"work\": ', work, &" \
        "', \"wait\": ', wait, '}'" 'end subroutine' end >loops.f90
    "$FC" -g -fopenmp loops.f90 -o loops
    expect_truth ./loops
}

test_a_fortran_lock() {
    need_fortran
    need_plain_build
    # shellcheck disable=SC2016 # directives, not variables
    printf '%s\n' 'use omp_lib' 'integer(omp_lock_kind) :: l' 'call omp_init_lock(l)' '!$omp parallel num_threads(2)' \
        'if (omp_get_thread_num() == 0) call omp_set_lock(l)' '!$omp barrier' \
        'if (omp_get_thread_num() == 0) call execute_command_line("sleep 0.2")' \
        'if (omp_get_thread_num() == 1) call omp_set_lock(l)' 'call omp_unset_lock(l)' '!$omp end parallel' end >lock.f90
    "$FC" -fopenmp lock.f90 -o lock
    succeeds preloaded ./lock
    expect_json '.parallel_regions[0].waits.lock > 0.1' true report.json
}
