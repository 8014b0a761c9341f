# Where a team's regions stand in the tree, what clang's constructs are called, and those not seen.
# shellcheck disable=SC2154 # the harness sets $stdout
# shellcheck source=tests/places.sh
source "$ROOT/tests/places.sh"

export OMP_WAIT_POLICY=passive OMP_MAX_ACTIVE_LEVELS=2 OMP_NUM_THREADS=2
TAILS=$ROOT/tests/programs/llvm/tails.c

need_libomp() {
    need_plain_build
    [[ -x $PROGRAMS/llvm/paths-clang ]] || skip "clang's OpenMP is not installed"
}

# expect_rows PROGRAM CASE ROWS: each path that ends in a marker, with its calls on all threads
expect_rows() {
    succeeds preloaded "$PROGRAMS/$1" "$2"
    expect_json '[.processes[0].threads[].regions[] | select(.calls == 0)]' '[]' report.json
    expect_json '[.processes[0].threads[].regions[] | select(.kind == "marker")
        | {calls, path: (.path | map(split(" ")[0]) | join("/"))}] | group_by(.path)
        | map("\(.[0].path) \(map(.calls) | add)") | join(", ")' "$3" report.json
}

check_paths() {
    expect_rows "$1" several-paths 'a 3, a/omp/in 6, b 3, b/omp/in 6, omp/in 2'
    expect_contains "$("$PERFRT" report)" 'Counts and metrics cover the threads that entered'
    expect_rows "$1" masters-that-end 'a 2, a/omp/in 4, b 2, b/omp/in 4'
    expect_rows "$1" nested 'a 1, a/omp/b 2, a/omp/b/omp/in 4'
    expect_rows "$1" across-constructs 'omp/a 4, omp/a/b 2, omp/a/b/omp/in 4, omp/a/omp/in 4'
    expect_rows "$1" reset 'a 1, a/omp/in 2'
    # The master's inner call is part of its outer one, which has not ended.
    expect_rows "$1" same-name 'a 1, a/omp/a 2'
    expect_equal "$stdout" 1
}

test_workers_stand_under_their_master_in_libgomp() {
    check_paths marked_paths_omp
}

test_workers_stand_under_their_master_in_libomp() {
    need_libomp
    check_paths llvm/paths-clang
}

test_a_forked_child_starts_its_own_paths() {
    expect_rows marked_paths_omp forked 'a 2, a/omp/in 4'
    expect_json '.processes[1].threads[0].regions | map(.path | map(split(" ")[0]) | join("/"))' \
        '["b","b/omp","b/omp/in"]' report.json
}

test_folded_workers_stand_under_their_master() {
    expect_rows marked_paths_omp folded 'a 2, a/omp/in 4, b 2, b/omp/in 4'
    expect_json '[.processes[0].threads[] | select(.threads > 1)] | length > 0' true report.json
}

test_a_killed_worker_has_its_self_time() {
    expect_status 137 "$PERFRT" run -- "$PROGRAMS/marked_paths_omp" killed
    report_json >report.json
    expect_json '.processes[0].threads[1].regions | map([.path[0], .open, .self_time != null])' \
        '[["a",true,true]]' report.json
}

test_a_construct_is_not_named_after_what_clang_makes_for_it() {
    local flags
    need_libomp
    printf '%s\n' 'int main(void) { int sum = 0;' '#pragma omp target map(tofrom: sum)' \
        '#pragma omp parallel reduction(+: sum)' 'sum++;' \
        '#pragma omp target teams distribute parallel for map(tofrom: sum) reduction(+: sum)' \
        'for (int i = 0; i < 8; i++) sum++;' 'return !sum; }' >sums.c
    for flags in '-O0 -g' '-O2 -g' '-O0 -gline-tables-only'; do
        # shellcheck disable=SC2086 # several flags
        clang -fopenmp $flags sums.c -o sums
        succeeds preloaded ./sums
        expect_json '[.parallel_regions[].name] | sort' '["omp main sums.c:3","omp main sums.c:5"]' report.json
    done
}

