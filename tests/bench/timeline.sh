# shellcheck shell=bash disable=SC2154 # tests/bench/run sets $here
# The observer's share of one CPU under `perfrt run --timeline 1ms`, against a loop that only wakes.
# shellcheck source=tests/observers.sh
source "$here/../observers.sh"

# sampled MANNER THREADS: samples that it had no time for are paid for all the same.
sampled() {
    local observer start end before after wakes_before wakes_after
    mkfifo input output
    "$BUILD/bin/perfrt" run -q --timeline 1ms "$BENCH/timeline" "$@" <input >output &
    exec 3>input
    read -r _ <output
    sleep 1 # a run's first second may cost more
    observer=$(observers)
    start=$EPOCHREALTIME
    read -r before _ wakes_before <"/proc/$observer/schedstat"
    sleep 1
    read -r after _ wakes_after <"/proc/$observer/schedstat"
    end=$EPOCHREALTIME
    exec 3>&-
    wait $!
    rm -rf perfrt.out input output
    awk -v ns=$((after - before)) -v wakes=$((wakes_after - wakes_before)) \
        "BEGIN { due = 1000 * ($end - $start); printf \"%.2f\", ns / (wakes < due ? wakes : due) / 1e4 }"
}

floor() { "$BENCH/timeline" floor; }
two_busy() { sampled busy 2; }
eight_busy() { sampled busy 8; }
two_napping() { sampled napping 2; }
many_idle() { sampled idle 16; }

rounds=$((rounds < 3 ? rounds : 3)) measure floor two_busy eight_busy two_napping many_idle
baseline "A loop that wakes each millisecond" floor %
for job in "two_busy:2 busy threads" "eight_busy:8 busy threads" \
    "two_napping:2 threads that nap each ms" "many_idle:16 idle threads"; do
    limit "Timeline at 1 ms, ${job#*:}" "${job%%:*}" % 10
    beside "  against that loop" "${job%%:*}" % floor
done
