/* Whom each call site has waited for.
 *
 * To need no second pass, it keeps each rank's longest waits, and the ranks of each group that
 * spent least time in a collective call. */
#include <stdlib.h>
#include <string.h>

#include "tools/report/reduce/mpi_waits.h"
#include "tools/report/reduce/parallel.h"

/* A rank keeps its longest waits: many in a small job, and a few in a large one. */
enum { WAITS_A_JOB = 1 << 12, LEAST_WAITS_A_RANK = 8 };
enum { IN_TURN = -2, MANY = -3 }; /* in place of a rank */

/* Of a row's waiting, which those who are named must account for. */
static const double NAMED_SHARE = 0.6;
/* Of the waiting for them: if they do that much of it themselves, they take turns. */
static const double MUTUAL_SHARE = 0.7;
/* A row that waits for less of its time than this has only the noise of its transfers. */
static const double LEAST_WAITING_SHARE = 0.2;

struct wait {
    uint32_t row;
    int32_t waiter, awaited; /* `waiter` is -1 in a collective */
    float calls, time, bytes;
    bool is_indirect;
};

struct rank {
    int32_t rank;
    int32_t awaited; /* whom it has waited for most, or -1 */
    float waited;    /* for that one */
    float computing;
    uint32_t first_wait, wait_count;
    uint32_t root; /* the position of the rank whose work has kept it waiting; may be its own */
    enum { UNSEEN, ON_THE_WAY, SETTLED } state;
};

/* The ranks of one group in a collective call, from one site or from all. */
struct group {
    uint32_t row, size;
    uint32_t all_sites; /* the group for all of them, which is its own for that one */
    struct total time;  /* a part for each member */
    uint32_t sometimes_last;
    struct member {
        int32_t rank;
        float time;
    } * quickest; /* one more than can be named, least time first */
    uint32_t quickest_count;
    struct {
        double time, calls, quick_calls;
    } at_hand;
};

struct mpi_blame {
    struct rank *ranks; /* ascending */
    uint32_t rank_count;
    bool has_namesakes;    /* the run has several launches, whose ranks cannot be told apart */
    float usual_computing; /* of a rank that keeps nobody waiting */
    struct wait *waits;
    uint32_t wait_count;
    struct keyset group_keys;
    struct group *groups; /* by id in `group_keys` */
    uint32_t group_count;
};

/* A rank that comes last is through at once, in a fraction of what its calls take on average. */
static void add_calls(struct group *group, const struct process *process,
                      const struct call_site *site)
{
    double calls = 0;
    for (uint32_t d = 0; d < MPI_DURATION_CLASSES; d++)
        calls += (double)site->calls_by_duration[d];
    const double time = mpi_site_time(site);
    for (uint32_t d = 0; d + 1 < MPI_DURATION_CLASSES; d++)
        if (ticks_to_seconds(process, 1ULL << (8 + 2 * d)) * calls <= time)
            group->at_hand.quick_calls += (double)site->calls_by_duration[d];
    group->at_hand.calls += calls;
    group->at_hand.time += time;
}

static void add_member(struct group *group, int32_t rank)
{
    if (group->at_hand.calls == 0)
        return;
    const struct member member = {rank, (float)group->at_hand.time};
    total_add(&group->time, member.time);
    group->sometimes_last += 4 * group->at_hand.quick_calls * group->size >= group->at_hand.calls;
    memset(&group->at_hand, 0, sizeof group->at_hand);
    if (group->quickest_count <= MPI_MOST_NAMED)
        (void)APPEND(group->quickest, group->quickest_count);
    else if (member.time >= group->quickest[MPI_MOST_NAMED].time)
        return;
    uint32_t at = group->quickest_count - 1;
    for (; at && group->quickest[at - 1].time > member.time; at--)
        group->quickest[at] = group->quickest[at - 1];
    group->quickest[at] = member;
}

static uint32_t group_of(struct mpi_blame *blame, const struct call_site *site, const char *name,
                         uint32_t row)
{
    const struct key *key =
        keyset_add(&blame->group_keys, (uint64_t)site->group_size << 32 | site->group_id, name);
    if (key->uses == 1)
        *APPEND(blame->groups, blame->group_count) =
            (struct group){.row = row, .size = site->group_size, .all_sites = key->id};
    return key->id;
}

