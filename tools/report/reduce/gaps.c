#include "tools/lib/memory.h"
#include "tools/report/reduce/overview.h"

/* What a healthy run leaves unrecorded, with room to spare: the start and end of each process,
 * whose memory the kernel has to free, and a launcher's or container engine's own work. */
static const double SECONDS_A_PROCESS = 0.002, SECONDS_A_BYTE = 0.3e-9, SECONDS_A_LAUNCH = 1,
                    SECONDS_A_RANK = 0.02;
/* After a thread's last reading come the runtime's helpers that read /proc for it, and its exit. */
static const double SECONDS_A_THREAD = 0.0006;
/* Likewise for bytes, beside the records: perfrt reads /proc and /sys, and so does a launcher. */
static const double BYTES_A_PROCESS = 32e3, BYTES_A_RUN = 256e3, BYTES_A_LAUNCH = 8e6;
/* The kernel's two peaks of one process differ by what each CPU has not yet added. */
static const double PEAK_SLACK = 8e6, LAUNCHERS_PEAK = 100e6;
static const double NOTABLE_SHARE = 0.02, NOTABLE_SECONDS = 0.1, NOTABLE_UNOBSERVED_SECONDS = 0.005;
static const double LARGE_SHARE = 0.1, JITTER_SECONDS = 0.001;

static const char NO_ROW[] = "some of what ran has no row";
static const char UNOBSERVED[] = "no observer followed the whole run";

static double processes_of(const struct overview *overview)
{
    return (double)(overview->all.processes + overview->shorts.commands);
}

static double unusual_unrecorded(const struct overview *overview)
{
    const struct account *account = &overview->account;
    double seconds =
        SECONDS_A_PROCESS * processes_of(overview) +
        SECONDS_A_THREAD * fmax((double)overview->all.threads - (double)overview->all.processes, 0);
    for (uint32_t h = 0; h < account->host_count; h++)
        seconds += SECONDS_A_BYTE * account->hosts[h].memory.peaks.sum.number;
    const double launch = account->has_outsiders
                              ? SECONDS_A_LAUNCH + SECONDS_A_RANK * (double)overview->ranks_read
                              : 0;
    const double all = account->unrecorded.number;
    if (isnan(all))
        return NAN;
    /* What was seen to run without the runtime is no ordinary cost, however many processes ran. */
    const double seen = tally_of(&account->observed, "unrecorded.cpu_ns", NULL).number / 1e9;
    return fmax(fmax(all - launch, fmin(all, account->unrecorded_in_ranks)) - seconds,
                !account->has_outsiders && seen > 0 ? fmin(all, seen) - SECONDS_A_PROCESS : NAN);
}

static bool lacks_rows(const struct overview *overview, bool unobserved)
{
    const double unusual = overview->gaps.unusual_unrecorded;
    const double cpu_time = overview->account.cpu_time.number;
    return unusual >= JITTER_SECONDS + LARGE_SHARE * cpu_time ||
           (unusual >= (unobserved ? NOTABLE_UNOBSERVED_SECONDS : NOTABLE_SECONDS) &&
            unusual >= NOTABLE_SHARE * cpu_time);
}

/* What was not seen of them is unrecorded, so the kernel's account tells how much that can be. */
static bool killed_commands_matter(const struct overview *overview)
{
    const double cpu_time = overview->account.cpu_time.number;
    return overview->shorts.has_unread &&
           (!(value_whole(overview->account.unrecorded) < LARGE_SHARE * cpu_time) ||
            overview->gaps.unusual_unrecorded >= NOTABLE_SHARE * cpu_time);
}

/* Not for the bare preload, which never has one. */
static bool misses_an_observer(const struct account *account)
{
    bool misses = account->warnings.count || account->lacks.accounts;
    for (uint32_t h = 0; h < account->host_count; h++) {
        const struct host_account *host = &account->hosts[h];
        misses |= host->observer == OBSERVER_KILLED ||
                  (host->observer == OBSERVER_NONE && account->of_commands.parts);
    }
    return misses;
}

/* Whether the commands have waited for all that ran, so that the kernel's figures hold it. */
static bool commands_hold_all(const struct account *account)
{
    bool all = account->commands && !isnan(value_whole(account->cpu_time));
    for (uint32_t h = 0; h < account->host_count; h++)
        all &= !(account->hosts[h].observed > 0);
    return all;
}

static double kernels_figure(const struct overview *overview, const char *name)
{
    return value_whole(tally_of(&overview->account.of_kernel, name, NULL));
}

/* Why numbers that need no CPU time may lack a part. */
static const char *gap_in_tallies(const struct overview *overview, bool is_held)
{
    const struct account *account = &overview->account;
    if (overview->gaps.work)
        return overview->gaps.work;
    if (is_held && !isnan(kernels_figure(overview, "account.read_bytes")))
        return NULL;
    if (misses_an_observer(account))
        return UNOBSERVED;
    return !account->has_outsiders &&
                   (tallies_find(&account->observed, "unrecorded.cpu_ns", NULL) ||
                    tallies_find(&account->observed, "host.cut_off", NULL))
               ? NO_ROW
               : NULL;
}

/* At most this much of the kernel's count of bytes is not the programs'. */
static double own_bytes(const struct overview *overview)
{
    const struct account *account = &overview->account;
    return BYTES_A_RUN + BYTES_A_PROCESS * processes_of(overview) + 2 * account->record_bytes +
           (account->has_outsiders ? BYTES_A_LAUNCH : 0);
}

static bool bytes_exceed(const struct overview *overview, double kernels, struct value rows)
{
    return kernels - own_bytes(overview) > fmax(rows.number, 0);
}

