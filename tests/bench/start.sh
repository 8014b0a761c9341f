# shellcheck shell=bash
# Starting a process, and a thread.
runtime=$BUILD/lib/libperfrt.so
cpus=$(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status)
cpu=${cpus%%[-,]*}

starts() { "$BENCH/unmarked" starts "$@"; }
empty_preload() { starts 30 LD_PRELOAD="$BENCH/libempty.so" /bin/true; }
first_process() { starts 30 LD_PRELOAD="$runtime" /bin/true; }
later_process() { LD_PRELOAD=$runtime starts 30 /bin/true; }
# What no tuning removes.
only_loaded() { starts 30 LD_PRELOAD="$runtime" PERFRT_DISABLE=1 /bin/true; }
mapped_file() { starts 30 LD_PRELOAD="$BENCH/librecording.so" /bin/true; }
# After a second without perf events, and with the library's pages dropped from the cache.
cold_process() {
    sync "$runtime" && dd if="$runtime" iflag=nocache count=0 status=none
    sleep 1.2
    starts 1 LD_PRELOAD="$runtime" /bin/true
}

mkdir -p perfrt.out
measure empty_preload first_process later_process only_loaded mapped_file
rounds=3 measure cold_process
baseline "Start of /bin/true with an empty preload" empty_preload us
at_most "  with perfrt, writing a record" first_process us 1.5 empty_preload
at_most "  as a short child of a run" later_process us 1.5 empty_preload
baseline "  cold" cold_process us
beside "  with perfrt loaded, but disabled" only_loaded us empty_preload
beside "  without perfrt, with a directory and mapped file" mapped_file us empty_preload

perf_stat() { starts 3 perf stat -o /dev/null true; }
perfrt_run() { starts 30 "$BUILD/bin/perfrt" run -q -c "$cpus" true; }

measure perf_stat perfrt_run
baseline "perf stat true" perf_stat us
faster "perfrt run -q -c CPUS true: times faster" perfrt_run us 3 perf_stat

threads() { taskset -c "$cpu" env "$@" "$BENCH/unmarked" threads; }
bare_threads() { threads; }
preloaded_threads() { threads LD_PRELOAD="$runtime"; }
pinned_threads() { threads LD_PRELOAD="$runtime" PERFRT_PIN="$cpu" PERFRT_GROUP=TIME; }
counted_threads() { threads LD_PRELOAD="$runtime" PERFRT_PIN="$cpu"; }

system_call() { "$BENCH/unmarked" call; }

measure bare_threads preloaded_threads pinned_threads counted_threads system_call
baseline "Create and join a thread on one CPU" bare_threads ns
at_most "  under the bare preload" preloaded_threads ns 1.4 bare_threads
beside "  pinned, with -g TIME" pinned_threads ns bare_threads
beside "  pinned, with the default group" counted_threads ns bare_threads
baseline "One system call" system_call ns
rm -rf perfrt.out
