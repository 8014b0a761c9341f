# What a scenario can use. tests/scenarios/TOPIC.sh defines functions named test_*; tests/run gives
# each a new bash with `set -euo pipefail`, an empty current directory, no PERFRT_* or OMP_*
# variable, and a time limit. A test fails when a command or an expectation does.
#
# Paths. All but the last two are in a copy of the build that any user can read.
#   $PERFRT      bin/perfrt              $PROGRAMS  the built tests/programs
#   $RUNTIME     lib/libperfrt.so        $STAGE     the copy itself: bin/, lib/, include/
#   $ROOT        the source tree         $BUILD     the build directory
#   $CC, $CXX and $FC are the build's compilers, and $SANITIZE its sanitizers.
#
# Running
#   preloaded [VAR=value...] CMD...   runs CMD with the runtime in LD_PRELOAD
#   as_user CMD...                    as an ordinary user; CMD may be a function, such as preloaded
#   capture CMD...                    sets $status, $stdout and $stderr, and writes ./stdout, ./stderr
#   report_json [ARG...]              prints `perfrt report --format json ARG...`
#   query FILTER [FILE]               prints what jq's FILTER gives (compact; strings bare) for FILE,
#                                     or without one for the report of ./perfrt.out
#   compile ARG...                    $CC with the build's sanitizers
#   unseal RECORD                     clears its checksum, so that a test may edit it
#   wait_until CMD...                 polls until CMD succeeds, for at most 20 seconds
#
# Expecting. WHAT is an optional label for the failure message.
#   expect_json FILTER EXPECTED [FILE]     compares with `query FILTER [FILE]`
#   expect_equal ACTUAL EXPECTED [WHAT]
#   expect_contains TEXT PART [WHAT]       expect_lacks is its opposite
#   expect_matches TEXT REGEX [WHAT]
#   expect_between VALUE LOW HIGH [WHAT]   inclusive; decimals work, and null fails
#   expect_status STATUS CMD...            `capture CMD...`, then compares the status
#   fail MESSAGE
#
# Conditions
#   skip REASON
#   need_command NAME...
#   need_cpus N          sets the array CPUS to the first N CPUs that the test may use
#   need_fortran
#   need_plain_build     skips under a sanitizer
#   need_sampling        skips where call stacks cannot be sampled
#   run_alone            as a line of a test's own body: no other test runs meanwhile
#   slow_test            likewise: `make test` leaves it to `make test-slow`
#   time_limit SECONDS   likewise: replaces the limit of 60 seconds

# shellcheck disable=SC2034 # the scenarios use these
PERFRT=$STAGE/bin/perfrt
PROGRAMS=$STAGE/tests/programs
RUNTIME=$STAGE/lib/libperfrt.so

preloaded() {
    env LD_PRELOAD="$RUNTIME${SANITIZER_LIBRARY:+:$SANITIZER_LIBRARY}" "$@"
}

as_user() {
    if ((EUID != 0)); then
        "$@"
        return
    fi
    need_command setpriv
    chmod a+rwx .
    if declare -F "$1" >/dev/null; then
        set -- bash -c "$(declare -p PERFRT PROGRAMS RUNTIME; declare -f); set -euo pipefail; \"\$@\"" bash "$@"
    fi
    setpriv --reuid=65534 --regid=65534 --clear-groups -- "$@"
}

capture() {
    status=0
    "$@" >stdout 2>stderr || status=$?
    stdout=$(tr -d '\0' <stdout)
    stderr=$(tr -d '\0' <stderr)
}

# shellcheck disable=SC2120 # the scenarios pass arguments
report_json() {
    "$PERFRT" report --format json "$@"
}

