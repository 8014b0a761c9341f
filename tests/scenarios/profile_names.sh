# The names and lines of sampled programs, and the profile in other tools' readers.

SOURCES=$ROOT/tests/programs/names

sample_app() {
    need_plain_build
    [[ $(uname -m) =~ x86_64|aarch64 ]] || skip "stacks are unwound on x86-64 and arm64 only"
    (($(</proc/sys/kernel/perf_event_paranoid) <= 2 || EUID == 0)) || skip "perf events are refused"
    "$PERFRT" run -q --profile 2kHz ./app
    "$PERFRT" report --format folded --output folded
}

build_c() { "$CC" -O1 "$@" "$SOURCES/first.c" "$SOURCES/twin.c" -o app; }

places_of() { query "[.functions[] | select(.name == \"$1\") | \"\(.file):\(.line)\"] | sort"; }

expect_lines() {
    expect_equal "$(places_of setup)" '["first.c:4","twin.c:4"]'
    expect_status 0 "$PERFRT" report --format folded
    expect_contains "$stdout" ';main;outer;inner '
    expect_contains "$stdout" ';main;run_twin;setup (twin.c) '
    expect_status 0 "$PERFRT" report
    expect_matches "$stdout" 'first\.c:11 .* inner'
}

expect_symbols_only() {
    expect_equal "$(places_of setup)" '["null:null","null:null"]'
    expect_status 0 "$PERFRT" report
    expect_matches "$(tr -s " \n" " " <stdout)" "No lines $1"
    expect_contains "$stdout" outer
    expect_lacks "$stdout" inner
}

test_lines_come_only_from_the_build_that_ran() {
    build_c -g -Wl,--build-id
    sample_app
    expect_lines
    mv app old
    expect_symbols_only '.*No such'
    build_c -g -Wl,--build-id -falign-functions=512
    expect_symbols_only '.*changed'
    # Its debug information in a file of its own.
    objcopy --only-keep-debug old app.debug
    objcopy --strip-all --add-gnu-debuglink=app.debug old app
    expect_lines
}

test_a_file_without_a_build_id_is_told_by_its_time() {
    build_c -g -Wl,--build-id=none
    sample_app
    expect_lines
    touch app
    expect_symbols_only '.*changed'
}

check_cxx() {
    need_command "$1"
    "$@" -O1 -g -fopenmp "$SOURCES/shapes.cpp" -o app || skip "$1 has no OpenMP"
    sample_app
    local name
    for name in 'dot<float>' 'dot<double>' 'norm(int)' 'norm(double)'; do
        expect_contains "$(<folded)" ";main;geometry::$name "
    done
    expect_matches "$(grep 'refine ' folded)" \
        '^\[omp geometry::sweep shapes.cpp:3.\];.*;geometry::sweep;geometry::\(anonymous namespace\)::Mesh::refine '
    expect_equal "$(places_of geometry::sweep)" '["shapes.cpp:31"]'
    expect_equal "$(query '[.functions[] | select(.name | test("Loop.*::run")) | select(.samples > 0)] | length')" 2
}
test_cxx_names() { check_cxx "$CXX"; }
test_cxx_names_from_clang() { check_cxx clang++; }

check_namesakes() {
    need_command "$1"
    "$@" -O2 -g "$SOURCES/namesakes.cpp" -o app
    sample_app
    local class qualifier
    for class in Open Hidden; do
        for qualifier in '&' 'const &' '&&'; do
            expect_contains "$(<folded)" "$class::get() $qualifier "
        done
    done
    expect_equal "$(query '[.functions[] | select(.name | test("^main::.*operator")) | .line] | sort')" '[63,64]'
    expect_equal "$(query '[.functions[] | select(.name | test("^launch<")) | .name] | unique | length')" 2
    COLUMNS=200 expect_status 0 "$PERFRT" report --all
    expect_matches "$stdout" 'operator\(\) \(namesakes.cpp:64\) .*%  in forall<'
    expect_matches "$(grep ' shared ' stdout)" 'mostly in often'
}
test_namesakes_have_rows_of_their_own() { check_namesakes "$CXX"; }
test_namesakes_from_clang() { check_namesakes clang++; }

test_the_c_library_has_symbols_only() {
    build_c -g
    sample_app
    expect_equal "$(query '[.functions[] | select(.object // "" | test("^libc[.-]")) | .file] | unique')" '[null]'
}

test_fortran_names() {
    need_fortran
    "$FC" -O1 -g -fopenmp "$SOURCES/heat.f90" -o app
    sample_app
    expect_matches "$(grep '^\[.*smooth ' folded)" '^\[omp relax heat.f90:7\];.*;heat;relax;.*;relax;smooth '
    expect_equal "$(grep '^[^[].*smooth ' folded || :)" "" "outside the construct"
    expect_equal "$(places_of relax)" '["heat.f90:5"]'
}

test_pprof_reads_the_export() {
    need_command go
    build_c -g
    sample_app
    "$PERFRT" report --format pprof --output app.pb.gz
    rm app
    expect_status 0 go tool pprof -top -unit=us -nodefraction=0 app.pb.gz
    local wanted found
    wanted=$(awk '/;outer;inner [0-9]+$/ { print $NF }' folded)
    found=$(awk '$NF == "inner" { print $1 + 0 }' stdout)
    expect_between "$found" $((wanted - 2)) $((wanted + 2))
    expect_contains "$stdout" 'setup (twin.c)'
    expect_status 0 go tool pprof -list inner app.pb.gz
    expect_matches "$stdout" '[0-9]ms +11: +SPIN'
}

# SPEEDSCOPE is the folder of its npm package. It takes a file's text from a script.
test_speedscope_reads_both_exports() {
    need_command chromium node
    [[ -f ${SPEEDSCOPE:-}/dist/release/index.html ]] || skip "SPEEDSCOPE names no copy of speedscope"
    build_c -g
    sample_app
    "$PERFRT" report --format pprof --output app.pb.gz
    local file
    cp -r "$SPEEDSCOPE"/dist/release/* .
    for file in folded app.pb.gz; do
        echo "speedscope.loadFileFromBase64('$file', '$(base64 -w 0 "$file")')" >load.js
        { echo "<script>location.hash = 'view=sandwich&localProfilePath=$PWD/load.js'</script>"; cat index.html; } >page.html
        node "$ROOT/tests/html/browser.mjs" page.html 'new Promise((done) => setInterval(() =>
            document.body.innerText.includes("inner") && done(document.body.innerText), 100))' >seen.json
        expect_contains "$(query '.results[0]' seen.json)" 'setup (twin.c)'
    done
}
