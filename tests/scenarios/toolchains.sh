# The bare preload in programs that were built in other ways than perfrt was.
# shellcheck disable=SC2154 # the harness sets $stdout

# expect_measured COMPILER [OPTION...]
expect_measured() {
    need_plain_build
    need_command "$1"
    need_cpus 2
    "$@" -pthread "$ROOT/tests/programs/family.c" -o family 2>/dev/null || skip "$* cannot link"
    ./family >/dev/null 2>&1 || skip "programs from $* do not run here"
    expect_status 0 preloaded PERFRT_PIN="${CPUS[0]},${CPUS[1]}" ./family
    expect_equal "$stdout" "child 0"
    expect_json '[.processes[] | [.threads[] | select(.counts["task-clock"] > 0) | .slot]]' \
        '[[0,1,1],[0,1]]'
}

test_musl() {
    expect_measured musl-gcc
}

test_address_sanitizer_of_gcc() {
    expect_measured gcc -fsanitize=address
}

test_address_sanitizer_of_clang() {
    expect_measured clang -fsanitize=address
}

test_address_sanitizer_does_not_see_the_search_for_a_static_openmp() {
    need_plain_build
    gcc -D_GNU_SOURCE -fsanitize=address -I"$ROOT" "$ROOT/tests/programs/own_affinity.c" -pthread -o checked ||
        skip "no AddressSanitizer"
    need_cpus 2
    ASAN_OPTIONS=detect_leaks=0 expect_status 0 "$PERFRT" run ./checked attribute "${CPUS[0]}"
}

test_no_position_independence_and_no_plt() {
    expect_measured gcc -fno-pie -no-pie -fno-plt
}