test_a_construct_that_ends_its_function_is_named_after_it() {
    local flags
    need_libomp
    for flags in '-O2 -g' '-O2 -DCLAUSE=num_threads(2)' '-O2 -DCLAUSE=if(0)'; do
        # shellcheck disable=SC2086 # several flags
        clang -fopenmp $flags "$TAILS" -o tails
        succeeds preloaded ./tails
        expect_json '.processes[0].threads[0].regions | map([(.name | scan("^omp [a-z]+")), .calls])' \
            '[["omp cheap",2],["omp costly",2]]' report.json
    done
}

expect_unseen() {
    expect_contains "$("$PERFRT" report | tr -s ' \n' ' ')" "parallel regions are not measured: $1"
}

test_a_note_tells_of_a_static_or_old_libgomp() {
    need_plain_build
    compile -fopenmp -c "$TAILS"
    compile tails.o -pthread -s -Wl,-Bstatic -lgomp -Wl,-Bdynamic -ldl -o static
    succeeds preloaded ./static
    expect_unseen 'the OpenMP runtime is linked statically'
    printf '%s\n' 'void GOMP_parallel_start(void (*)(void *), void *, unsigned), GOMP_parallel_end(void);' \
        'static void body(void *data) { (void)data; }' \
        'int main(void) { GOMP_parallel_start(body, 0, 2); GOMP_parallel_end(); }' >old.c
    compile -fopenmp old.c -o old
    succeeds preloaded ./old
    expect_unseen 'some code starts OpenMP teams as GCC did before 4.9'
    succeeds preloaded "$PROGRAMS/marked_paths_omp" nested
    expect_lacks "$("$PERFRT" report)" 'parallel regions are not'
}

test_a_note_tells_of_a_plugin_that_is_bound_past_the_hooks() {
    need_plain_build
    printf '%s\n' 'int threads; int run(void) {' '#pragma omp parallel num_threads(2)' 'threads = 2;' 'return 0; }' >plug.c
    printf '%s\n' '#define _GNU_SOURCE' '#include <dlfcn.h>' \
        'int main(void) { return ((int (*)(void))dlsym(dlopen("./plug.so", MODE), "run"))(); }' >host.c
    compile -fopenmp -shared -fPIC plug.c -o plug.so
    local mode
    for mode in RTLD_NOW RTLD_LAZY; do
        compile "-DMODE=$mode|RTLD_DEEPBIND" host.c -ldl -o host
        succeeds preloaded ./host
        expect_unseen 'a library calls the OpenMP runtime directly'
    done
    compile -DMODE=RTLD_NOW host.c -ldl -o host
    succeeds preloaded ./host
    expect_lacks "$("$PERFRT" report)" 'parallel regions are not'
}

# build_namespace_host STATEMENT: ./host runs a team in a namespace of its own, and then the statement.
build_namespace_host() {
    need_plain_build
    printf '%s\n' '#include <time.h>' 'void run(long nanoseconds) {' '#pragma omp parallel num_threads(2)' '#pragma omp master' \
        'for (struct timespec used = {0}; used.tv_nsec < nanoseconds; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used))' \
        'for (volatile int i = 0; i < 100000; i++); }' >plug.c
    printf '%s\n' '#include <dlfcn.h>' '#include <link.h>' '#include <stdlib.h>' 'int main(int argc, char **argv) {' \
        '#pragma omp parallel num_threads(2)' 'argc = 0;' \
        '((void (*)(long))dlsym(dlmopen(LM_ID_NEWLM, "./plug.so", RTLD_NOW), "run"))(atol(argv[1]));' "$1 }" >host.c
    compile -fopenmp -shared -fPIC plug.c -o plug.so
    compile -D_GNU_SOURCE -fopenmp host.c -ldl -o host
}

test_a_note_tells_of_a_runtime_in_another_namespace() {
    need_namespace_list
    build_namespace_host ''
    succeeds preloaded ./host 0
    expect_unseen 'an OpenMP runtime was loaded by dlmopen'
    expect_report .efficiency.parallel null
}