static void add_collectives(struct mpi_calls *calls, const struct process *process,
                            const uint32_t rows[], const bool chosen[])
{
    struct mpi_blame *blame = calls->blame;
    SCOPED uint32_t *touched = NULL;
    uint32_t count = 0;
    for (uint32_t s = 0; s < process->site_count; s++) {
        const struct call_site *site = &process->sites[s];
        const struct mpi_row *row = &calls->rows[rows[s]];
        if (!chosen[s] || site->group_size < 2 || row->kind < MPI_KIND_ALL_TO_ALL)
            continue;
        char number[16];
        snprintf(number, sizeof number, "%u", rows[s]);
        const uint32_t all = group_of(blame, site, row->call, rows[s]);
        const uint32_t own = group_of(blame, site, number, rows[s]);
        blame->groups[own].all_sites = all;
        add_calls(&blame->groups[*APPEND(touched, count) = all], process, site);
        add_calls(&blame->groups[*APPEND(touched, count) = own], process, site);
    }
    for (uint32_t i = 0; i < count; i++)
        add_member(&blame->groups[touched[i]], process->header.rank);
}

/* The one rank that it has exchanged messages with, and so the one that even its polls were for.
 * Else -1. */
static int32_t only_peer(const struct mpi_calls *calls, const struct process *process,
                         const uint32_t rows[])
{
    for (uint32_t s = 0; s < process->site_count; s++)
        if (process->sites[s].group_size && calls->rows[rows[s]].kind == MPI_KIND_LOCAL)
            return -1;
    return process->peer_count == 1 && !isnan(value_whole(mpi_traffic_trust(process)))
               ? process->peers->rank
               : -1;
}

static int by_awaited(const void *left, const void *right)
{
    const struct wait *a = left, *b = right;
    return a->awaited != b->awaited ? ORDER(a->awaited, b->awaited) : ORDER(a->row, b->row);
}

static int by_row(const void *left, const void *right)
{
    const struct wait *a = left, *b = right;
    return a->row != b->row ? ORDER(a->row, b->row) : ORDER(a->awaited, b->awaited);
}

static int longest_first(const void *left, const void *right)
{
    const struct wait *a = left, *b = right;
    return a->time != b->time ? ORDER(b->time, a->time) : by_awaited(a, b);
}

/* Leaves one for each row and awaited rank, and notes whom `rank` has waited for most. */
static uint32_t merge_waits(struct wait waits[], uint32_t count, struct rank *rank)
{
    uint32_t merged = 0;
    float for_this_one = 0;
    qsort(waits, count, sizeof *waits, by_awaited);
    for (uint32_t i = 0; i < count; i++) {
        const struct wait wait = waits[i];
        struct wait *last = merged ? &waits[merged - 1] : NULL;
        for_this_one = wait.time + (last && last->awaited == wait.awaited ? for_this_one : 0);
        if (for_this_one > rank->waited) {
            rank->waited = for_this_one;
            rank->awaited = wait.awaited;
        }
        if (!last || by_awaited(last, &wait)) {
            waits[merged++] = wait;
            continue;
        }
        last->calls += wait.calls;
        last->time += wait.time;
        last->bytes += wait.bytes;
    }
    return merged;
}

static void add_waits(struct mpi_calls *calls, const struct process *process, const uint32_t rows[],
                      const bool chosen[], struct rank *rank)
{
    const int32_t peer = only_peer(calls, process, rows);
    SCOPED struct wait *waits = NULL;
    uint32_t count = 0;
    for (uint32_t s = 0; s < process->site_count; s++) {
        const struct call_site *site = &process->sites[s];
        const uint32_t row = chosen[s] ? rows[s] : UINT32_MAX; /* chains lead through all */
        if (calls->rows[rows[s]].kind != MPI_KIND_POINT_TO_POINT)
            continue;
        for (uint32_t t = 0; peer >= 0 && t < site->times_count; t++) {
            const struct site_times *times = &site->times[t];
            *APPEND(waits, count) = (struct wait){row,
                                                  rank->rank,
                                                  peer,
                                                  times->empty_polls ? 0 : (float)times->calls,
                                                  (float)times->time,
                                                  .bytes = (float)times->bytes};
        }
        for (uint32_t a = 0; peer < 0 && a < site->awaited_count; a++) {
            const struct site_awaited *awaited = &site->awaited[a];
            *APPEND(waits, count) = (struct wait){row,
                                                  rank->rank,
                                                  awaited->rank,
                                                  (float)awaited->calls,
                                                  (float)awaited->time,
                                                  .bytes = (float)awaited->bytes};
        }
    }
    for (uint32_t i = count; i--;)
        if (waits[i].awaited == rank->rank)
            waits[i] = waits[--count];
    if (!count)
        return;
    count = merge_waits(waits, count, rank);
    qsort(waits, count, sizeof *waits, longest_first);
    uint32_t room =
        (uint32_t)fmax(LEAST_WAITS_A_RANK, WAITS_A_JOB / fmax(process->header.ranks, 16));
    for (uint32_t i = 0; i < count && room; i++)
        if (waits[i].row != UINT32_MAX && waits[i].awaited >= 0) {
            *APPEND(calls->blame->waits, calls->blame->wait_count) = waits[i];
            room--;
        }
}

