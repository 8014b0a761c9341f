# Programs linked to the real PAPI, whose high-level regions become perfrt's under the preload.

SOURCES=$ROOT/tests/programs/foreign_markers
REGIONS='[.processes[0].threads[0].regions[] | [(.path | join("/")), .calls]]'

need_papi() {
    unset "${!PAPI_@}"
    [[ $($CC -print-file-name=libpapi.so) == /* ]] || skip "PAPI is not installed"
}

build_app() {
    need_papi
    compile "$SOURCES/papi.c" -lpapi -o app
}

test_high_level_regions_become_ours_and_the_low_level_still_works() {
    build_app
    expect_status 0 preloaded ./app
    expect_equal "$(paste -sd, stdout)" "begin 0,read 0,end 0,late read -9,late end -9,stop 0,low level 0"
    expect_json "$REGIONS" '[["outer",1],["outer/inner",3]]'
    expect_equal "$(grep -c 'PAPI_hl_read keeps no reading' stderr)" 1
    expect_lacks "$stderr" PAPI_EVENTS
    [[ ! -e papi_hl_output ]]
}

test_papi_events_gets_one_warning_with_what_is_counted() {
    build_app
    expect_status 0 preloaded PAPI_EVENTS=PAPI_TOT_INS PERFRT_EVENTS=page-faults ./app
    expect_equal "$(grep -c 'PAPI_EVENTS=PAPI_TOT_INS is not used.* time, page-faults;' stderr)" 1
}

test_when_disabled_papi_gets_the_calls() {
    build_app
    capture env PAPI_EVENTS=NONE ./app
    local plain="$status $stdout$stderr"
    capture preloaded PERFRT_DISABLE=1 PAPI_EVENTS=NONE ./app
    expect_equal "$status $stdout$stderr" "$plain"
    expect_lacks "$stdout" "stop 0" "perfrt's answer"
    [[ ! -e perfrt.out ]]
}

test_fortran_with_each_way_of_naming() {
    need_papi
    need_fortran
    local naming
    for naming in -funderscoring -fno-underscoring -fsecond-underscore; do
        rm -rf perfrt.out
        $FC "$naming" "$SOURCES/papi_user.f90" -lpapi -o app
        expect_status 0 preloaded ./app
        expect_equal "$stdout" "0 0 0 -9 0"
        expect_json "$REGIONS" '[["solve",1]]'
    done
}

test_regions_found_through_a_handle() {
    need_papi
    compile "$SOURCES/by_handle.c" -ldl -o app
    expect_status 0 preloaded ./app "$($CC -print-file-name=libpapi.so)" none PAPI_hl_region_{begin,end} \
        PAPI_is_initialized
    expect_equal "$(paste -sd, stdout)" "0 0,check 1,0 0"
    expect_json "$REGIONS" '[["work",2]]'
    [[ ! -e papi_hl_output ]]
}
