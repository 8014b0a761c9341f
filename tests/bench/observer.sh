# shellcheck shell=bash disable=SC2016,SC2154 # single-quoted scripts are for the run; `run` sets best
# The observer beside an idle job, and what it adds to each short command.
perfrt=$BUILD/bin/perfrt
# shellcheck source=tests/observers.sh
source "$here/../observers.sh"

# watch_idle PROCESSES THREADS: leaves the observer's peak memory and its share of a CPU in files.
watch_idle() {
    local seconds=10 run observer before after
    mkfifo idle
    "$perfrt" run -q sh -c 'exec 3<idle; for _ in $(seq "$1"); do "$0" idle "$2" <&3 & done; wait' \
        "$BENCH/unmarked" "$1" "$2" >started &
    run=$!
    exec 3>idle
    until (($(wc -l <started) == $1)) || [[ ! -e /proc/$run/fd/0 ]]; do sleep 0.1; done
    sleep 2
    observer=$(observers)
    read -r before _ <"/proc/$observer/schedstat"
    sleep "$seconds"
    read -r after _ <"/proc/$observer/schedstat"
    awk '$1 == "VmHWM:" { printf "%.1f\n", $2 * 1024 / 1e6 }' "/proc/$observer/status" >megabytes
    quotient $((after - before)) "${seconds}e7" >percent
    exec 3>&-
    wait "$run"
    rm -rf perfrt.out idle started
}

megabytes() { cat megabytes; }
percent() { cat percent; }

for job in "16 8" "160 8" "16 80"; do
    watch_idle "${job% *}" "${job#* }"
    rounds=1 measure megabytes percent
    limit "Observer of ${job% *} idle processes of ${job#* } threads" megabytes MB 20
    limit "  share of one CPU" percent % 1
done

bare_command() { "$BENCH/unmarked" starts 30 /bin/true; }
unobserved_command() { LD_PRELOAD=$BUILD/lib/libperfrt.so bare_command; }
observed_command() { "$perfrt" run -q "$BENCH/unmarked" starts 30 /bin/true; }

measure bare_command unobserved_command observed_command
baseline "A short command" bare_command us
beside "  with the bare preload" unobserved_command us bare_command
beside "  under perfrt run, summed by the observer" observed_command us bare_command
rm -rf perfrt.out
