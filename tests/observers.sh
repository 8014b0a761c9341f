# For scenarios that look at a run's observers, and at figures that may be lower bounds.
# shellcheck shell=bash

# The process ids of the observers of this test's runs, on any test host.
observers() {
    local file
    for file in $(grep -lsxF perfrt-observer /proc/[0-9]*/comm || :); do
        file=${file%/comm}
        ! grep -qasF "$PWD/" "$file/cmdline" || echo "${file#/proc/}"
    done
}

has_observers() { [[ $(observers | wc -l) == "$1" ]]; }

# The seconds that a hypervisor has taken so far, which perf events count and CPU clocks do not.
stolen() { awk '{ print $9 / 100; exit }' /proc/stat; }

sum() { awk "BEGIN { printf \"%.9f\", $1 }"; }

# `known(NAME)` is a member's value or its lower bound, and `cpu` a thread's measured CPU seconds.
# shellcheck disable=SC2016 # jq's variables
FIGURES='def known($name): .[$name] // .unavailable[$name].at_least;
    def cpu: .counts["task-clock"] | if . then . / 1e9 else null end;
    def killed: [.processes[] | select(.state == "killed")];
    def commands($name): [.processes[] | select(.short_commands).threads[]
        | select(.origin == $name).threads] | add;'

# observe STATUS CMD...: leaves ./report.json, and the output's lines in $told
# shellcheck disable=SC2034
observe() {
    need_plain_build
    rm -rf perfrt.out
    expect_status "$@"
    mapfile -t told <stdout
    report_json >report.json
}

# These two read ./report.json. Bounds may be sums.
expect_figure() {
    expect_between "$(query "$FIGURES $1" report.json)" "$(sum "$2")" "$(sum "$3")" "$1"
}

expect_fact() {
    expect_equal "$(query "$FIGURES $1" report.json)" "$2" "$1"
}

expect_note() {
    expect_contains "$("$PERFRT" report | tr -s ' \n' ' ')" "$1"
}
