# What perfrt concludes from profiles: findings, and the functions of perfrt diff.

export WASTEFUL=$PROGRAMS/wasteful_omp OMP_NUM_THREADS=1

# sample NAME COMMAND...
sample() {
    need_sampling
    "$PERFRT" run -q --profile 999Hz -o "$1" "${@:2}" >/dev/null
}

findings() {
    "$PERFRT" report -f json "$1" | jq -r '.findings[] |
        select(.rule | test("allocator|locks|openmp-wait|blas|python")) | .rule + ": " + .text'
}

test_time_in_the_allocator() {
    sample out "$WASTEFUL" churn 300
    expect_matches "$(findings out)" '^allocator: [6-9][0-9]% of the CPU time .* called from churn$'
}

test_time_in_locks_and_its_remedy() {
    slow_test
    sample mutex "$WASTEFUL" mutex 400
    expect_matches "$(findings mutex)" '^locks: .*pthread_mutex_.* called from add_under_mutex$'
    sample critical "$WASTEFUL" critical 400
    expect_matches "$(findings critical)" '^locks: .*critical sections.* called from add_in_critical$'
    report_json critical >report.json
    expect_json '.parallel_regions[0].waits.critical' 0 report.json
    sample alone "$WASTEFUL" alone 200
    expect_equal "$(findings alone)" ""
}

test_threads_that_spin_through_a_serial_part() {
    slow_test
    need_cpus 2
    export OMP_NUM_THREADS=2
    OMP_WAIT_POLICY=active sample active "$WASTEFUL" alone 1 serial 900
    OMP_WAIT_POLICY=passive sample passive "$WASTEFUL" alone 1 serial 200
    expect_equal "$(findings passive)" ""
    # The spinning thread's CPU time depends on the machine's load.
    "$PERFRT" report -f json active >report.json
    [[ $(query '.processes[0].threads[1].user_time > 0.6' report.json) == true ]] ||
        skip "the idle thread got too little of a CPU"
    expect_matches "$(findings active)" '^openmp-wait: .* between them$'
}

test_python_without_a_perf_map() {
    slow_test
    need_command python3
    sample out python3 -c 'import time
while time.process_time() < 1.4:
    for i in range(100000): i * i'
    expect_matches "$(findings out)" '^python-names: '
}

test_the_reference_blas_is_told_from_a_tuned_one() {
    local reference=(/usr/lib/*/blas/libblas.so.3) tuned=(/usr/lib/*/openblas-*/libblas.so.3)
    [[ -f ${reference[0]} && -f ${tuned[0]} ]] || skip "needs Debian's libblas3 and OpenBLAS"
    mkdir a b
    cp "${reference[0]}" a
    cp "${tuned[0]}" b
    BLAS=$PWD/a/libblas.so.3 sample reference "$WASTEFUL" multiply 300
    expect_matches "$(findings reference)" '^reference-blas: .*dgemm in .* called from multiply$'
    BLAS=$PWD/b/libblas.so.3 LD_LIBRARY_PATH=${tuned[0]%/*} sample tuned "$WASTEFUL" multiply 300
    expect_equal "$(findings tuned)" ""
}

# build FILE OPTION...: a program that spends MILLISECONDS in first(), and then in second().
build() {
    cat >app.c <<'END'
#include <stdlib.h>
#include <time.h>
static volatile int sink;
#define SPEND(ms, step) \
    for (clock_t end = clock() + atoi(ms) * 1000; clock() < end;) \
        for (int i = 0; i < 100000; i++) sink += step
static __attribute__((HOW)) inline void first(const char *ms) { SPEND(ms, 1); }
static __attribute__((noinline)) void second(const char *ms) { SPEND(ms, 2); }
int main(int count, char **words) { first(words[1]); second(words[2]); return 0; }
END
    mkdir -p "$(dirname "$1")"
    compile -O1 -w app.c -o "$@"
}

changes() {
    "$PERFRT" diff -f json "$@" | jq -c '[.functions[] | select(.changed) | [.name, .sure_difference > 0]]'
}

test_diff_finds_the_function_that_changed() {
    slow_test
    build a/old -g -DHOW=noinline
    build b/new -g -DHOW=always_inline
    sample old a/old 200 50
    sample new b/new 200 450
    expect_equal "$(changes old new)" '[["second",true]]'
    expect_equal "$(changes new old)" '[["second",false]]'
    expect_status 0 "$PERFRT" diff old new
    expect_matches "$stdout" 'second +new +[~0-9.]+ ms +[0-9.]+ ms +\+[34][0-9][0-9] ms'
}

test_inlining_and_stripping_are_no_change() {
    slow_test
    build a/app -DHOW=noinline
    build b/app -DHOW=always_inline
    build c/app -DHOW=noinline -s
    build d/app -DHOW=always_inline -s
    local name
    for name in a b c d; do sample $name.out $name/app 250 50; done
    expect_equal "$(changes a.out b.out)$(changes a.out c.out)$(changes c.out d.out)" '[][][]'
    expect_contains "$("$PERFRT" diff -a c.out d.out)" '(unnamed code)'
    expect_contains "$("$PERFRT" diff -a c.out c.out 2>&1)" 'app+0x'
}

test_time_that_was_not_sampled_is_no_change() {
    slow_test
    build app -g -DHOW=noinline
    sample old sh -c './app 200 1; ./app 200 1'
    sample new sh -c './app 200 1; PERFRT_PROFILE=off ./app 200 1'
    expect_equal "$(changes old new)" '[]'
    sample unrecorded sh -c './app 200 1; env -u LD_PRELOAD ./app 200 1'
    expect_equal "$(changes unrecorded old)$(changes old unrecorded)" '[][]'
}

test_a_missing_or_damaged_profile_leaves_the_verdict() {
    sample old "$WASTEFUL" alone 150
    "$PERFRT" run -q --profile off -o new "$WASTEFUL" alone 10 >/dev/null
    expect_status 0 "$PERFRT" diff old new --fail-above 100000
    expect_contains "$stdout" "only one run has a profile; the new one was not sampled"
    truncate -s 100 old/*/*.profile
    expect_status 0 "$PERFRT" diff old new --fail-above 100000
    expect_contains "$stderr" "truncated or damaged"
}
