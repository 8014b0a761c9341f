/* A program that minds its own affinity. A case's number is the CPU that it chooses. */
#include "seen.h"

#include <aio.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <semaphore.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/stat.h>

static pthread_barrier_t moved;

static cpu_set_t chosen(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(scenario_number, &cpus);
    return cpus;
}

static void move_to(cpu_set_t cpus)
{
    CHECK_EQUAL(sched_setaffinity(0, sizeof cpus, &cpus), 0);
}

/* Every case thus checks that the application is told the truth. Only main may be shown more. */
static void *tell(void *label)
{
    const cpu_set_t truth = true_cpus();
    cpu_set_t told;
    CHECK_EQUAL(sched_getaffinity(0, sizeof told, &told), 0);
    CHECK(CPU_EQUAL(&told, &truth) || !strcmp(label, "main"));
    CHECK_EQUAL(pthread_getaffinity_np(pthread_self(), sizeof told, &told), 0);
    CHECK(CPU_EQUAL(&told, &truth));
    print_seen("%s", (const char *)label);
    return NULL;
}

static void alone(void)
{
    tell("main");
}

static void with_worker(void *(*routine)(void *))
{
    join_thread(start_thread(routine, "worker"));
    tell("main");
}

static void plain(void)
{
    with_worker(tell);
}

static void *tell_with_offspring(void *label)
{
    join_thread(start_thread(tell, "offspring"));
    return tell(label);
}

static void attribute(void)
{
    const cpu_set_t cpus = chosen();
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof cpus, &cpus);
    CHECK_EQUAL(pthread_create(&thread, &attributes, tell_with_offspring, "worker"), 0);
    join_thread(thread);
}

static void *move_and_tell(void *label)
{
    move_to(chosen());
    return tell_with_offspring(label);
}

static void by_itself(void)
{
    join_thread(start_thread(move_and_tell, "worker"));
}

static void *wait_and_tell(void *label)
{
    pthread_barrier_wait(&moved);
    return tell_with_offspring(label);
}

static void by_creator(void)
{
    const cpu_set_t cpus = chosen();
    pthread_barrier_init(&moved, NULL, 2);
    const pthread_t thread = start_thread(wait_and_tell, "worker");
    CHECK_EQUAL(pthread_setaffinity_np(thread, sizeof cpus, &cpus), 0);
    pthread_barrier_wait(&moved);
    join_thread(thread);
}

static void main_moves(void)
{
    move_to(chosen());
    plain();
}

static void main_moves_and_execs(void)
{
    move_to(chosen());
    CHECK_EQUAL(execl("/proc/self/exe", "own_affinity", "plain", NULL), 0);
}

static void main_moves_and_forks(void)
{
    move_to(chosen());
    in_forked_child(plain);
}

/* The parent has often chosen before the child's fork() returns. */
static void *place_forked_children(void *argument)
{
    const cpu_set_t cpus = chosen();
    for (int round = 0; round < 20; round++) {
        int placed[2], status = -1;
        char byte;
        CHECK_EQUAL(pipe(placed), 0);
        const pid_t child = fork();
        if (child == 0) {
            close(placed[1]);
            CHECK_EQUAL(read(placed[0], &byte, 1), 0);
            const cpu_set_t truth = true_cpus();
            CHECK(CPU_EQUAL(&truth, &cpus));
            if (round == 0)
                plain();
            exit(0);
        }
        CHECK_EQUAL(sched_setaffinity(child, sizeof cpus, &cpus), 0);
        close(placed[0]);
        close(placed[1]);
        CHECK_EQUAL(waitpid(child, &status, 0), child);
        CHECK_EQUAL(status, 0);
    }
    return argument;
}

static void main_places_children(void)
{
    place_forked_children(NULL);
}

static void worker_places_children(void)
{
    join_thread(start_thread(place_forked_children, NULL));
}

static void run_taskset(long tid)
{
    char command[64];
    sprintf(command, "taskset -cp %ld %ld >/dev/null", scenario_number, tid);
    CHECK_EQUAL(system(command), 0);
}

static void moved_from_outside(void)
{
    run_taskset(getpid());
    plain();
}

static void pin_main(void)
{
    join_thread(start_thread(tell, "first"));
}

static void moved_by_its_command(void)
{
    pin_main();
    moved_from_outside();
}

