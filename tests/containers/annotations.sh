# shellcheck shell=bash disable=SC2154 # the harness sets $stdout
# Kokkos's and NVTX's annotations, with the real libraries. KOKKOS_ROOT may name a shared Kokkos 4
# to test in place of Debian's.

SOURCES=$ROOT/tests/containers/annotated
REGIONS='[.processes[].threads[].regions[]]'

# build_kokkos ARG...
build_kokkos() {
    need_plain_build
    local flags=(-I/usr/include/trilinos -ltrilinos_kokkoscore)
    if [[ -n ${KOKKOS_ROOT:-} ]]; then
        flags=(-I"$KOKKOS_ROOT/include" -L"$KOKKOS_ROOT/lib" "-Wl,-rpath,$KOKKOS_ROOT/lib" -lkokkoscore)
    elif [[ ! -f /usr/include/trilinos/Kokkos_Core.hpp ]]; then
        skip "Kokkos is not installed"
    fi
    export OMP_PROC_BIND=false OMP_NUM_THREADS=2
    $CXX -std=c++17 -w -fopenmp "$SOURCES/kokkos.cpp" "$@" "${flags[@]}" -ldl
}

# measure KIND CMD...: into a new report.json
measure() {
    rm -rf perfrt.out
    expect_status 0 preloaded PERFRT_REGIONS="$1" "${@:2}"
    stderr=$(sed "/results go to/d" stderr)
    report_json >report.json
}

expect_region() {
    expect_json "$REGIONS | map(select(.path | join(\"/\") == \"$1\") | \"\(.kind) \(.calls)\") | join(\",\")" "$2" report.json
}

expect_time() {
    expect_between "$(query "${REGIONS}[] | select(.name == \"$1\") | .time" report.json)" 0.05 "$2"
}

expect_kokkos_regions() {
    local name
    for name in step step/fill step/sum step/scan; do
        expect_region "$name" "kokkos 3"
    done
    expect_region section "kokkos-section 3"
    expect_region app::Unlabelled "kokkos 1"
    expect_region Kokkos::deep_copy "kokkos 1"
    expect_region "on a device" "kokkos-launch 1"
    expect_json "$REGIONS | map(select(.host_time_only or .open).name)" '["on a device"]' report.json
    expect_time sleep "$(<slept)"
}

# expect_left_to_tool [VAR=value] CMD...
expect_left_to_tool() {
    local bare
    bare=$(env "$@")
    measure kokkos "$@"
    expect_equal "$stdout" "$bare"
    expect_equal "$(grep -c "Kokkos's regions are not measured" stderr)" 1
    expect_region step ""
}

expect_mishaps_are_mended() {
    measure kokkos ./app mishaps
    expect_equal "$stderr" ""
    expect_region outer/throws "kokkos 2"
    expect_region outer/Kokkos::deep_copy "kokkos 2"
    expect_region outer/between "kokkos 2"
    expect_region "outer/popped in a pause" "kokkos 1"
    expect_region outer/last "kokkos 1"
    expect_region after "kokkos 1"
    expect_json "$REGIONS"' | map(select(.open or (.name | test("^p[au]"))))' '[]' report.json
    measure kokkos ./app unseen
    expect_contains "$stderr" "'never ends' never ended"
    expect_region after "kokkos 1"
    expect_contains "$stderr" "is measured only up to that"
    expect_json '.processes[0].dropped_calls' 2 report.json
}

test_kokkos() {
    time_limit 180
    build_kokkos -DCOUNTS_FENCES -o app
    expect_status 0 ./app
    local bare="$stdout|$stderr" option=--kokkos-tools-library
    measure kokkos ./app
    expect_equal "$stdout|$stderr" "$bare" "output and fences"
    expect_kokkos_regions
    expect_contains "$("$PERFRT" report)" "(launch) Asynchronous: the time is the host's"
    expect_mishaps_are_mended
    measure omp ./app
    expect_region step ""

    echo 'int puts(const char *); void kokkosp_begin_parallel_scan(void) { puts("tool"); }' |
        compile -shared -fPIC -x c - -o tool.so
    [[ -z ${KOKKOS_ROOT:-} ]] || option=--kokkos-tools-libs
    expect_left_to_tool KOKKOS_PROFILE_LIBRARY="$PWD/tool.so" ./app
    expect_contains "$stdout" tool
    expect_lacks "$bare" "${stdout##*$'\n'}" "a tool that fences is noticed"
    [[ -z ${KOKKOS_ROOT:-} ]] || expect_left_to_tool KOKKOS_TOOLS_LIBS="$PWD/tool.so" ./app
    expect_left_to_tool ./app "$option=$PWD/tool.so"
    expect_left_to_tool ./app before
    measure kokkos ./app after
    expect_equal "${stdout##*,}" "$(./app after | sed 's/.*,//')"
    expect_contains "$stderr" "Kokkos's regions are not measured"
    expect_region step ""
}

test_kokkos_from_python() {
    time_limit 180
    need_command python3
    build_kokkos -shared -fPIC -o app.so
    measure kokkos python3 -c 'import ctypes; ctypes.CDLL("./app.so").run(0, None)'
    expect_kokkos_regions
}

test_kokkos_linked_statically() {
    time_limit 180
    [[ -f ${KOKKOS_ROOT:-}/lib/libkokkoscore.a ]] || skip "KOKKOS_ROOT has no static Kokkos"
    build_kokkos "$KOKKOS_ROOT/lib/libkokkoscore.a" -Wl,--gc-sections,--as-needed -o app
    expect_lacks "$(ldd app)" kokkoscore
    measure kokkos ./app
    expect_kokkos_regions
    expect_left_to_tool ./app before
    strip app
    expect_left_to_tool ./app
}

