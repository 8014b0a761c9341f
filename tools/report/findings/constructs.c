/* Findings about what the threads of OpenMP's teams wait for. */

#include "tools/lib/memory.h"
#include "tools/report/findings/findings.h"

/* A wait for a lock or for a turn brings one as long at the next barrier. */
static const double CAUSING_SHARE = 1.0 / 3;
static const double SHORT_CALL_SECONDS = 100e-6;

static void add_member(struct team_loss *team, const struct thread *thread,
                       const struct membership *member)
{
    for (int kind = 0; kind < WAIT_KINDS; kind++)
        team->waits[kind] += member->waits[kind].number;
    team->tasks += member->tasks;
    total_add_value(&team->own_work, thread->threads > 1
                                         ? VALUE_UNKNOWN
                                         : value_of(member->work.number - member->tasks));
    const double starved = fmax(0, thread->waited.number);
    team->starved = fmax(team->starved, starved);
    team->most_true_work =
        fmax(team->most_true_work, thread->threads > 1 ? 0 : member->work.number - starved);
    spread_add(&team->work, thread->threads > 1 ? NAN : member->work.number,
               (int32_t)thread->id.index, NAN);
}

/* While a thread has no CPU, the others wait for it. But one that spins as it waits lacks a CPU
 * too, and does not excuse another's having more to do. */
static double loss_despite_cpus(const struct team_loss *team)
{
    const double uneven = team->most_true_work - total_mean(&team->work.time);
    return fmax(team->lost - team->starved, uneven > 0 ? fmin(uneven, team->lost) : 0);
}

void team_losses_add(struct team_losses *all, const struct process *process)
{
    const struct process_teams teams = process_teams_of(process);
    SCOPED struct team_loss *own = new_array(teams.count, sizeof *own);
    for (uint32_t t = 0; t < process->thread_count; t++)
        for (uint32_t m = 0; m < teams.threads[t].count; m++)
            add_member(&own[teams.threads[t].accounts[m]], &process->threads[t],
                       &teams.threads[t].items[m]);
    for (uint32_t i = 0; i < teams.count; i++) {
        const struct team_account *account = &teams.accounts[i];
        struct team_loss *team = &own[i];
        team->wall = wall_of(process);
        /* Teams of several masters run side by side. */
        team->lost =
            (account->waiting - account->waiting_for_mpi) / account->team * account->longest_span;
        if (account->problem || account->is_inlined ||
            !loss_matters(loss_despite_cpus(team), team->wall))
            continue;
        const struct key *key = keyset_add(&all->names, 0, account->name);
        struct team_loss *worst = ELEMENT(all->worst, all->count, key->id);
        team->account = *account;
        team->account.name = key->text;
        team->rank = process->header.rank;
        team->pid = process->header.pid;
        if (team->lost > worst->lost)
            *worst = *team;
    }
}

struct cause {
    const char *rule, *remedy;
    char *detail;
};

/* The record does not say whether the work was a loop's. */
#define REMEDY_SPLIT_EVENLY                                                                        \
    "give an uneven loop schedule(dynamic) or schedule(guided); move what one thread does alone, " \
    "as in single or if(0) tasks, into tasks that others can take"
#define REMEDY_SEE_THREADS "; --by thread shows each thread"

static struct cause uneven_work(const struct team_loss *team)
{
    const struct spread *work = &team->work;
    const bool is_steady = work->time.max - total_mean(&work->time) > team->lost / 2;
    const bool is_inside = team->waits[WAIT_AT_BARRIER] > team->waits[WAIT_AT_END];
    const char *where = is_inside ? "at the barriers inside it" : "at its end";
    return (struct cause){
        "thread-imbalance",
        is_inside ? REMEDY_SPLIT_EVENLY "; drop needless barriers with nowait" REMEDY_SEE_THREADS
                  : REMEDY_SPLIT_EVENLY REMEDY_SEE_THREADS,
        is_steady ? new_string("%s, as thread %d worked %s and thread %d only %s", where,
                               work->slowest, quantity_time(work->time.max).text, work->fastest,
                               quantity_time(work->time.min).text)
                  : new_string("%s, and not always for the same one", where)};
}