static void *have_moved(void *tid)
{
    run_taskset(tid ? (long)tid : syscall(SYS_gettid));
    return NULL;
}

/* Nothing that perfrt sees happens afterwards. */
static void moved_at_the_end(void)
{
    join_thread(start_thread(have_moved, NULL));
    join_thread(start_thread(have_moved, (void *)(long)getpid()));
}

static void *count_cpus(void *pid)
{
    cpu_set_t cpus;
    CHECK_EQUAL(sched_getaffinity((pid_t)(long)pid, sizeof cpus, &cpus), 0);
    printf("%d", CPU_COUNT(&cpus));
    return NULL;
}

/* A worker about itself and about the process, and then main. */
static void counts(void)
{
    join_thread(start_thread(count_cpus, NULL));
    join_thread(start_thread(count_cpus, (void *)(long)getpid()));
    count_cpus(NULL);
}

static void counts_after_a_move(void)
{
    counts();
    run_taskset(getpid());
    count_cpus(NULL);
}

static void *wait_in_system(void *label)
{
    CHECK_EQUAL(system("cat moved"), 0);
    return tell(label);
}

static void moved_during_system(void)
{
    const cpu_set_t cpus = chosen();
    CHECK_EQUAL(mkfifo("moved", 0600), 0);
    const pthread_t thread = start_thread(wait_in_system, "worker");
    const int fifo = open("moved", O_WRONLY);
    CHECK_EQUAL(pthread_setaffinity_np(thread, sizeof cpus, &cpus), 0);
    close(fifo);
    join_thread(thread);
}

static void probe(void)
{
    cpu_set_t before;
    CHECK_EQUAL(sched_getaffinity(0, sizeof before, &before), 0);
    move_to(chosen());
    move_to(before);
}

static void *probe_and_tell(void *label)
{
    probe();
    return tell_with_offspring(label);
}

static void all_probe(void)
{
    probe();
    with_worker(probe_and_tell);
}

static void pinned_main_probes(void)
{
    pin_main();
    all_probe();
}

static sem_t notified;

static void tell_when_notified(union sigval label)
{
    tell(label.sival_ptr);
    sem_post(&notified);
}

static struct sigevent notification(char *label)
{
    return (struct sigevent){.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = tell_when_notified,
                             .sigev_value.sival_ptr = label};
}

static void threads_of_libc(void)
{
    pin_main();
    sem_init(&notified, 0, 0);
    timer_t timer;
    struct sigevent event = notification("timer");
    CHECK_EQUAL(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
    CHECK_EQUAL(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL), 0);
    sem_wait(&notified);

    char byte = 1;
    struct aiocb request = {.aio_fildes = open("/dev/zero", O_RDONLY),
                            .aio_buf = &byte,
                            .aio_nbytes = 1,
                            .aio_sigevent = notification("aio")};
    CHECK_EQUAL(aio_read(&request), 0);
    sem_wait(&notified);
    CHECK(aio_return(&request) == 1 && byte == 0);
    CHECK(aio_fsync(-1, &request) == -1 && errno == EINVAL);
    tell("main");
}

static void sandboxed(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sched_setaffinity, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    pin_main();
    CHECK_EQUAL(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    CHECK_EQUAL(
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(steps), steps}),
        0);
    plain();
}

static void refused_move(void)
{
    const cpu_set_t none = {0};
    CHECK(sched_setaffinity(0, sizeof none, &none) == -1 && errno == EINVAL);
    plain();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"alone", alone},
        {"plain", plain},
        {"attribute", attribute},
        {"by-itself", by_itself},
        {"by-creator", by_creator},
        {"main-moves", main_moves},
        {"main-moves-and-execs", main_moves_and_execs},
        {"main-moves-and-forks", main_moves_and_forks},
        {"main-places-children", main_places_children},
        {"worker-places-children", worker_places_children},
        {"moved-from-outside", moved_from_outside},
        {"moved-during-system", moved_during_system},
        {"all-probe", all_probe},
        {"pinned-main-probes", pinned_main_probes},
        {"moved-by-its-command", moved_by_its_command},
        {"moved-at-the-end", moved_at_the_end},
        {"counts", counts},
        {"counts-after-a-move", counts_after_a_move},
        {"threads-of-libc", threads_of_libc},
        {"sandboxed", sandboxed},
        {"refused-move", refused_move},
    };
    return run_scenario(scenarios, COUNT_OF(scenarios), argc, argv);
}
