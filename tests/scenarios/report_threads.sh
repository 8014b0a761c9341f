# The report uses the CPUs that it has, and says the same with any number of them.

# report_with CPUS GRANTS ARG...: see libcrew.c. All that it says goes into ./said.
report_with() {
    local status=0
    CREW_CPUS=$1 CREW_GRANTS=$2 LD_PRELOAD="${SANITIZER_LIBRARY:-} $PROGRAMS/libcrew.so" \
        "$STAGE/bin/perfrt-report" "${@:3}" >said 2>complaints || status=$?
    echo "status $status" | cat complaints - >>said
}

# ThreadSanitizer starts a thread of its own.
expect_crew() {
    [[ $SANITIZE == thread ]] || expect_equal "$(<crew)" "$@"
}

make_job() {
    mkdir job
    "$PROGRAMS/many_records" job "$@"
}

damage() {
    printf damaged | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

test_any_number_of_threads_says_the_same() {
    make_job 40 full
    damage job/0.perfrt 30000
    damage job/21.perfrt 30000
    damage job/9.profile 300
    damage job/33.profile 300
    truncate -s 20000 job/14.perfrt
    cp job/11.perfrt job/copy.perfrt
    for format in table json csv folded; do
        report_with 1 1 job --format $format
        expect_crew "1 0" "threads on one CPU"
        mv said alone
        report_with 4 1 job --format $format
        expect_crew "4 0" "threads on four CPUs"
        cmp alone said || fail "$format differs with four threads"
    done
    expect_equal "$(grep -o 'job/[0-9]*\.[a-z]*' complaints | grep -v job/0 | xargs)" \
        "job/9.profile job/14.perfrt job/21.perfrt job/33.profile" "the order of the warnings"
    expect_equal "$(tail -1 said)" "status 1"
}

test_the_first_row_of_json_may_be_any_rank() {
    make_job 24 plain
    report_with 3 1 job --format json --rank 17,22-23 --output out.json
    expect_json '[.processes[].rank]' '[17,22,23]' out.json
}

test_refused_threads_change_nothing() {
    make_job 40 plain
    report_with 1 1 job
    expect_contains "$(<said)" "320 threads in 40 processes"
    mv said alone
    report_with 4 0 job
    expect_crew "1 1"
    cmp alone said
    report_with 4 2 job
    expect_crew "2 1"
    cmp alone said
}

test_a_small_run_or_little_address_space_starts_no_thread() {
    need_plain_build
    make_job 40 plain
    report_with 64 1 job/{1,2,3,4}.perfrt
    expect_crew "1 0"
    (ulimit -v 500000 && report_with 64 1 job)
    expect_crew "1 0"
    expect_equal "$(tail -1 said)" "status 0"
}

test_a_full_disk_is_named_whichever_thread_meets_it() {
    make_job 40 plain
    report_with 4 1 job --format csv --output /dev/full
    expect_contains "$(<said)" "No space left on device; the report is incomplete"
}
