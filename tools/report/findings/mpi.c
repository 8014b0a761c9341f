/* Findings about MPI's call sites: waiting, and messages too small to be worth their cost. */
#include "tools/report/findings/findings.h"
#include "tools/report/reduce/roles.h"

static const double LEAST_SECONDS = 0.1, LEAST_SHARE = 0.1, LEAST_SCATTERED_SHARE = 0.2;
/* A call this short costs its latency, and waits for nobody's work. */
static const double SHORT_CALL = 10e-6;
/* How long a rank that is ready to run may go without a CPU, on a crowded host. */
static const double TIME_SLICES = 0.025;
static const double LEAST_TINY_MESSAGES = 10000;
enum { TINY_CLASSES = 9, NAMED_RANKS = 4 }; /* under 256 bytes */

struct starvation starvation_of(const struct process *process, const struct mpi_split *split)
{
    const struct thread *thread = process->threads;
    if (!process->thread_count || !(thread->waited.number > 0))
        return (struct starvation){0};
    const double waited = thread->waited.number, blocked = fmax(thread->blocked_time.number, 0);
    const double blocked_outside = fmax(time_blocked_outside_mpi(process, thread),
                                        fmax(blocked - split->init_and_finalize.number, 0));
    const double ready_outside =
        fmax(split->work * (1 - blocked_outside / split->computing.number), 0);
    return (struct starvation){waited, fmin(waited, ready_outside),
                               ready_outside * fmin(waited / (split->time.number - blocked), 1)};
}

/* Lower bounds and parts of a run are not judged. */
static bool can_judge(const struct mpi_calls *calls)
{
    return calls->count && !calls->pattern && !calls->trust.partial && total_max(&calls->wall) > 0;
}

static double calls_of(const struct mpi_row *row)
{
    return fmax(row->calls.number - row->empty_polls.number, 1);
}

static bool names(const struct mpi_row *row, int32_t rank)
{
    for (uint32_t i = 0; i < row->culprit_count; i++)
        if (row->culprits[i] == rank)
            return true;
    return false;
}

static bool may_be_for(const struct mpi_row *row, int32_t rank)
{
    return names(row, rank) || row->whom == WHOM_UNKNOWN || row->whom == WHOM_MANY;
}

const struct mpi_row *mpi_site_waiting_for(const struct mpi_calls *calls, int32_t rank, double loss)
{
    const struct mpi_row *most = NULL;
    for (uint32_t i = 0; can_judge(calls) && i < calls->count; i++) {
        const struct mpi_row *row = &calls->rows[calls->order[i]];
        if (may_be_for(row, rank) &&
            row->waiting.number - row->aside >= loss * calls->processes / 5 &&
            (!most || row->waiting.number > most->waiting.number))
            most = row;
    }
    return most;
}

/* For each rank on average, or 0 if something else explains it. */
static double loss_at(const struct findings *findings, const struct mpi_calls *calls,
                      const struct mpi_row *row)
{
    const struct unevenness *unevenness = &findings->unevenness;
    const double waiting = row->waiting.number - row->aside;
    if (!(waiting >= row->time.sum.number / 2 && waiting >= SHORT_CALL * calls_of(row)) ||
        (findings->has_slow_rank && may_be_for(row, unevenness->computing.slowest)))
        return 0;
    const double starved =
        unevenness->starved_outside_mpi +
        fmin(2 * unevenness->starved, TIME_SLICES * calls_of(row) / (double)row->time.known);
    return waiting / (double)row->time.known >= 2 * starved ? waiting / calls->processes : 0;
}

static const char *remedy_for(const struct mpi_row *row)
{
    if (row->poll_time > row->waiting.number / 2)
        return "these calls found nothing: if the rank has work to do between them, test less "
               "often; otherwise have the other rank send earlier";
    if (row->whom == WHOM_EACH_IN_TURN)
        return "the work is even over the run but not within a step, or the ranks depend on each "
               "other in a chain: even out each step, synchronise less often, or start the "
               "exchange early and compute before waiting";
    return row->kind == MPI_KIND_POINT_TO_POINT
               ? "have the late rank send or receive earlier, give it less work before that, or "
                 "start the exchange early and compute before waiting"
               : "even out the work before this call, or use its non-blocking form and compute "
                 "before waiting; --by rank shows each rank's regions";
}