# build_nvtx LANGUAGE
build_nvtx() {
    need_plain_build
    local headers=("$CONDA_TOOLS"-nvtx/targets/*/include)
    [[ -d ${headers[0]}/nvtx3 ]] || skip "NVTX is not installed; it comes through micromamba"
    compile -I"${headers[0]}" -x "$1" -DLIBRARY -shared -fPIC "$SOURCES/nvtx.cpp" -o library.so
    compile -I"${headers[0]}" -x "$1" "$SOURCES/nvtx.cpp" -x none "${@:2}" ./library.so -pthread -ldl -o app
}

test_nvtx_forms() {
    local language name
    for language in c c++; do
        build_nvtx "$language"
        measure nvtx ./app forms
        expect_equal "$stderr" ""
        for name in outer outer/wé€😀 outer/same "outer/[one] same/[one] library" "outer/[one] same/[two] same"; do
            expect_region "$name" "nvtx 1"
        done
        for name in "[two] same" "handed over" overlaps; do
            expect_region "$name" "nvtx-range 1"
        done
        expect_time "handed over" "$stdout"
    done
    expect_json "$REGIONS | map(.host_time_only) | unique" '[true]' report.json
    expect_json "$REGIONS"' | map(select(.kind == "nvtx-range").counts[]) | unique' '[null]' report.json
    expect_contains "$("$PERFRT" report)" "NVTX ranges have the host's times"
}

test_nvtx_mistakes_and_limits() {
    build_nvtx c
    measure nvtx ./app mistakes
    expect_contains "$stderr" "is popped that its thread has not pushed"
    expect_contains "$stderr" "'never ended' was started and never ended"
    expect_region "(unnamed)/(unnamed)/(unnamed)" "nvtx 1"
    expect_region forks "nvtx 1"
    expect_region child "nvtx 1"
    expect_region "ended twice" "nvtx-range 1"
    expect_region abandoned "nvtx 0"
    expect_json "$REGIONS"' | map(select(.name | startswith("xxx")).calls)' '[1,1]' report.json
    measure nvtx ./app limits
    expect_region whole "nvtx 1"
    expect_contains "$stderr" "too many call paths"
}

test_nvtx_keeps_the_users_tool() {
    echo 'int puts(const char *); int InitializeInjectionNvtx2(void *get) { return puts("tool"); }
          void *InitializeInjectionNvtx2_fnptr = InitializeInjectionNvtx2;' >tool.c
    compile -shared -fPIC tool.c -o tool.so
    build_nvtx c
    measure nvtx NVTX_INJECTION64_PATH="$PWD/tool.so" ./app
    expect_contains "$stdout" tool
    expect_contains "$stderr" "NVTX's ranges are not measured"
    build_nvtx c tool.c
    measure nvtx ./app
    expect_contains "$stdout" tool
    expect_contains "$stderr" "NVTX's ranges are not measured"
}

test_nvtx_from_python() {
    need_plain_build
    [[ -x $CONDA_TOOLS-nvtx/bin/python ]] || skip "NVTX is not installed; it comes through micromamba"
    expect_status 0 "$PERFRT" run --regions nvtx "$CONDA_TOOLS-nvtx/bin/python" -c 'import nvtx
for _ in range(3):
    with nvtx.annotate("step", domain="app"):
        nvtx.end_range(nvtx.start_range("load"))'
    report_json >report.json
    expect_region "[app] step" "nvtx 3"
    expect_json "$REGIONS"' | map(select(.name | endswith("load")).calls)' '[3]' report.json
}

test_nvtx_across_await_and_yield() {
    need_plain_build
    [[ -x $CONDA_TOOLS-nvtx/bin/python ]] || skip "NVTX is not installed; it comes through micromamba"
    cat >tasks.py <<'PYTHON'
import asyncio, contextlib, sys, time, nvtx

@contextlib.contextmanager
def lent(name):
    nvtx.push_range(name)
    yield
    nvtx.pop_range()

async def task(block, name, steps):
    with block(name):
        for _ in range(steps):
            await asyncio.sleep(0)
        with nvtx.annotate("inner"):
            pass

def generator():
    with nvtx.annotate("generator"):
        yield

async def main():
    await task(lent, "alone", 1)
    if sys.argv[1:]:
        await asyncio.gather(task(nvtx.annotate, "short", 1), task(lent, "long", 4))
        steps = generator()
        with nvtx.annotate("consumer"):
            next(steps)
        next(steps, None)

with lent("whole"):
    asyncio.run(main())
    time.sleep(0.05)
with nvtx.annotate("after"):
    pass
PYTHON
    local counted="$REGIONS"' | map(select(.calls > 0) | "\(.path | join("/")) \(.calls)" | gsub("\\[NVTX. "; "")) | sort | join(",")'
    measure nvtx "$CONDA_TOOLS-nvtx/bin/python" tasks.py
    expect_equal "$stderr" ""
    expect_json "$counted" "after 1,whole 1,whole/alone 1,whole/alone/inner 1" report.json
    measure nvtx "$CONDA_TOOLS-nvtx/bin/python" tasks.py together
    expect_contains "$stderr" "short' was suspended"
    expect_json "$counted" "after 1,whole 1,whole/alone 1,whole/alone/inner 1,whole/consumer 1,whole/inner 2" report.json
    expect_json '.processes[0] | [.dropped_calls, .unmatched_ends]' '[3,0]' report.json
    expect_between "$(query "${REGIONS}[] | select(.name | endswith(\"whole\")) | .time" report.json)" 0.05 60
}

test_children_inherit_no_variable() {
    expect_status 0 "$PERFRT" run --regions kokkos,nvtx bash -c env
    expect_equal "$(grep -c '^KOKKOS_[TP]\|^NVTX_' stdout)" 0
}
