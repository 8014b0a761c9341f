/* A run's wall time, CPU time, ending and memory, from accounts and records. */
#include <criterion/criterion.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/record_builder.h"
#include "tools/lib/memory.h"

TestSuite(report_account, .init = records_setup, .fini = records_teardown);

enum { MS = 1000000, MB = 1000000, KEEPER = 50 };

static struct record_header *timed(int32_t pid, uint32_t flags, uint64_t start_ms, uint64_t ms)
{
    struct record_header *header = build_record("run", pid);
    header->flags = flags;
    header->parent_pid = KEEPER;
    header->start_unix_ns = start_ms * MS;
    header->end_ticks = ms * SECOND / 1000;
    return header;
}

/* It ran for 3 s. */
static struct record_header *command(uint64_t cpu_ms, int32_t wait_status)
{
    struct record_header *header = timed(
        KEEPER, RECORD_NO_PROCESS | RECORD_OF_COMMAND | RECORD_HAS_STATUS | RECORD_HAS_ACCOUNT, 0,
        3000);
    header->user_ns = cpu_ms * MS;
    header->wait_status = wait_status;
    save_record("command");
    return header;
}

static struct record_header *observer(const char *host, uint64_t cpu_ms)
{
    struct record_header *header =
        timed(host[2], RECORD_NO_PROCESS | RECORD_OF_HOST | RECORD_HAS_ACCOUNT, 0, 4000);
    header->kernel_ns = cpu_ms * MS;
    build_text(RECORD_TEXT_HOST, host);
    save_record(host);
    return header;
}

static struct record_thread *working(uint32_t index, uint64_t cpu_ms)
{
    struct record_thread *thread = build_thread(index);
    thread->values[CPU_COLUMN] = cpu_ms * MS;
    return thread;
}

/* Of two, each on a host of its own, for 1 s. */
static struct record_header *rank(int32_t number, uint64_t cpu_ms)
{
    struct record_header *header =
        timed(100 + number, RECORD_IS_FIRST | RECORD_HAS_ACCOUNT | RECORD_HAS_STATUS, 500, 1000);
    header->rank = number;
    header->ranks = 2;
    header->user_ns = (cpu_ms + 10) * MS;
    build_text(RECORD_TEXT_HOST, number ? "n02" : "n01");
    working(0, cpu_ms);
    save_record(number ? "rank1" : "rank0");
    return header;
}

static void save_killed(int32_t pid, int32_t rank_number, int signal_number)
{
    struct record_header *header = timed(pid, signal_number ? RECORD_HAS_STATUS : 0, 0, 1000);
    header->rank = rank_number;
    header->state = signal_number ? RECORD_KILLED : RECORD_RUNNING;
    header->wait_status = signal_number;
    SCOPED_STRING name = new_string("killed%d", pid);
    save_record(name);
}

/* NAN expects null. */
static void expect_number(const char *path, double expected)
{
    json_t *actual = json_at(render_json(), path);
    cr_expect(isnan(expected)
                  ? json_is_null(actual)
                  : json_is_number(actual) && fabs(json_number_value(actual) - expected) < 1e-6,
              "%s is %g, not %g", path, json_number_value(actual), expected);
}

static void expect_text(const char *path, const char *expected)
{
    const char *actual = json_string_value(json_at(render_json(), path));
    cr_expect_str_eq(actual ? actual : "null", expected);
}

Test(report_account, the_command_has_the_runs_times)
{
    command(1500, 0);
    timed(100, RECORD_IS_FIRST, 10, 1000);
    working(0, 1480);
    save_record("a");
    expect_number("run.time", 3);
    expect_number("run.cpu_time", 1.5);
    expect_number("run.unrecorded_cpu_time", 0.02);
    expect_number("run.exit_status", 0);
    expect_text("run.failure", "null");
    cr_expect_eq(json_array_size(json_at(render_json(), "processes")), 1);
    expect_words(render(report_summary),
                 "perfrt: 3.00 s wall time, 1.50 s CPU time; 1 thread on n01");
}

Test(report_account, without_a_command_the_time_spans_an_exec)
{
    timed(100, RECORD_IS_FIRST, 0, 500)->state = RECORD_REPLACED;
    working(0, 100);
    save_record("a");
    timed(100, RECORD_IS_FIRST | RECORD_HAS_ACCOUNT, 500, 300)->user_ns = 350 * MS;
    working(0, 200);
    save_record("b");
    expect_number("run.time", 0.8);
    expect_number("run.cpu_time", 0.35);
    expect_number("run.exit_status", NAN);
    expect_words(render(report_summary), "; 1 thread on n01");
}