void mpi_blame_add(struct mpi_calls *calls, const struct process *process, const uint32_t rows[],
                   const bool chosen[])
{
    if (process->header.rank < 0 || !process->site_count)
        return;
    if (!calls->blame)
        calls->blame = new_array(1, sizeof *calls->blame);
    struct mpi_blame *blame = calls->blame;
    blame->has_namesakes |=
        blame->rank_count && blame->ranks[blame->rank_count - 1].rank >= process->header.rank;
    struct rank *rank = APPEND(blame->ranks, blame->rank_count);
    *rank = (struct rank){.rank = process->header.rank,
                          .awaited = -1,
                          .computing = (float)mpi_split_of(process).work};
    rank->first_wait = blame->wait_count;
    add_waits(calls, process, rows, chosen, rank);
    rank->wait_count = blame->wait_count - rank->first_wait;
    add_collectives(calls, process, rows, chosen);
}

static int by_rank(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    return ORDER(a->rank, b->rank);
}

static struct rank *find_rank(const struct mpi_blame *blame, int32_t rank)
{
    return blame->has_namesakes ? NULL
                                : bsearch(&(struct rank){.rank = rank}, blame->ranks,
                                          blame->rank_count, sizeof *blame->ranks, by_rank);
}

static int least_computing_first(const void *left, const void *right, void *ranks)
{
    const struct rank *all = ranks;
    return ORDER(fmaxf(all[*(const uint32_t *)left].computing, 0),
                 fmaxf(all[*(const uint32_t *)right].computing, 0));
}

/* Its own work may be why another has waited that long for it, whatever it waits for elsewhere. */
static bool may_be_slow(const struct mpi_blame *blame, const struct rank *rank, double seconds)
{
    return !(rank->computing - blame->usual_computing < seconds / 2);
}

/* A rank only passes a wait on if the one at the chain's end has computed that much longer. */
static void find_roots(struct mpi_blame *blame)
{
    SCOPED uint32_t *order =
        sorted_positions(blame->rank_count, least_computing_first, blame->ranks);
    blame->usual_computing = blame->ranks[order[blame->rank_count / 4]].computing;
    SCOPED uint32_t *chain = new_array(blame->rank_count, sizeof *chain);
    for (uint32_t first = 0; first < blame->rank_count; first++) {
        uint32_t length = 0;
        for (struct rank *rank = &blame->ranks[first]; rank && rank->state == UNSEEN;
             rank = find_rank(blame, rank->awaited)) {
            rank->state = ON_THE_WAY;
            rank->root = chain[length++] = (uint32_t)(rank - blame->ranks);
        }
        while (length--) {
            struct rank *rank = &blame->ranks[chain[length]];
            const struct rank *next = find_rank(blame, rank->awaited);
            const struct rank *root =
                !next || may_be_slow(blame, next, rank->waited) ? next : &blame->ranks[next->root];
            if (root && root->computing - rank->computing >= rank->waited / 2)
                rank->root = (uint32_t)(root - blame->ranks);
            rank->state = SETTLED;
        }
    }
}

static bool waits_at(const struct mpi_blame *blame, const struct rank *rank, uint32_t row)
{
    for (uint32_t w = 0; w < rank->wait_count; w++)
        if (blame->waits[rank->first_wait + w].row == row)
            return true;
    return false;
}

/* A wait that is passed on stays about as long. One that differs may be of another phase. */
static void follow_chain(const struct mpi_blame *blame, struct wait *wait)
{
    const struct rank *waiter = find_rank(blame, wait->waiter);
    const struct rank *awaited = find_rank(blame, wait->awaited);
    if (!waiter || !awaited)
        return;
    const bool share_sites =
        waiter->awaited == wait->awaited && waits_at(blame, awaited, wait->row);
    const double waited = share_sites ? waiter->waited : wait->time;
    const int32_t root = blame->ranks[awaited->root].rank;
    if (awaited->waited < waited / 2 || awaited->waited > 2 * waited ||
        may_be_slow(blame, awaited, wait->time) || root == wait->waiter)
        return;
    wait->is_indirect = root != wait->awaited;
    wait->awaited = root;
}

static void add_verdict(struct mpi_blame *blame, uint32_t row, int32_t awaited, double time)
{
    *APPEND(blame->waits, blame->wait_count) = (struct wait){row, -1, awaited, .time = (float)time};
}

/* What a rank has waited beyond the least is for the ranks that waited least. What even those have
 * waited is for whichever came last in each call. */
