# The Python package. tests/containers/python.sh has pip, and other versions of Python.

need_python() {
    need_plain_build
    need_command pkg-config /usr/bin/python3
    PYTHONPATH=$(PKG_CONFIG_PATH=$STAGE/lib/pkgconfig pkg-config --variable=pythondir perfrt)
    export PYTHONPATH
}

cases() {
    need_python
    /usr/bin/python3 "$ROOT/tests/python/cases.py" "$@"
}

test_blocks_names_and_threads() {
    cases blocks names threads
}

test_multiprocessing_workers_keep_their_calls() {
    cases workers
}

test_workers_join_a_program_that_marks_nothing_itself() {
    need_python
    cat >pool.py <<'PYTHON'
import multiprocessing, subprocess, sys

def work(_):
    import perfrt
    with perfrt.region("work"):
        pass

if __name__ == "__main__":
    subprocess.run([sys.executable, "-c", "import pool; pool.work(0)"], check=True)
    for method in "fork", "spawn":
        with multiprocessing.get_context(method).Pool(2) as pool:
            pool.map(work, range(4))
        import perfrt
PYTHON
    /usr/bin/python3 pool.py
    expect_json '[.processes[].threads[].regions[].calls] | add' 8
    expect_lacks "$("$PERFRT" report)" Failed
    expect_equal "$(report_json --list | jq '.runs | length')" 2 "runs, with the subprocess's"
}

test_a_decorator_changes_no_behaviour() {
    cases transparency
}

test_a_recursion_ends_before_the_stack_does() {
    cases full_stack
}

test_no_exception_leaves_a_decorated_call_open() {
    cases exception_at_every_instruction
}

test_a_decorated_generator_cleans_up_however_it_ends() {
    cases interrupted_wrappers streams_keep_nothing_alive
}

test_suspended_time_is_not_counted() {
    cases generators coroutines context_managers interrupted_blocks
}

test_the_example_under_the_preload_has_one_record() {
    need_python
    "$PERFRT" run /usr/bin/python3 "$ROOT/docs/examples/heat.py"
    expect_json '[.processes[] | [.threads[].regions[] | [.path, .calls]]]' \
        '[[[["setup"],1],[["solve"],201],[["measure"],200]]]'
}

test_load_gives_runs_and_tells_what_is_missing() {
    need_python
    "$PERFRT" run --name first --tag size==1 /usr/bin/python3 -c 'import perfrt; perfrt.begin("a"); perfrt.end("a")'
    expect_status 137 /usr/bin/python3 -c \
        'import os, perfrt; perfrt.begin("b"); os.kill(os.getpid(), 9)'
    /usr/bin/python3 - <<'PYTHON'
import perfrt

assert [row["name"] for row in perfrt.load()["regions"]] == ["b"]
assert [row["tags.size"] for row in perfrt.load("perfrt.out", "first")["runs"]] == ["=1"]
first, killed = perfrt.load(run=["fir*", perfrt.load()["runs"][0]["id"]])["regions"]
assert len(perfrt.load(run="all")["runs"]) == 2
assert first.keys() == killed.keys()
assert (first["run"], first["path"], first["calls"]) == ("first", ("a",), 1) and first["time"] > 0
assert killed["time"] is None and killed["unavailable.time.at_least"] >= 0, killed
PYTHON
    expect_status 1 /usr/bin/python3 -c 'import perfrt; perfrt.load("nowhere")'
    expect_matches "$stderr" 'ReportError: .*nowhere'
    expect_status 1 /usr/bin/python3 -c 'import perfrt; perfrt.load(run=["first", "absent"])'
    expect_matches "$stderr" 'ReportError: .*absent'
}

test_c_markers_share_the_record_whichever_is_loaded_first() {
    need_python
    local order library="import ctypes; c = ctypes.CDLL('$STAGE/lib/libperfrt-markers.so')"
    for order in "$library; import perfrt" "import perfrt; $library"; do
        /usr/bin/python3 -c "$order
with perfrt.region('python'): c.perfrt_begin(b'c'); c.perfrt_end(b'c')"
        expect_json '[.processes[] | [.threads[].regions[].path]]' '[[["python"],["python","c"]]]'
    done
}