Test(report_account, records_alone_give_a_lower_bound)
{
    timed(100, 0, 0, 1000);
    working(0, 700);
    save_record("a");
    expect_number("run.time", 1);
    expect_number("run.cpu_time", NAN);
    expect_number("run.unavailable.cpu_time.at_least", 0.7);
    expect_number("run.unrecorded_cpu_time", NAN);
    expect_words(render(report_table), "1.00 s wall time, >700 ms CPU time");
}

Test(report_account, another_host_counts_in_full_only_if_it_was_observed)
{
    command(1100, 0);
    observer("n01", 0);
    rank(0, 900);
    rank(1, 800);
    observer("n02", 850);
    expect_number("run.cpu_time", 1.95);
    expect_number("run.unrecorded_cpu_time", 0.25);
    observer("n02", 400)->state = RECORD_RUNNING;
    save_record("n02");
    expect_number("run.cpu_time", NAN);
    expect_number("run.unavailable.cpu_time.at_least", 1.72);
    expect_words(render(report_table), "Observer killed on n02");
}

Test(report_account, a_part_has_its_own_times)
{
    command(2000, W_EXITCODE(3, 0));
    observer("n01", 5000)->rank = 0;
    save_record("n01");
    rank(0, 900);
    rank(1, 800);
    cr_assert(choice_add_ranks(&render_choice, "0"));
    expect_number("run.time", 1);
    expect_number("run.cpu_time", 0.91);
    expect_number("run.unrecorded_cpu_time", 0.01);
    expect_number("run.exit_status", 0);
}

Test(report_account, a_missing_rank_makes_a_lower_bound)
{
    command(1000, 0);
    observer("n01", 0);
    rank(0, 900);
    expect_number("run.time", 3);
    expect_number("run.cpu_time", NAN);
}

Test(report_account, a_run_without_a_process_is_all_unrecorded)
{
    command(900, W_EXITCODE(2, 0));
    expect_number("run.unrecorded_cpu_time", 0.9);
    expect_number("run.exit_status", 2);
    expect_words(render(report_summary), "perfrt: failed: exit status 2\nperfrt: 3.00 s wall time, "
                                         "900 ms CPU time; no recorded process on n01");
    expect_words(render(report_table), "Failed exit status 2\nRun run");
    expect_words(render(report_html), "\"failure\":\"exit status 2\"");
}

Test(report_account, a_signal_is_named)
{
    command(900, SIGSEGV);
    save_killed(100, -1, SIGSEGV);
    expect_text("run.signal", "SIGSEGV");
    expect_number("run.exit_status", NAN);
    expect_text("run.failure", "killed by SIGSEGV");
}

Test(report_account, the_rank_that_crashed_comes_before_those_that_were_ended)
{
    command(900, W_EXITCODE(139, 0));
    for (int32_t number = 0; number < 8; number++)
        save_killed(100 + number, number, number == 5 ? SIGSEGV : SIGTERM);
    expect_text("run.failure", "exit status 139; SIGSEGV killed rank 5; SIGTERM killed rank 0, "
                               "rank 1, rank 2, rank 3 and 3 more");
}

Test(report_account, a_terminated_worker_is_no_alarm_but_a_crash_is)
{
    command(900, 0);
    save_killed(100, 0, SIGTERM);
    save_killed(101, -1, 0);
    expect_text("run.failure", "null");
    cr_expect_not(strstr(render(report_summary), "died"));
    save_killed(102, -1, SIGABRT);
    expect_text("run.failure", "SIGABRT killed app 102, although the exit status is 0");
}

Test(report_account, the_oom_killer_is_named_only_beside_a_death)
{
    command(900, 0);
    observer("n01", 0);
    build_tally("host.oom_kills", NULL, NULL, 1);
    save_record("n01");
    expect_text("run.failure", "null");
    save_killed(100, -1, SIGKILL);
    expect_text("run.failure", "SIGKILL killed app 100, although the exit status is 0; memory ran "
                               "out, and the kernel's OOM "
                               "killer ended 1 process");
}

