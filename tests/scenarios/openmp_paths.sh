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