/* The rows' sum is the better figure while the kernel's agrees with it. `limited` is that sum with
 * what else is known to be missing. */
static struct value run_bytes(const struct overview *overview, double kernels, struct value rows,
                              struct value limited, bool is_held)
{
    const double own = own_bytes(overview);
    const bool exceeds = bytes_exceed(overview, kernels, rows);
    if (!is_held || isnan(kernels))
        return exceeds ? value_at_least(kernels - own, NO_ROW) : limited;
    if (!exceeds && !rows.partial && !overview->account.lacks.processes)
        return rows;
    if (own <= NOTABLE_SHARE * kernels)
        return value_of(kernels);
    return exceeds ? (struct value){kernels, .estimated = true} : limited;
}

static bool peak_exceeds(const struct account *account, double kernels, double rows)
{
    return kernels > (1 + NOTABLE_SHARE) * fmax(rows, 0) + PEAK_SLACK &&
           (!account->has_outsiders || kernels > LAUNCHERS_PEAK);
}

static void settle_tallies(struct overview *overview, const char *gap, bool is_held)
{
    static const char *const bytes[][2] = {{"io.read_bytes", "account.read_bytes"},
                                           {"io.written_bytes", "account.written_bytes"}};
    static const char peak[] = "memory.peak_bytes";
    struct tallies *tallies = &overview->tallies;
    struct gaps *gaps = &overview->gaps;
    struct value rows[COUNT_OF(bytes)];
    for (size_t i = 0; i < COUNT_OF(bytes); i++) {
        rows[i] = tally_of(tallies, bytes[i][0], NULL);
        gaps->has_more_bytes |=
            bytes_exceed(overview, kernels_figure(overview, bytes[i][1]), rows[i]);
    }
    const struct value largest = tally_of(tallies, peak, NULL);
    const double kernels = kernels_figure(overview, "account.peak_bytes");
    gaps->has_larger_process = peak_exceeds(&overview->account, kernels, largest.number);
    tallies_limit(tallies,
                  !gap && (gaps->has_more_bytes || gaps->has_larger_process) ? NO_ROW : gap);

    for (size_t i = 0; i < COUNT_OF(bytes); i++)
        tallies_replace(tallies, bytes[i][0],
                        run_bytes(overview, kernels_figure(overview, bytes[i][1]), rows[i],
                                  tally_of(tallies, bytes[i][0], NULL), is_held));
    if (gaps->has_larger_process || (is_held && !isnan(kernels))) {
        const bool rows_hold = !gaps->has_larger_process && !isnan(value_whole(largest));
        tallies_replace(
            tallies, peak,
            rows_hold ? largest
                      : value_at_least(fmax(kernels, largest.number), is_held ? NULL : NO_ROW));
    }
}

/* The processes' peaks need not have come at the same time, and the observer looks only now and
 * then. So what did occur is the peak only if those peaks leave no room for much more. */
static void settle_host_memory(const struct overview *overview, struct host_memory *memory,
                               const char *gap)
{
    static const double CLOSE_SHARE = 0.05;
    const double largest = fmax(memory->peaks.known ? memory->peaks.max : NAN, memory->largest);
    if (!gap && peak_exceeds(&overview->account, memory->kernels_peak, largest))
        gap = NO_ROW;
    if (!isnan(memory->sum_of_peaks.number))
        value_limit(&memory->sum_of_peaks, value_at_least(0, gap));
    memory->largest =
        gap && memory->kernels_peak > 0 ? fmax(largest, memory->kernels_peak) : largest;
    const double occurred = fmax(memory->largest, memory->resident.number);
    if (isnan(occurred)) {
        memory->processes = memory->sum_of_peaks;
        return;
    }
    if (!gap && isnan(value_whole(memory->sum_of_peaks)))
        gap = "not every process left its peak";
    if (!gap && memory->sum_of_peaks.number > (1 + CLOSE_SHARE) * occurred + PEAK_SLACK)
        gap = "nothing saw whether the processes had their peaks at the same time";
    const double launch = overview->account.has_outsiders ? LAUNCHERS_PEAK : 0;
    if (!gap && occurred > (1 + CLOSE_SHARE) * memory->sum_of_peaks.number + PEAK_SLACK + launch)
        gap = NO_ROW;
    memory->processes = value_at_least(occurred, gap);
}

void gaps_settle(struct overview *overview)
{
    struct gaps *gaps = &overview->gaps;
    struct account *account = &overview->account;
    const bool unobserved = misses_an_observer(account), is_held = commands_hold_all(account);
    gaps->unusual_unrecorded = unusual_unrecorded(overview);
    gaps->work = account->lacks.processes;
    if (!gaps->work && lacks_rows(overview, unobserved))
        gaps->work = NO_ROW;
    if (!gaps->work && killed_commands_matter(overview))
        gaps->work = "a short command was killed, as by SIGPIPE";
    if (!gaps->work && unobserved && account->cpu_time.partial)
        gaps->work = UNOBSERVED;

    if (gaps->work)
        totals_add(&overview->all.counts, NULL, NULL, 0);
    for (uint32_t p = 0; account->lacks.processes && p < overview->program_count; p++)
        totals_add(&overview->programs[p].counts, NULL, NULL, 0);
    if (account->lacks.processes)
        call_tree_note_loss(&overview->regions, account->lacks.processes, true);
    const char *gap = gap_in_tallies(overview, is_held);
    for (uint32_t h = 0; h < account->host_count; h++)
        settle_host_memory(overview, &account->hosts[h].memory, gap);
    settle_tallies(overview, gap, is_held);
}