Test(report_account, short_commands_are_neither_processes_nor_threads)
{
    command(1000, 0);
    observer("n01", 0);
    timed(1, RECORD_SHORT_COMMANDS, 0, 2900);
    const record_ref sed = build_text(RECORD_TEXT_STRING, "sed");
    struct record_thread *row = working(0, 600);
    row->flags |= RECORD_THREAD_FOLDED;
    row->threads = 300;
    row->origin = sed;
    save_record("short");
    timed(100, RECORD_IS_FIRST, 10, 1000);
    working(0, 100);
    save_record("a");
    expect_number("run.unrecorded_cpu_time", 0.3);
    expect_number("processes.0.pid", 100);
    expect_number("processes.1.pid", NAN);
    expect_number("processes.1.threads.0.threads", 300);
    const char *text = render(report_summary);
    expect_words(text, "1 thread and 300 short commands");
    expect_words(text, "Commands 300 short ones took 600 ms of CPU time: sed x300");
    expect_words(render(report_table), "sed 300 1.00 s 600 ms");
}

static void save_with_peak(int32_t pid, uint64_t start_ms, uint64_t megabytes)
{
    timed(pid, 0, start_ms, 1000);
    build_tally("memory.peak_bytes", NULL, NULL, megabytes * MB)->flags = RECORD_TALLY_PEAK;
    SCOPED_STRING name = new_string("p%d", pid);
    save_record(name);
}

Test(report_account, a_hosts_memory_is_that_of_the_processes_that_ran_together)
{
    save_with_peak(100, 0, 300);
    save_with_peak(101, 100, 400);
    save_with_peak(102, 1100, 600);
    observer("n01", 0);
    build_tally("host.limit_bytes", "cgroup", NULL, 2000 * MB);
    save_record("n01");
    expect_number("hosts.0.sum_of_peaks_bytes", 700e6);
    expect_number("hosts.0.unavailable.peak_bytes.at_least", 600e6);
    expect_text("hosts.0.limited_by", "cgroup");
    expect_words(render(report_summary), ">600 MB at the peak (at most 700 MB), of the cgroup's");
    build_tally("host.resident_bytes", NULL, NULL, 690 * MB);
    save_record("n01");
    expect_number("hosts.0.peak_bytes", 690e6);
    expect_words(render(report_table), "n01 690 MB 700 MB 2.00 GB cgroup");
}

Test(report_account, shared_pages_are_said_to_count_in_each_process)
{
    for (int32_t pid = 100; pid < 105; pid++)
        save_with_peak(pid, 0, 200);
    observer("n01", 0);
    build_tally("host.resident_bytes", NULL, NULL, 1000 * MB);
    save_record("n01");
    expect_words(render(report_summary), "1.00 GB at the peak, with shared pages counted in each");
}

/* One process that wrote 20 MB and had 110 MB, and the kernel's figures for the command. */
static void save_with_kernels(uint64_t written, uint64_t peak)
{
    timed(100, RECORD_IS_FIRST, 10, 1000);
    build_region(working(0, 1000), NULL, "solve", SECOND);
    build_tally("io.read_bytes", NULL, NULL, 0);
    build_tally("io.written_bytes", NULL, NULL, 20 * MB);
    build_tally("memory.peak_bytes", NULL, NULL, 110 * MB)->flags = RECORD_TALLY_PEAK;
    save_record("a");
    observer("n01", 0);
    command(1000, 0);
    build_tally("account.read_bytes", NULL, NULL, 30000);
    build_tally("account.written_bytes", NULL, NULL, written);
    build_tally("account.peak_bytes", NULL, NULL, peak)->flags = RECORD_TALLY_PEAK;
    save_record("command");
}

Test(report_account, rows_that_the_kernel_confirms_are_unmarked)
{
    save_with_kernels(20 * MB + 8192, 111 * MB);
    expect_number("run.written_bytes", 20e6);
    expect_number("run.peak_bytes", 110e6);
    expect_number("hosts.0.peak_bytes", 110e6);
    cr_expect_not(strchr(render(report_table), '>'), "%s", render(report_table));
}

