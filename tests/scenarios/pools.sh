# Libraries that size a pool from the affinity see the whole list, even after main is pinned.
# shellcheck source=tests/places.sh
source "$ROOT/tests/places.sh"

# numpy_runs BEFORE MAIN: Python statements to run before numpy is loaded, and main's slot and CPUs.
numpy_runs() {
    two_cpus
    need_python numpy
    pinned b,a "$PYTHON" -c "
import os, threading, time
$1
import numpy
assert (numpy.ones((300, 300)) @ numpy.ones((300, 300))).sum() == 300 ** 3
assert len(os.sched_getaffinity(0)) == 2
print('openblas' in open('/proc/self/maps').read())"
    [[ $stdout == True ]] || skip "numpy does not use OpenBLAS"
    expect_report 'threads | map(select(.kind != "app") | [.kind, .slot, .cpus[]])' \
        "[[\"main\",$(cpus "$2")],[\"pool\",1,${CPUS[0]}]]"
}

test_numpys_pool_does_not_move_main() { numpy_runs pass null,a,b; }

test_numpy_after_main_was_pinned() {
    numpy_runs 'threading.Thread(target=time.sleep, args=[99], daemon=True).start()' 0,b
    expect_report 'threads[1] | [.kind, .slot]' '["app",1]'
}

test_numpy_in_a_pool_of_processes() {
    two_cpus
    need_python numpy
    pinned auto "$PYTHON" -c "
import multiprocessing, os, numpy
def work(_):
    numpy.ones((300, 300)) @ numpy.ones((300, 300))
    return [line.split()[1] for line in open('/proc/self/status') if 'Cpus_allowed_list' in line][0]
with multiprocessing.get_context('fork').Pool(len(os.sched_getaffinity(0))) as pool:
    print(len(pool._pool), *pool.map(work, range(2), 1))"
    local both
    both=$(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status)
    expect_equal "$stdout" "2 $both $both"
}

test_a_library_that_a_worker_calls_counts_the_whole_list() {
    two_cpus
    cat >count.c <<'END'
#define _GNU_SOURCE
#include <sched.h>
int COUNT(void) { cpu_set_t cpus; sched_getaffinity(0, sizeof cpus, &cpus); return CPU_COUNT(&cpus); }
END
    cat >app.c <<'END'
#include <pthread.h>
#include <stdio.h>
int own(void), theirs(void);
static void *work(void *unused) { printf("%d %d", own(), theirs()); return unused; }
int main(void) { pthread_t worker; pthread_create(&worker, 0, work, 0); return pthread_join(worker, 0); }
END
    compile -DCOUNT=theirs -shared -fPIC count.c -o libcodec.so
    compile -DCOUNT=own -pthread app.c count.c "$PWD/libcodec.so" -o app
    pinned a,b ./app
    expect_equal "$stdout" "1 2"
}

test_tbb_after_main_was_pinned() {
    two_cpus
    need_program tbb/arena
    pinned b,a "$PROGRAMS/tbb/arena"
    expect_places t0=0:b t1=1:a
    expect_report 'threads | map([.kind, .slot])' '[["main",0],["app",1],["pool",1]]'
}

test_xz_starts_a_thread_for_each_cpu() {
    two_cpus
    need_command xz
    head -c 20M /dev/zero >zeros
    pinned b,a xz -T0 -1 zeros
    expect_report 'threads | length' 3
}

test_the_jvm_sizes_itself_as_without_perfrt() {
    two_cpus
    need_command java
    need_program java/Sizing.class
    local alone
    alone=$(java -cp "$PROGRAMS/java" Sizing)
    pinned b,a java -cp "$PROGRAMS/java" Sizing
    expect_equal "$stdout" "$alone"
    expect_report 'threads | map(select(.origin == "libjvm.so") | [.kind, .placement]) | unique' \
        '[["helper","skipped"]]'
}

# Podman stands for any Go program with cgo; the copy keeps its name out of the matter.
test_the_go_runtime_keeps_the_whole_list() {
    two_cpus
    need_command podman
    need_plain_build
    cp "$(command -v podman)" app
    pinned b,a ./app --version
    expect_report '[.processes[].threads[1:][] | [.kind, .placement]] | unique' '[["helper","skipped"]]'
    expect_report 'threads | map(.cpus) | unique' "$(cpus '[[a,b]]')"
}