static void judge_group(struct mpi_blame *blame, const struct mpi_row *row, const struct group *own)
{
    const struct group *group = own->time.known == own->size ? own : &blame->groups[own->all_sites];
    const struct total *time = &group->time;
    if (time->known != group->size || 2 * own->time.sum.number < time->sum.number ||
        !(time->sum.number > 0 && row->time.sum.number > 0))
        return;
    const double waiting = time->sum.number * row->waiting.number / row->time.sum.number;
    const double uneven = fmin(waiting, time->sum.number - time->min * group->size);
    const double share = own->time.sum.number / time->sum.number;
    if (group->sometimes_last >= 2)
        add_verdict(blame, own->row, IN_TURN, share * (waiting - uneven));
    uint32_t late = 0;
    while (late < group->quickest_count &&
           group->quickest[late].time <= time->min + (total_mean(time) - time->min) / 3)
        late++;
    /* Where some ranks never wait, having waited least says nothing. */
    if (row->kind == MPI_KIND_ROOTED && late > 1)
        return;
    if (late > MPI_MOST_NAMED)
        add_verdict(blame, own->row, MANY, share * uneven);
    for (uint32_t i = 0; late <= MPI_MOST_NAMED && i < late; i++)
        add_verdict(blame, own->row, group->quickest[i].rank, share * uneven / late);
}

static bool is_judged(const struct mpi_row *row)
{
    return row->waiting.number > 0 &&
           row->waiting.number >= LEAST_WAITING_SHARE * row->time.sum.number;
}

static bool is_among(const struct wait sums[], uint32_t count, int32_t rank)
{
    return bsearch(&(struct wait){.row = sums->row, .awaited = rank}, sums, count, sizeof *sums,
                   by_awaited);
}

/* `waits` are all of the row's, by awaited rank. */
static void judge_row(struct mpi_row *row, const struct wait waits[], uint32_t count)
{
    SCOPED struct wait *sums = new_array(count, sizeof *sums);
    uint32_t ranks = 0;
    double in_turn = 0, many = 0;
    for (const struct wait *wait = waits; wait < waits + count; wait++)
        if (wait->awaited < 0)
            *(wait->awaited == MANY ? &many : &in_turn) += wait->time;
        else if (ranks && sums[ranks - 1].awaited == wait->awaited)
            sums[ranks - 1].time += wait->time;
        else
            sums[ranks++] = *wait;
    qsort(sums, ranks, sizeof *sums, longest_first);
    const double enough = NAMED_SHARE * row->waiting.number;
    uint32_t named = 0;
    double covered = 0, mutual = 0, indirect = 0;
    for (; named < ranks && (covered < enough || sums[named].time >= sums->time / 2); named++) {
        if (named < MPI_MOST_NAMED)
            row->culprits[named] = sums[named].awaited;
        covered += sums[named].time;
    }
    qsort(sums, named, sizeof *sums, by_awaited);
    for (const struct wait *wait = waits; wait < waits + count; wait++)
        if (is_among(sums, named, wait->awaited)) {
            mutual += wait->waiter >= 0 && is_among(sums, named, wait->waiter) ? wait->time : 0;
            indirect += wait->is_indirect ? wait->time : 0;
        }
    if (covered >= enough && (named == 1 || mutual < MUTUAL_SHARE * covered))
        row->whom = named <= MPI_MOST_NAMED ? WHOM_RANKS : WHOM_MANY;
    else if (covered + in_turn + many >= enough)
        row->whom = many > in_turn + mutual ? WHOM_MANY : WHOM_EACH_IN_TURN;
    row->culprit_count = row->whom == WHOM_RANKS ? named : 0;
    row->is_indirect = row->whom == WHOM_RANKS && indirect >= covered / 3;
}

void mpi_blame_settle(struct mpi_calls *calls)
{
    struct mpi_blame *blame = calls->blame;
    if (!blame)
        return;
    find_roots(blame);
    for (uint32_t w = 0; w < blame->wait_count; w++) {
        struct wait *wait = &blame->waits[w];
        if (wait->calls > 0)
            wait->time = (float)fmax(
                0, wait->time - wait->calls * mpi_transfer_time(&calls->rows[wait->row],
                                                                wait->bytes / wait->calls));
        follow_chain(blame, wait);
    }
    /* A rank that was cut off has the least time in a collective without ever having been late. */
    for (uint32_t g = 0; g < blame->group_count && !calls->trust.partial; g++)
        if (blame->groups[g].all_sites != g && is_judged(&calls->rows[blame->groups[g].row]))
            judge_group(blame, &calls->rows[blame->groups[g].row], &blame->groups[g]);
    if (!blame->wait_count)
        return;
    qsort(blame->waits, blame->wait_count, sizeof *blame->waits, by_row);
    for (uint32_t first = 0, end = 0; first < blame->wait_count; first = end) {
        while (end < blame->wait_count && blame->waits[end].row == blame->waits[first].row)
            end++;
        struct mpi_row *row = &calls->rows[blame->waits[first].row];
        if (is_judged(row))
            judge_row(row, &blame->waits[first], end - first);
    }
}