Test(report_account, the_kernel_knows_the_bytes_and_the_peak_of_what_has_no_row)
{
    save_with_kernels(920 * MB, 251 * MB);
    expect_number("run.written_bytes", 920e6);
    expect_number("run.peak_bytes", 251e6);
    expect_number("hosts.0.unavailable.peak_bytes.at_least", 251e6);
    expect_words(render(report_table), "all 0 B 920 MB");
    expect_words(render(report_table), "all 251 MB");
    observer("n01", 50); /* an orphan, of which the command knows nothing */
    expect_number("run.written_bytes", NAN);
    expect_number("run.unavailable.peak_bytes.at_least", 251e6);
}

Test(report_account, without_the_kernels_figures_a_gap_makes_lower_bounds)
{
    save_with_kernels(0, 0);
    command(1000, 0);
    expect_number("run.written_bytes", 20e6);
    command(2000, 0);
    expect_number("run.unavailable.written_bytes.at_least", 20e6);
    expect_words(render(report_summary), "task-clock >1.00 s");
    command(1000, 0);
    observer("n01", 0)->state = RECORD_RUNNING;
    save_record("n01");
    expect_number("run.unavailable.written_bytes.at_least", 20e6);
}

Test(report_account, a_damaged_record_is_named_in_each_format)
{
    save_with_kernels(0, 0);
    command(1500, 0);
    timed(101, 0, 10, 1000);
    working(0, 500);
    cr_assert_eq(truncate(save_record("cut"), 100), 0);
    expect_number("run.cpu_time", 1.5);
    expect_number("run.unavailable.written_bytes.at_least", 20e6);
    cr_expect(strstr(json_string_value(json_at(render_json(), "damaged_records.0.path")), "cut"));
    expect_words(render(report_table), "Damaged cut.perfrt is left out");
    expect_words(render(report_table), "solve >1 >1.00 s >1.00 s");
    expect_words(render(report_html), "cut.perfrt is left out");
    expect_words(render(report_csv), ",damaged_record,");
    expect_words(render(report_summary), "the sums over processes: a record is damaged");
    expect_words(render(report_summary), "solve >1.00 s");
    render_view.by = BY_HOST;
    expect_words(render(report_table), "solve n01 >1 >1 ");
}

Test(report_account, the_rank_that_failed_first_is_named)
{
    command(900, W_EXITCODE(3, 0));
    save_killed(100, 0, SIGTERM);
    rank(1, 800)->wait_status = W_EXITCODE(3, 0);
    save_record("rank1");
    expect_text("run.failure", "exit status 3; rank 1 exited with status 3; SIGTERM killed rank 0");
    expect_text("processes.0.signal", "SIGTERM");
    expect_number("processes.0.exit_status", NAN);
    expect_number("processes.1.exit_status", 3);
    expect_words(render(report_csv), ",exit_status,signal,");
    expect_words(render(report_summary), "output of rank 1");
    struct record_header *earlier = rank(0, 100);
    earlier->start_unix_ns -= 100 * (uint64_t)MS;
    earlier->wait_status = W_EXITCODE(7, 0);
    save_record("rank0");
    expect_words(render(report_summary), "exit status 3; rank 0 failed first, with status 7");
}

Test(report_account, the_process_whose_status_a_script_passes_on_is_named)
{
    command(900, W_EXITCODE(3, 0));
    timed(100, RECORD_HAS_STATUS, 10, 100)->wait_status = W_EXITCODE(1, 0);
    save_record("probe");
    expect_text("run.failure", "exit status 3");
    timed(101, RECORD_HAS_STATUS, 200, 100)->wait_status = W_EXITCODE(3, 0);
    save_record("cause");
    expect_text("run.failure", "exit status 3; app 101 exited with status 3");
}

static void save_confined(int32_t pid, uint64_t cpu_bits)
{
    timed(pid, 0, 0, 1000);
    struct record_thread *thread = build_thread(0);
    thread->reason = REASON_NO_WORKER;
    thread->values[COLUMNS] = cpu_bits;
    SCOPED_STRING name = new_string("p%d", pid);
    save_record(name);
}

Test(report_account, confined_threads_with_cpus_of_their_own_are_told_from_those_that_share)
{
    save_confined(100, 1);
    save_confined(101, 2);
    expect_words(render(report_summary), "2 on CPUs 0-1, each with one of its own (no workers)");
    save_confined(101, 3);
    expect_words(render(report_summary), "2 confined to parts of CPUs 0-1");
    save_confined(100, 3);
    expect_words(render(report_summary), "2 confined to CPUs 0-1");
}
