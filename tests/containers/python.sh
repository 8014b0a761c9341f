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
