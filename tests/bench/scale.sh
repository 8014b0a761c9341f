# shellcheck shell=bash
# Reports of large jobs: 8 threads a rank, 50 regions a thread, 30 sites of MPI. The records take 900 MB.

for ranks in 100 1000 10000; do
    mkdir "ranks-$ranks"
    "$BENCH/many_records" "ranks-$ranks" "$ranks"
done

report_usage() { "$BENCH/usage" "$1" "$BUILD/bin/perfrt" report "ranks-$2" "${@:3}"; }
summary_time() { report_usage seconds 1000 --summary; }
summary_time_tenfold() { report_usage seconds 10000 --summary; }
summary_memory() { report_usage MB 10000 --summary; }
by_thread_memory() { report_usage MB 10000 --by thread; }
json_memory() { report_usage MB 100 --format json; }
json_memory_tenfold() { report_usage MB 1000 --format json; }
csv_memory() { report_usage MB 100 --format csv; }
csv_memory_tenfold() { report_usage MB 1000 --format csv; }
html_size() {
    "$BUILD/bin/perfrt" report ranks-10000 --format html --output scale.html &&
        quotient "$(wc -c <scale.html)" 1000000
}

rounds=${ROUNDS:-3} measure summary_time{,_tenfold}
rounds=1 measure summary_memory by_thread_memory {json,csv}_memory{,_tenfold} html_size
baseline "A summary of 1,000 ranks" summary_time s
at_most "  of 10,000" summary_time_tenfold s 12 summary_time
limit "  of 10,000" summary_time_tenfold s 10
limit "  its memory" summary_memory MB 300
limit "  that of the table --by thread" by_thread_memory MB 300
baseline "Memory for JSON of 100 ranks" json_memory MB
at_most "  of 1,000" json_memory_tenfold MB 1.5 json_memory
baseline "Memory for CSV of 100 ranks" csv_memory MB
at_most "  of 1,000" csv_memory_tenfold MB 1.5 csv_memory
limit "The HTML of 10,000 ranks" html_size MB 10
rm -rf ranks-* scale.html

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
