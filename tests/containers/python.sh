# The Python package through pip, and one build of it on other versions of Python.
# shellcheck disable=SC2154 # the harness sets variables

cases_with() {
    need_plain_build
    local python=$CONDA_TOOLS-python-$1/bin/python3
    [[ -x $python ]] || skip "conda-forge's $1 Python is not installed"
    PYTHONPATH=$STAGE/lib/python3/dist-packages "$python" "$ROOT/tests/python/cases.py"
}

test_the_oldest_python() { cases_with oldest; }
test_the_newest_python() { cases_with newest; }
test_a_free_threaded_python() { cases_with free; }

test_a_program_may_end_its_python_and_start_another() {
    need_plain_build
    local home=$CONDA_TOOLS-python-newest
    [[ -x $home/bin/python3 ]] || skip "conda-forge's newest Python is not installed"
    cat >embedder.c <<'C'
void Py_Initialize(void), Py_Finalize(void);
int PyRun_SimpleString(const char *text);

int main(int argc, char **argv)
{
    int failed = 0;
    for (int turn = 0; turn < 3; turn++) {
        Py_Initialize();
        failed |= PyRun_SimpleString(argv[1]);
        Py_Finalize();
    }
    return failed != 0;
}
C
    compile embedder.c "$home"/lib/libpython3.*.so -Wl,-rpath,"$home/lib" -o embedder
    PYTHONHOME=$home PYTHONMALLOC=debug PYTHONPATH=$STAGE/lib/python3/dist-packages ./embedder "
import perfrt
for _ in range(100):
    exec('def steps():\n with perfrt.region(\"a\"): yield\nlist(steps())')"
    expect_json '[.processes[].threads[].regions[].calls]' '[300]'
}

test_pip_installs_from_a_checkout_and_a_git_url() {
    time_limit 300
    need_plain_build
    need_command git
    /usr/bin/python3 -m pip --version || skip "pip is not installed"
    local sources from calls='[.processes[] | [.threads[].regions[].calls]]'
    sources=$(dirname "$(realpath "$ROOT/Makefile")")
    [[ -e $sources/.git ]] || skip "the sources are no git clone"
    git clone -q "$sources" source
    export PYTHONPATH=$PWD/site
    for from in ./source "git+file://$PWD/source"; do
        rm -rf site perfrt.out
        CFLAGS=-O0 PKG_CONFIG=false /usr/bin/python3 -m pip install -q --no-index --target site "$from"
        expect_equal "$(git -C source status --porcelain)" "" "changes in the checkout"
        /usr/bin/python3 source/docs/examples/heat.py
        expect_json "$calls" '[[1,201,200]]'
        "$PERFRT" run /usr/bin/python3 source/docs/examples/heat.py
        expect_json "$calls" '[[1,201,200]]'
    done
    PATH=$STAGE/bin /usr/bin/python3 -c 'import perfrt; assert len(perfrt.load()["regions"]) == 3'
    expect_status 1 env PATH=/nowhere /usr/bin/python3 -c 'import perfrt; perfrt.load()'
    expect_contains "$stderr" "make install"
}
