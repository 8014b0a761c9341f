# shellcheck shell=bash disable=SC2154 # tests/bench/run has the rounds
# What sampling costs, beside `perf record --call-graph dwarf` at the same rate.
perfrt=$BUILD/bin/perfrt
# shellcheck source=tests/observers.sh
source "$here/../observers.sh"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_NUM_THREADS=1

microseconds() { "$BENCH/unmarked" starts 1 "$@" | tail -n 1; }
milliseconds() { quotient "$(microseconds "$@")" 1000; }

# ---- LAMMPS on two ranks

melt() { sed "s/^run.*/run $1/" /usr/share/lammps/examples/melt/in.melt >in.melt; }
lammps=(mpirun.openmpi --oversubscribe -np 2 lmp -in in.melt -log none -screen none)
perf_record=(perf record -q -e task-clock -F 199 --call-graph dwarf -o perf.data)

# paired LABEL PAIRS TARGET WRAPPER...: each run lies between two bare ones. The figure is the
# geometric mean of the middle half of the ratios, with twice its standard error.
paired() {
    local round before middle after ratio error
    after=$(microseconds "${lammps[@]}")
    for ((round = 0; round < $2; round++)); do
        before=$after
        { middle=$(microseconds "${@:4}" "${lammps[@]}") && after=$(microseconds "${lammps[@]}"); } || break
        echo "[$before, $middle, $after]"
    done >triples
    [[ -s triples ]] || { row "$1" - - - "not measured: $4 failed" && return; }
    read -r ratio error < <(jq -rs 'map(2 * .[1] / (.[0] + .[2]) | log) | sort | length as $n |
        (($n / 4) | floor) as $cut | .[$cut:$n - $cut] as $kept | ($kept | add / length) as $mean |
        map([[., $kept[0]] | max, $kept[-1]] | min) | (add / $n) as $centre |
        [($mean | exp), 2 * (map(pow(. - $centre; 2)) | add * $n / ($n - 1) | sqrt) / ($kept | length)] |
        map(. * 1000 | round / 1000) | @tsv' triples)
    row "$1" "+-$error" "${ratio}x" "${3:+<= ${3}x}" "${3:+$(verdict "$ratio <= ${3:-0}")}"
}

our_bytes() { cat perfrt.out/*/* | wc -c; }
perfs_bytes() { wc -c <perf.data; }
our_report() { milliseconds sh -c "'$perfrt' report >/dev/null"; }
perfs_report() { milliseconds sh -c 'perf report --stdio -i perf.data >/dev/null 2>&1'; }

if command -v lmp >/dev/null && melt 1500; then
    paired "LAMMPS, 2 ranks, perfrt run against bare" "$rounds" 1.01 "$perfrt" run -q
    paired "  perf record against bare" 5 "" "${perf_record[@]}"
    rm -rf perfrt.out
    # perf's results grow in step with the run, and ours ever less, so a minute gives more.
    melt 10000
    "$perfrt" run -q "${lammps[@]}"
    "${perf_record[@]}" "${lammps[@]}" || :
    rounds=3 measure our_bytes perfs_bytes our_report perfs_report
    faster "  results of 10,000 steps, against perf's" our_bytes B 100 perfs_bytes
    at_most "  the report, against perf report" our_report ms 1 perfs_report
    rm -rf perfrt.out perf.data
else
    row "LAMMPS, 2 ranks, perfrt run against bare" - - - "not measured: lmp is not installed"
fi

# ---- The same cost, seen directly: a virtual machine's noise hides 1% of a whole run

interrupted_bare() { "$BENCH/unmarked" interruptions; }
interrupted_sampled() { "$perfrt" run -q "$BENCH/unmarked" interruptions; }
interrupted_more() { quotient "(${best[interrupted_sampled]} - ${best[interrupted_bare]})" 1; }

rounds=5 measure interrupted_bare interrupted_sampled
rounds=1 measure interrupted_more
baseline "Time that two spinning threads lose, bare" interrupted_bare %
limit "  more under perfrt run" interrupted_more % 1

# ---- The observer, in five seconds of a busy job

# observer_ns THREADS PROFILE
observer_ns() {
    local observer before after
    rm -rf perfrt.out
    BUSY_THREADS=$1 "$perfrt" run -q --profile "$2" "$BUILD/tests/programs/marked_sampled" busy 9000 &
    sleep 3
    observer=$(observers)
    read -r before _ <"/proc/$observer/schedstat"
    sleep 5
    read -r after _ <"/proc/$observer/schedstat"
    wait
    echo $((after - before))
}

percent() { quotient "$(observer_ns "$threads" on)" 5e7; }
each_sample() {
    local without with
    without=$(observer_ns 2 off) with=$(observer_ns 2 on)
    quotient "($with - $without) / 5e3" "$("$perfrt" report --format json | jq '.processes[0].profile.samples / .run.time')"
}

rounds=1 measure each_sample
limit "Observer's CPU time for a sample of 10 frames" each_sample us 10
for threads in 2 256; do
    rounds=1 measure percent
    limit "  share of one CPU, with $threads busy threads" percent % 2
done

# ---- A marker pair

pair_instructions() {
    local pairs counts=()
    for pairs in 2000000 12000000; do
        "$perfrt" run -q --profile "$1" valgrind -q --tool=callgrind --callgrind-out-file=calls \
            "$BUILD/tests/programs/marked_budget" name "$pairs" || return
        counts+=("$(sed -n 's/^totals: //p' calls)")
    done
    quotient $((counts[1] - counts[0])) 1e7
}

more_with_default() { quotient "($(pair_instructions on) - $(pair_instructions off))" 1; }
more_with_time() { PERFRT_GROUP=TIME more_with_default; }

rounds=1 measure more_with_default more_with_time
limit "A pair while sampling, more instructions" more_with_default "" 10.5
limit "  with -g TIME" more_with_time "" 10.5
rm -rf perfrt.out