/* A thread in a barrier would take any task that is ready. So what the threads' own work does not
 * explain there was for tasks, as far as those ran long enough to keep all others waiting. */
static double waiting_for(const struct team_loss *team, enum wait_kind kind)
{
    if (kind != WAIT_FOR_TASKS)
        return team->waits[kind];
    const double size = team->account.team / team->account.span;
    const double uneven = fmax(0, size * (team->own_work.max - total_mean(&team->own_work)));
    const double unexplained = team->waits[WAIT_AT_END] + team->waits[WAIT_AT_BARRIER] -
                               team->account.waiting_for_mpi - uneven;
    const double in_barriers = fmin(unexplained, team->tasks * (size - 1));
    return team->waits[kind] + (in_barriers > uneven ? in_barriers : 0);
}

static struct cause cause_of(const struct team_loss *team)
{
    static const struct {
        const char *rule, *detail, *remedy;
    } causes[WAIT_KINDS] = {
        [WAIT_FOR_TASKS] = {"task-wait", "for tasks",
                            "make more tasks that can run at once: shorten chains of dependences, "
                            "split long tasks, and wait for them later"},
        [WAIT_FOR_CRITICAL] = {"contention", "to enter a critical section",
                               "do less inside it, or use a reduction or a copy for each thread"},
        [WAIT_FOR_LOCK] = {"contention", "for a lock",
                           "hold it more briefly, or give parts of the data locks of their own"},
        [WAIT_FOR_ORDER] = {"contention", "for their turn in an ordered loop",
                            "move work out of the ordered part, and try schedule(static, 1)"},
    };
    const struct team_account *account = &team->account;
    int worst = WAIT_FOR_TASKS;
    for (int kind = worst; kind < WAIT_KINDS; kind++)
        worst = waiting_for(team, kind) > waiting_for(team, worst) ? kind : worst;
    if (waiting_for(team, worst) >= CAUSING_SHARE * account->waiting)
        return (struct cause){causes[worst].rule, causes[worst].remedy,
                              new_string("%s", causes[worst].detail)};
    const double each = account->span / (double)account->forks;
    if (each < SHORT_CALL_SECONDS && account->common_waiting > account->waiting / 2)
        return (struct cause){
            "short-construct",
            "put one parallel construct around the outer loop, or add an if clause for small sizes",
            new_string("to fork and join, as its %s calls took only %s each",
                       quantity_count((double)account->forks).text, quantity_time(each).text)};
    return uneven_work(team);
}

void rule_team_waits(struct findings *findings)
{
    const struct team_losses *all = &findings->team_losses;
    for (uint32_t i = 0; i < all->count; i++) {
        const struct team_loss *team = &all->worst[i];
        const struct cause cause = cause_of(team);
        SCOPED_STRING whose = name_team(&findings->unevenness, team->rank, team->pid,
                                        (uint32_t)all->names.keys[i]->uses);
        *APPEND(findings->items, findings->count) = (struct finding){
            .rule = cause.rule,
            .region = team->account.name,
            .text = new_string(
                "the threads%s wait for %.0f%% of their time in '%s'%s, mostly %s; "
                "that costs %s, %.0f%% of the run",
                whose,
                100 * (team->account.waiting - team->account.waiting_for_mpi) / team->account.team,
                team->account.name,
                team->account.waiting_for_mpi > team->account.team / 100 ? " apart from MPI" : "",
                cause.detail, saving_text(team->lost).text,
                percent_of_run(findings, team->lost, team->wall)),
            .remedy = cause.remedy,
            .ranks = one_rank(team->rank),
            .lost = team->lost,
        };
        release(cause.detail);
    }
}
