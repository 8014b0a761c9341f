# shellcheck shell=bash
# Reports of large jobs: 8 threads a rank and 50 regions a thread. A full job also has 30 sites of MPI
# and a profile for each rank. The records take 2 GB.

for job in plain-10000 full-{100,1000,10000}; do
    mkdir "$job"
    "$BENCH/many_records" "$job" "${job#*-}" "${job%-*}"
done

cpus=$(nproc)
report_usage() { "$BENCH/usage" "$1" "$BUILD/bin/perfrt" report "${@:2}"; }
cat_time() { "$BENCH/usage" seconds "$(command -v cat)" "$1"/*; }
cat_plain() { cat_time plain-10000; }
cat_full() { cat_time full-10000; }
summary_plain() { report_usage seconds plain-10000 --summary; }
summary_full() { report_usage seconds full-10000 --summary; }
summary_full_tenth() { report_usage seconds full-1000 --summary; }
json_plain() { report_usage seconds plain-10000 --format json; }
csv_plain() { report_usage seconds plain-10000 --format csv; }
on_one_cpu() {
    local list
    list=$(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status)
    taskset -pc "${list%%[-,]*}" $BASHPID >/dev/null && "$1"
}
summary_plain_alone() (on_one_cpu summary_plain)
summary_full_alone() (on_one_cpu summary_full)
json_plain_alone() (on_one_cpu json_plain)
summary_memory() { report_usage MB full-10000 --summary; }
by_thread_memory() { report_usage MB full-10000 --by thread; }
json_memory() { report_usage MB full-100 --format json; }
json_memory_tenfold() { report_usage MB full-1000 --format json; }
csv_memory() { report_usage MB full-100 --format csv; }
csv_memory_tenfold() { report_usage MB full-1000 --format csv; }
html_size() {
    "$BUILD/bin/perfrt" report full-10000 --format html --output scale.html &&
        quotient "$(wc -c <scale.html)" 1000000
}

rounds=${ROUNDS:-3} measure cat_{plain,full} summary_{plain,full}{,_alone} summary_full_tenth {json,csv}_plain
rounds=1 measure json_plain_alone summary_memory by_thread_memory {json,csv}_memory{,_tenfold} html_size
baseline "cat of the records of 10,000 ranks" cat_plain s
at_most "  their summary, on $cpus CPUs" summary_plain s 2 cat_plain
beside "    on one" summary_plain_alone s cat_plain
# The first release took 37 times as long as cat, and this is a fifth of that.
at_most "  their JSON, on $cpus CPUs" json_plain s 7.4 cat_plain
beside "    on one" json_plain_alone s cat_plain
beside "  their CSV, on $cpus CPUs" csv_plain s cat_plain
baseline "cat of the same with profiles and traffic" cat_full s
at_most "  their summary, on $cpus CPUs" summary_full s 3 cat_full
beside "    on one" summary_full_alone s cat_full
baseline "A summary of 1,000 such ranks" summary_full_tenth s
at_most "  of 10,000" summary_full s 12 summary_full_tenth
limit "  its memory" summary_memory MB 300
limit "  that of the table --by thread" by_thread_memory MB 300
baseline "Memory for JSON of 100 ranks" json_memory MB
at_most "  of 1,000" json_memory_tenfold MB 1.5 json_memory
baseline "Memory for CSV of 100 ranks" csv_memory MB
at_most "  of 1,000" csv_memory_tenfold MB 1.5 csv_memory
limit "The HTML of 10,000 ranks" html_size MB 10
rm -rf plain-* full-* scale.html

# A study of 100 runs with small records, which take 400 MB. The first has half of the ranks.
for run in {0..99}; do
    mkdir -p "study/$run"
    "$BENCH/many_records" "study/$run" $((run ? 1000 : 500)) "$run"
done

run_memory() { "$BENCH/usage" MB "$BUILD/bin/perfrt" report study/1; }
study_memory() { "$BENCH/usage" MB "$BUILD/bin/perfrt" scaling study; }
rounds=1 measure run_memory study_memory
baseline "Memory for the report of 1,000 small ranks" run_memory MB
at_most "  for a study of 100 such runs" study_memory MB 1.1 run_memory
rm -rf study