query() {
    if (($# > 1)); then jq -cr "$1" "$2"; else report_json | jq -cr "$1"; fi
}

compile() {
    # shellcheck disable=SC2086 # CC may hold options
    $CC ${SANITIZE:+"-fsanitize=$SANITIZE"} "$@"
}

unseal() {
    dd if=/dev/zero of="$1" bs=1 seek=144 count=8 conv=notrunc status=none
}

wait_until() {
    local deadline=$((SECONDS + 20))
    until "$@"; do
        ((SECONDS < deadline)) || fail "still false after 20 seconds: $*"
        sleep 0.01
    done
}

# The first verdict counts. It goes into a file, so that it holds even when given in a subshell,
# and the message goes to the test's log, whatever has been redirected.
verdict() {
    [[ -s $VERDICT ]] || echo "$*" >"$VERDICT"
}

fail() {
    local frame
    verdict fail
    {
        for ((frame = 1; frame < ${#BASH_SOURCE[@]}; frame++)); do
            [[ ${BASH_SOURCE[frame]} == */scenarios/* ]] || continue
            echo "at ${BASH_SOURCE[frame]#"$ROOT"/}:${BASH_LINENO[frame - 1]}"
        done
        printf '%s\n' "$@"
    } >>"$TEST_LOG"
    exit 1
}

expect_equal() {
    [[ $1 == "$2" ]] || fail "${3:-values differ}" "  expected: $2" "  actual:   $1"
}

expect_json() {
    local actual
    actual=$(query "$1" "${@:3}") || fail "no JSON to give to: $1"
    expect_equal "$actual" "$2" "$1"
}

expect_contains() {
    [[ $1 == *"$2"* ]] || fail "${3:-text} lacks: $2" "$1"
}

expect_lacks() {
    [[ $1 != *"$2"* ]] || fail "${3:-text} contains: $2" "$1"
}

expect_matches() {
    [[ $1 =~ $2 ]] || fail "${3:-text} does not match: $2" "$1"
}

expect_between() {
    if [[ ! $1 =~ ^-?[0-9.]+([eE][-+]?[0-9]+)?$ ]] ||
        ! awk -v value="$1" -v low="$2" -v high="$3" 'BEGIN { exit !(low <= value && value <= high) }'; then
        fail "${4:-value} is $1, not between $2 and $3"
    fi
}

expect_status() {
    capture "${@:2}"
    ((status == $1)) || fail "status $status, not $1, from: ${*:2}" "stdout: $stdout" "stderr: $stderr"
}

skip() {
    verdict "skip $*"
    exit 0
}

need_command() {
    local name
    for name; do
        command -v "$name" >/dev/null || skip "$name is not installed"
    done
}

need_cpus() {
    local range cpu
    CPUS=()
    for range in $(sed -n 's/^Cpus_allowed_list://p' /proc/self/status | tr , ' '); do
        for ((cpu = ${range%-*}; cpu <= ${range#*-} && ${#CPUS[@]} < $1; cpu++)); do
            CPUS+=("$cpu")
        done
    done
    ((${#CPUS[@]} == $1)) || skip "needs $1 CPUs"
}

need_fortran() {
    [[ -n $FC && -f $STAGE/lib/libperfrt-fortran.a ]] || skip "built without a Fortran compiler"
}

need_plain_build() {
    [[ -z $SANITIZE ]] || skip "not meaningful under a sanitizer"
}

need_sampling() {
    need_plain_build
    [[ $(uname -m) =~ x86_64|aarch64 ]] || skip "stacks are unwound on x86-64 and arm64 only"
    (($(</proc/sys/kernel/perf_event_paranoid) <= 2 || EUID == 0)) || skip "perf events are refused"
}

# tests/run finds these three in a test's text before it starts the test.
run_alone() { :; }
slow_test() { :; }
time_limit() { :; }

# run_test FILE FUNCTION: how tests/run enters a test.
run_test() {
    set -Eeuo pipefail
    trap '((BASH_SUBSHELL)) || fail "status $? from: $BASH_COMMAND"' ERR
    # shellcheck source=/dev/null
    source "$1"
    "$2"
    verdict pass
}
