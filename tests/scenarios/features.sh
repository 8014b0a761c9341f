# The seam by which a measurement joins the runtime.
# shellcheck disable=SC2154 # the harness sets $stdout

test_a_feature_is_told_of_the_life_cycle_and_its_tallies_are_recorded() {
    expect_status 0 "$PROGRAMS/own_feature"
    expect_equal "$stdout" \
        "begins(0) +outer +inner -inner -outer ends(1) regions=104023 keyed=131272 keys=65537 peak=76"
    expect_json '[.processes[0].threads[0].regions[].calls]' '[1,1]'
}
