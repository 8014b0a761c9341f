# The seam by which a measurement joins the runtime.
# shellcheck disable=SC2154 # the harness sets $stdout

test_a_feature_is_told_of_the_life_cycle_and_its_tallies_are_recorded() {
    expect_status 0 "$PROGRAMS/own_feature"
    expect_equal "$stdout" \
        "begins(0) +outer +inner -inner -outer ends(1) regions=104023 keyed=131272 keys=65537 peak=76"
    expect_json '[.processes[0].threads[0].regions[].calls]' '[1,1]'
}

test_peak_memory_at_awkward_ends() {
    need_plain_build
    local end
    for end in main-first many-groups no-descriptor; do
        rm -rf perfrt.out
        expect_status 0 preloaded "$PROGRAMS/memory_at_exit" $end
        expect_between "$(query '.processes[0].memory.peak_bytes')" 63e6 75e6 "the peak at $end"
    done
}

test_the_largest_of_many_processes_is_named() {
    need_plain_build
    need_command perl
    # shellcheck disable=SC2016 # the inner shell's
    "$PERFRT" run -q -- bash -c 'for i in {1..9}; do perl -e "1 while (times)[0] + (times)[1] < 0.03"; done
        "$0" main-first; true' "$PROGRAMS/memory_at_exit"
    expect_matches "$("$PERFRT" report)" "The largest is that of memory_at_exit [0-9]+"
}

test_a_process_wide_region_without_counts_has_no_empty_section() {
    cat >wide.c <<<'#include <perfrt.h>
        int main(void) { return perfrt_begin_all("wide") || perfrt_end_all("wide"); }'
    compile -I"$STAGE/include" wide.c -L"$STAGE/lib" -Wl,-rpath,"$STAGE/lib" -lperfrt-markers -o wide
    PERFRT_GROUP=TIME ./wide
    expect_lacks "$("$PERFRT" report)" "Region counts"
}