static void add_wait(struct findings *findings, const struct mpi_calls *calls,
                     const struct mpi_row *row, double loss, double all)
{
    SCOPED_STRING site = mpi_row_phrase(row);
    SCOPED_STRING whom = row->whom == WHOM_EACH_IN_TURN ? new_string("each other in turn")
                                                        : mpi_row_whom(row, NAMED_RANKS);
    const double wall = total_max(&calls->wall);
    struct finding *finding = APPEND(findings->items, findings->count);
    *finding = (struct finding){
        .rule = "mpi-wait",
        .region = row->call,
        .text = new_string("the ranks wait%s%s%s in %s: %s a rank, %.0f%% of the run",
                           whom ? " for " : "", whom ? whom : "",
                           row->is_indirect ? ", through others," : "", site,
                           saving_text(loss).text, percent_of_run(findings, loss, wall)),
        .remedy = remedy_for(row),
        .lost = loss,
    };
    if (all > loss)
        string_append(&finding->text, ", ", "and %.0f%% with the other sites",
                      percent_of_run(findings, all, wall));
    for (uint32_t i = 0; i < row->culprit_count; i++)
        *APPEND(finding->ranks.items, finding->ranks.count) =
            (struct rank_range){row->culprits[i], row->culprits[i]};
}

void rule_mpi_wait(struct findings *findings, const struct mpi_calls *calls)
{
    if (!can_judge(calls))
        return;
    const double wall = total_max(&calls->wall);
    const uint32_t before = findings->count;
    const struct mpi_row *worst = NULL;
    double all = 0, most = 0;
    for (uint32_t i = 0; i < calls->count; i++) {
        const struct mpi_row *row = &calls->rows[calls->order[i]];
        const double loss = loss_at(findings, calls, row);
        if (loss >= fmax(LEAST_SECONDS, LEAST_SHARE * wall))
            add_wait(findings, calls, row, loss, 0);
        all += loss;
        worst = loss > most ? row : worst;
        most = fmax(most, loss);
    }
    if (worst && findings->count == before &&
        all >= fmax(2 * LEAST_SECONDS, LEAST_SCATTERED_SHARE * wall))
        add_wait(findings, calls, worst, most, all);
}

struct messages {
    double all, tiny, tiny_bytes;
};

static struct messages sent_by(const struct mpi_row *row)
{
    struct messages sent = {0};
    for (uint32_t c = 0; c < row->size_count; c++) {
        sent.all += row->sizes[c].sent_messages;
        sent.tiny += c < TINY_CLASSES ? row->sizes[c].sent_messages : 0;
        sent.tiny_bytes += c < TINY_CLASSES ? row->sizes[c].sent_bytes : 0;
    }
    return sent;
}

/* Its time, but for waits and large transfers. */
static double overhead_of(const struct mpi_row *row)
{
    const double time = row->time.sum.number - row->poll_time;
    if (row->aside > time / 2 || row->kind == MPI_KIND_OTHER || row->kind == MPI_KIND_MANAGING)
        return 0;
    const double share = time < SHORT_CALL * calls_of(row) || row->kind == MPI_KIND_LOCAL
                             ? 1
                             : (row->time.sum.number - row->waiting.number) / time;
    double overhead = 0;
    for (uint32_t c = 0; c < row->class_count; c++)
        if (row->classes[c].size_class < TINY_CLASSES ||
            row->classes[c].time < SHORT_CALL * row->classes[c].calls)
            overhead += row->classes[c].time;
    return fmax(overhead * share, 0);
}

void rule_tiny_messages(struct findings *findings, const struct mpi_calls *calls)
{
    if (!can_judge(calls) || calls->size_trust.partial)
        return;
    const struct mpi_row *worst = NULL;
    struct messages run = {0}, most = {0};
    double overhead = 0;
    for (uint32_t i = 0; i < calls->count; i++) {
        const struct mpi_row *row = &calls->rows[calls->order[i]];
        const struct messages sent = sent_by(row);
        run.all += sent.all;
        run.tiny += sent.tiny;
        overhead += overhead_of(row);
        if (sent.tiny > most.tiny) {
            worst = row;
            most = sent;
        }
    }
    const double wall = total_max(&calls->wall);
    const double loss = fmin(overhead, 2 * SHORT_CALL * run.tiny) / calls->processes;
    if (!worst || most.tiny < LEAST_TINY_MESSAGES * (double)worst->time.known ||
        run.tiny < run.all / 2 || loss < fmax(LEAST_SECONDS, LEAST_SHARE * wall))
        return;
    SCOPED_STRING site = mpi_row_phrase(worst);
    *APPEND(findings->items, findings->count) = (struct finding){
        .rule = "tiny-messages",
        .region = worst->call,
        .text = new_string("%s sends %s messages of %.0f bytes on average; such tiny ones cost "
                           "%s a rank, %.0f%% of the run",
                           site, quantity_count(most.tiny).text, most.tiny_bytes / most.tiny,
                           saving_text(loss).text, percent_of_run(findings, loss, wall)),
        .remedy = worst->has_peers
                      ? "gather what goes to one rank in a buffer or a derived type, and send it "
                        "as one message"
                      : "put several values into one call, or make the call less often",
        .lost = loss,
    };
}