test_samples_tell_of_it_where_the_loader_does_not() {
    need_sampling
    build_namespace_host '((struct r_debug *)dlsym(RTLD_DEFAULT, "_r_debug"))->r_version = 1;'
    succeeds "$PERFRT" run -q --profile 1kHz ./host 200000000
    expect_unseen 'samples show teams that started unseen'
}

# The runtime's answers are those of a machine with $1 devices.
run_gccs_target_region() {
    printf '%s\n' 'void GOMP_barrier(void) {}' "int omp_get_num_devices(void) { return $1; }" \
        'void GOMP_offload_register_ver(void) {}' 'void GOMP_target_ext(void) {}' >device.c
    printf '%s\n' 'void GOMP_offload_register_ver(void);' "int main(void) { $2" "#pragma omp target $3" '; }' >target.c
    compile -shared -fPIC device.c -o libdevice.so
    compile -fopenmp -c target.c
    compile target.o -L. -ldevice -Wl,-rpath,"$PWD" -o target
    succeeds preloaded ./target
}

test_a_note_tells_of_gccs_target_regions_only_on_a_device() {
    need_plain_build
    local has_code='GOMP_offload_register_ver();'
    run_gccs_target_region 1 "$has_code" ''
    expect_unseen 'target regions ran on a device'
    run_gccs_target_region 1 "$has_code" 'if(0)'
    expect_lacks "$("$PERFRT" report)" 'parallel regions are not'
    run_gccs_target_region 0 "$has_code" ''
    expect_lacks "$("$PERFRT" report)" 'parallel regions are not'
    run_gccs_target_region 1 '' ''
    expect_lacks "$("$PERFRT" report)" 'parallel regions are not'
}

# The launch returns its last argument: 0 if the region has run on a device.
test_a_note_tells_of_clangs_target_regions_only_on_a_device() {
    need_plain_build
    local launch=__tgt_target_teams_nowait_mapper
    printf '%s\n' 'void GOMP_barrier(void) {}' "int $launch($(printf 'long %s, ' {a..o}) long last) { return last; }" >device.c
    echo "int $launch(); int main(int n) { return $launch($(printf '%sL, ' {1..15}) n - 1L) != n - 1; }" >target.c
    compile -shared -fPIC device.c -o libdevice.so
    compile target.c -L. -ldevice -Wl,-rpath,"$PWD" -o target
    succeeds preloaded ./target
    expect_unseen 'target regions ran on a device'
    succeeds preloaded ./target on-the-host
    expect_lacks "$("$PERFRT" report)" 'parallel regions are not'
}

test_a_note_tells_of_target_tasks_on_llvms_helpers() {
    need_libomp
    need_command clang
    printf '%s\n' 'int main(void) {' '#pragma omp target nowait' ';' '#pragma omp taskwait' '}' >later.c
    clang -fopenmp later.c -o later
    succeeds preloaded ./later
    expect_unseen "LLVM's runtime runs 'target nowait' on threads of its own"
    succeeds preloaded LIBOMP_USE_HIDDEN_HELPER_TASK=0 ./later
    expect_lacks "$("$PERFRT" report)" 'parallel regions are not'
}

test_a_note_tells_that_libomp_has_no_tool() {
    need_libomp
    succeeds preloaded OMP_TOOL=disabled "$PROGRAMS/llvm/paths-clang" nested
    expect_unseen 'the OpenMP runtime has not taken perfrt as its tool'
    succeeds preloaded "$PROGRAMS/llvm/paths-clang" nested
    expect_lacks "$("$PERFRT" report)" 'parallel regions are not'
    succeeds preloaded KMP_TEAMS_THREAD_LIMIT=2 "$PROGRAMS/llvm/paths-clang" league
    expect_unseen "LLVM's runtime does not tell what the threads of a teams construct do"
    succeeds preloaded OMP_TOOL=disabled "$PROGRAMS/llvm/regions-gcc" nested
    expect_lacks "$("$PERFRT" report)" 'parallel regions are not'
}
