# Programs written for LIKWID's markers: built against perfrt's copy of the interface, or linked to
# the real library and run under the preload.

SOURCES=$ROOT/tests/programs/foreign_markers
REGIONS='[.processes[0].threads[] | [.regions[] | [(.path | join("/")), .calls]]]'
ONE_THREAD='[["outer",1],["outer/inner",3]]'

likwid_flags() {
    need_command pkg-config
    read -ra flags < <(PKG_CONFIG_PATH=$STAGE/lib/pkgconfig pkg-config --cflags --libs perfrt-likwid)
}

build_app() {
    likwid_flags
    compile -DLIKWID_PERFMON -pthread "$SOURCES/likwid.c" "${flags[@]}" "$@" -o app
}

need_real_likwid() {
    [[ $($CC -print-file-name=liblikwid.so) == /* ]] || skip "LIKWID is not installed"
}

build_app_with_real_library() {
    need_real_likwid
    compile -DLIKWID_PERFMON -pthread -I"$STAGE/include/perfrt/likwid" "$SOURCES/likwid.c" -llikwid -o app
    expect_contains "$(readelf --dynamic app)" "[liblikwid.so."
}

test_markers_become_regions_with_and_without_the_preload() {
    build_app -Wall -Wextra -Werror
    local how
    for how in env preloaded; do
        rm -rf perfrt.out
        expect_status 0 "$how" ./app
        expect_json '.processes | length' 1
        expect_json "$REGIONS" "[$ONE_THREAD,$ONE_THREAD]"
    done
}

test_a_program_linked_to_the_real_library_is_measured_unchanged() {
    build_app_with_real_library
    expect_status 0 "$PERFRT" run -q ./app
    expect_equal "$stdout$stderr" "done"
    expect_json "$REGIONS" "[$ONE_THREAD,$ONE_THREAD]"
}

test_when_disabled_the_real_library_gets_the_calls() {
    build_app_with_real_library
    expect_status 0 ./app
    local plain=$stdout$stderr
    expect_matches "$plain" '[Mm]arker' "the real library's notice"
    expect_status 0 preloaded PERFRT_DISABLE=1 ./app
    expect_equal "$stdout$stderr" "$plain"
    [[ ! -e perfrt.out ]]
}

test_when_disabled_our_library_is_inactive() {
    build_app
    local how
    for how in env preloaded; do
        expect_status 0 "$how" PERFRT_DISABLE=1 ./app get
        expect_equal "$(sort -u stdout)$stderr" "0 nan"
    done
    [[ ! -e perfrt.out ]]
}

test_the_macros_are_empty_without_likwid_perfmon() {
    compile -Wall -Wextra -Werror -pthread -I"$STAGE/include/perfrt/likwid" "$SOURCES/likwid.c" -o app
    expect_lacks "$(nm --undefined-only app)" likwid_
    $CC -std=c89 -pedantic -Werror -DLIKWID_PERFMON -fsyntax-only "$STAGE/include/perfrt/likwid/likwid.h"
}

test_a_makefile_that_says_llikwid_needs_only_other_folders() {
    local folder=$STAGE/lib/perfrt/likwid
    compile -DLIKWID_PERFMON -pthread -I"$STAGE/include/perfrt/likwid" "$SOURCES/likwid.c" \
        -L"$folder" -llikwid -o app
    for folder in "$folder" "$STAGE/lib"; do
        rm -rf perfrt.out
        expect_status 0 env LD_LIBRARY_PATH="$folder" ./app
        expect_json "$REGIONS" "[$ONE_THREAD,$ONE_THREAD]"
    done
    expect_equal "$(find "$STAGE"/{lib,include} -maxdepth 1 -name 'likwid*' -o -name 'liblikwid*')" ""
}

test_a_static_copy_of_the_markers_shares_the_record() {
    build_app -Wl,--undefined=perfrt_begin "$STAGE/lib/libperfrt-markers.a" -ldl
    expect_status 0 ./app
    expect_json "$REGIONS" "[$ONE_THREAD,$ONE_THREAD]"
}

test_return_codes() {
    build_app
    expect_status 0 ./app codes
    expect_equal "$(paste -sd, stdout)" \
        "register 0,early stop -14,start 0,early reset -14,stop 0,reset 0,null -22"
    expect_status 0 ./app uninitialised
    expect_equal "$(awk '{ print $NF }' stdout | sort -u)" -14
    expect_equal "$(grep -c 'before LIKWID_MARKER_INIT' stderr)" 1
}

test_starting_a_running_region_restarts_it() {
    need_plain_build
    build_app
    local name
    for name in "" again; do
        rm -rf perfrt.out
        expect_status 0 env PERFRT_EVENTS=page-faults ./app restart ${name:+"$name"}
        expect_equal "$(grep -c "region 'again' was started while it was running" stderr)" 1
        report_json >report
        query '[.processes[0].threads[0].regions[] | select(.name == "again")]' report >again
        expect_json '[(map(.calls) | add), any(.open)]' '[3,false]' again
        expect_between "$(query 'map(.counts["page-faults"]) | add' again)" 30 60
    done
}

test_get_follows_the_current_group_and_has_nan_for_the_unmeasured() {
    need_plain_build
    build_app
    printf 'EVENTSET\nA task-clock\nB no-such-event\nC page-faults\n' >FIRST.txt
    printf 'EVENTSET\nA minor-faults\nB task-clock\n' >SECOND.txt
    expect_status 0 env PERFRT_GROUP=./FIRST.txt,./SECOND.txt PERFRT_EVENTS=major-faults,page-faults ./app get
    local lines call='^1 [0-9.]+' faults='1[0-2][0-9]' clock='[1-9][0-9]{3,}'
    mapfile -t lines <stdout
    expect_between "$(cut -d' ' -f2 <<<"${lines[0]}")" 0.019 60 seconds
    expect_matches "${lines[0]}" "$call $clock nan $faults\$"
    expect_matches "${lines[1]}" "$call $faults $clock\$"
    expect_matches "${lines[2]}" "$call [0-9] $faults\$"
    expect_matches "${lines[3]}" "$call $clock nan $faults\$" "the first group again"
    expect_matches "${lines[4]}" "$call $faults\$" "room for one"
    expect_equal "${lines[5]}" "0 nan nan nan" "an unknown region"
    expect_equal "${lines[6]}" "0 0.000000 0 0" "after a reset"
}

test_write_file_saves_the_results_so_far() {
    build_app
    expect_status 0 ./app write "so far.txt"
    expect_equal "$stdout" 0
    report_json "so far.txt" >early
    expect_json "$REGIONS" "[$ONE_THREAD]" early
    expect_json "$REGIONS" '[[["outer",2],["outer/inner",6]]]'
    expect_status 0 ./app write missing/file
    expect_equal "$stdout" -2
    expect_contains "$stderr" "missing/file"
    PERFRT_OUT=/dev/null/out expect_status 0 ./app write only
    expect_equal "$stdout" 0 "without a result directory"
    report_json only >early
    expect_json "$REGIONS" "[$ONE_THREAD]" early
}

test_pinning_calls_are_the_applications_choice() {
    need_cpus 2
    build_app
    local a=${CPUS[0]} b=${CPUS[1]}
    expect_status 0 preloaded PERFRT_PIN="$a,$b" ./app pin "$b" "$a"
    expect_equal "$(paste -sd, stdout)" "absent 0 0,thread 1 $a,main 1 $b"
    expect_json '[.processes[0].threads[] | [.placement, .cpus]]' \
        "[[\"application\",[$b]],[\"application\",[$a]]]"
}

# expect_fortran_regions RUNNER LINK_FLAG...
expect_fortran_regions() {
    need_fortran
    $FC ${SANITIZE:+"-fsanitize=$SANITIZE"} "$SOURCES/likwid_user.f90" "${@:2}" -o app
    expect_status 0 "$1" PERFRT_EVENTS=task-clock,page-faults ./app
    expect_equal "$stdout" "3 2 T"
    expect_json "$REGIONS" "[$ONE_THREAD]"
}

test_use_likwid() {
    likwid_flags
    expect_fortran_regions env "${flags[@]}"
}

test_fortran_linked_to_the_real_library() {
    need_real_likwid
    expect_fortran_regions preloaded -I"$STAGE/include/perfrt/likwid" -llikwid
}

test_markers_found_through_a_handle_of_the_real_library() {
    need_real_likwid
    local linked call=(./app "$($CC -print-file-name=liblikwid.so)" likwid_marker{Init,StartRegion,StopRegion})
    for linked in -lc -llikwid; do
        rm -rf perfrt.out
        compile "$SOURCES/by_handle.c" -ldl -Wl,--no-as-needed "$linked" -o app
        expect_status 0 preloaded "${call[@]}"
        expect_equal "$(paste -sd, stdout)" "0 0,0 0"
        expect_json "$REGIONS" '[[["work",2]]]'
    done
    expect_status 0 "${call[@]}"
    local plain=$stdout$stderr
    expect_status 0 preloaded PERFRT_DISABLE=1 "${call[@]}"
    expect_equal "$stdout$stderr" "$plain"
}

test_the_gpu_macros_are_empty() {
    local kind sixth flags=(-std=c89 -pedantic -Werror -I"$STAGE/include/perfrt/likwid" -DLIKWID_PERFMON)
    for sixth in "" ,f; do
        {
            echo '#include <likwid-marker.h>'
            echo 'int main(void) {'
            for kind in NVMON_MARKER ROCMON_MARKER LIKWID_NVMARKER; do
                printf '%s;\n' "$kind"_{INIT,THREADINIT,SWITCH,CLOSE} "$kind"_{REGISTER,START,STOP,RESET}'(a)' \
                    "${kind}_GET(a,b,c,d,e$sixth)"
            done
            echo 'NVMON_MARKER_WRITE_FILE(a); ROCMON_MARKER_WRITE_FILE(a); return EFAULT; }'
        } >gpu.c
        expect_status 0 compile "${flags[@]}" ${sixth:+-DLIKWID_NVMON -DLIKWID_ROCMON} gpu.c -o app
        expect_status 14 ./app
    done
}

# As on arm64, where symbols and code share a page.
test_a_redirected_library_can_still_run_its_other_functions() {
    echo 'int likwid_markerStartRegion(void) { return 7; } int likwid_markerStopRegion(void) { return 7; }
        void likwid_markerInit(void) {} int other(void) { return 1; }' >small.c
    compile -shared -fPIC -Wl,-z,noseparate-code small.c -o liblikwid-0123.so
    compile "$SOURCES/by_handle.c" -ldl -o app
    expect_status 0 preloaded ./app ./liblikwid-0123.so likwid_marker{Init,StartRegion,StopRegion} other
    expect_equal "$(paste -sd, stdout)" "0 0,check 1,0 0"
    expect_json "$REGIONS" '[[["work",2]]]'
}

test_a_probe_finds_no_tool_that_is_absent() {
    compile "$SOURCES/probe.c" -ldl -o app
    expect_status 0 preloaded ./app
    expect_equal "$stdout" "0 0 0 0"
}

test_markers_in_a_constructor_and_in_a_deeply_bound_plug_in() {
    need_real_likwid
    need_plain_build
    compile -shared -fPIC -I"$STAGE/include/perfrt/likwid" -x c - -llikwid -Wl,-z,now,-z,relro -o plug.so <<'END'
#include <likwid.h>
__attribute__((constructor)) static void work(void)
{
    likwid_markerInit();
    likwid_markerStartRegion("plug");
    likwid_markerStopRegion("plug");
}
END
    compile -D_GNU_SOURCE -x c - -ldl -o deep <<'END'
#include <dlfcn.h>
int main(void) { return !dlopen("./plug.so", RTLD_NOW | RTLD_DEEPBIND); }
END
    compile -Wl,--no-as-needed ./plug.so -x c - -o linked <<<'int main(void) { return 0; }'
    local program
    for program in ./deep ./linked; do
        rm -rf perfrt.out
        expect_status 0 preloaded "$program"
        expect_json "$REGIONS" '[[["plug",1]]]'
    done
}
