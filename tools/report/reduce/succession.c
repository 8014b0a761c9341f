#include "tools/report/reduce/succession.h"

#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"

/* So many processes are kept apart before those that have ended become one turn. */
enum { MOST_TURNS = 256 };

/* A thread may start its successor just before it ends. */
static const double HANDOVER_SECONDS = 0.001, HANDOVER_SHARE = 0.05;

static int by_end(const void *left, const void *right)
{
    const struct turn *a = left, *b = right;
    return a->end != b->end ? ORDER(a->end, b->end) : ORDER(a->start, b->start);
}

static uint32_t count_ended_by(const struct turn sorted[], uint32_t count, double moment)
{
    uint32_t low = 0;
    while (low < count) {
        const uint32_t middle = low + (count - low) / 2;
        if (sorted[middle].end <= moment)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* The longest turn, or null if some turn could follow another. */
static const struct turn *longest_side_by_side(const struct turns *list)
{
    const struct turn *longest = list->items;
    double last_start = longest->start, first_end = longest->end;
    for (const struct turn *turn = longest + 1; turn < list->items + list->count; turn++) {
        last_start = turn->start > last_start ? turn->start : last_start;
        first_end = turn->end < first_end ? turn->end : first_end;
        if (turn->seconds >= longest->seconds &&
            (turn->seconds > longest->seconds || by_end(turn, longest) < 0))
            longest = turn;
    }
    return list->count == 1 || last_start < first_end ? longest : NULL;
}

/* The turn at `i`, after the longest chain that ends before it. */
static struct turn chain_to(const struct turns *sorted, const struct turn best[], uint32_t i)
{
    const struct turn last = sorted->items[i];
    const struct turn *before = &best[count_ended_by(sorted->items, i, last.start)];
    return before->threads ? (struct turn){before->start, last.end, before->seconds + last.seconds,
                                           before->threads + last.threads}
                           : last;
}

/* This is weighted interval scheduling. Sorts the list, and returns a new array in which best[i] is
 * the longest chain among the first i to end. */
static struct turn *longest_chains(struct turns *list)
{
    qsort(list->items, list->count, sizeof *list->items, by_end);
    struct turn *best = new_array(list->count + 1, sizeof *best);
    for (uint32_t i = 0; i < list->count; i++) {
        const struct turn chain = chain_to(list, best, i);
        best[i + 1] = !i || chain.seconds > best[i].seconds ? chain : best[i];
    }
    return best;
}

/* Its longest chain, as one turn. */
static struct turn longest_of(struct turns *list)
{
    if (!list->count)
        return (struct turn){0};
    const struct turn *alone = longest_side_by_side(list);
    if (alone)
        return *alone;
    SCOPED struct turn *best = longest_chains(list);
    return best[list->count];
}

/* The same, and empties the list. */
static struct turn collapse(struct turns *list)
{
    const struct turn longest = longest_of(list);
    list->count = 0;
    return longest;
}

/* Changes no result if every further turn starts at `moment` or later: of the turns that have
 * ended, such a one can only follow the longest chain. */
static void shorten(struct turns *list, double moment)
{
    SCOPED struct turn *best = longest_chains(list);
    SCOPED struct turn *kept = new_array(list->count, sizeof *kept);
    const uint32_t ended = count_ended_by(list->items, list->count, moment);
    uint32_t count = 0;
    if (ended)
        kept[count++] = best[ended];
    for (uint32_t i = ended; i < list->count; i++)
        kept[count++] = list->items[i].start < moment ? chain_to(list, best, i) : list->items[i];
    memcpy(list->items, kept, count * sizeof *kept);
    list->count = list->kept = count;
    list->settled = moment;
}

ALWAYS_INLINE void push(struct turns *list, struct turn turn)
{
    if (!turn.threads)
        return;
    if (unlikely(list->count == list->capacity)) {
        list->capacity = list->capacity ? 4 * list->capacity : 2;
        list->items = resize_array(list->items, list->capacity, sizeof turn);
    }
    list->items[list->count++] = turn;
}

/* Nothing follows what has no known end. */
static double end_of(double start, double seconds)
{
    return seconds > 0 ? start + seconds : INFINITY;
}

/* Ranks and spawned processes come after the others, whenever they ran. */
static void add_turn(struct succession *succession, struct turns *list, struct turn turn)
{
    succession->estimated |= turn.start < list->settled;
    push(list, turn);
}

static void end_process(struct succession *succession)
{
    struct turns *list = succession->rank < 0 ? &succession->unranked : &succession->of_rank;
    const struct turn life = succession->life;
    struct turn turn = collapse(&succession->of_process);
    if (!turn.threads)
        return;
    turn.start = life.start + (turn.start > 0 ? turn.start : 0);
    turn.end = life.start + turn.end < life.end ? life.start + turn.end : life.end;
    if (list->count >= MOST_TURNS && list->count >= 2 * list->kept && life.start > list->settled)
        shorten(list, life.start);
    add_turn(succession, list, turn);
}

static void end_rank(struct succession *succession)
{
    struct turns spare = succession->of_rank;
    const double seconds = longest_of(&spare).seconds;
    if (seconds > succession->slowest_seconds) {
        succession->slowest_seconds = seconds;
        spare = succession->slowest_rank;
        succession->slowest_rank = succession->of_rank;
    }
    succession->of_rank = (struct turns){.items = spare.items, .capacity = spare.capacity};
}

/* Each spawn has ranks of its own, and may follow another. */
static int32_t rank_of(const struct process *process)
{
    return process->spawned ? -1 : process->header.rank;
}

static NOINLINE void start_process(struct succession *succession, const struct process *process)
{
    const int32_t rank = rank_of(process);
    const double start = (double)process->header.start_unix_ns / 1e9;
    end_process(succession);
    if (rank != succession->rank)
        end_rank(succession);
    succession->pid = process->header.pid;
    succession->start_unix_ns = process->header.start_unix_ns;
    succession->rank = rank;
    succession->life = (struct turn){start, end_of(start, process->known_time.number), 0, 0};
}

/* A folded row has only its last thread's start. Its first came after those with a row each. */
static double start_of_folded(const struct process *process, const struct thread *folded)
{
    const struct thread *last = folded;
    while (last > process->threads && last->folded)
        last--;
    return last->start + last->time <= folded->start ? last->start + last->time : last->start;
}

/* It stands for several successions side by side. */
static struct turn turn_of_folded(const struct process *process, const struct thread *thread,
                                  const struct region *region, double seconds)
{
    if (!region)
        seconds = fmin(seconds, process->known_time.number);
    else if (region->time > 0)
        seconds *= 1 - region->time_beside / region->time;
    return (struct turn){start_of_folded(process, thread), INFINITY, seconds, thread->threads};
}

void succession_add(struct succession *succession, const struct process *process,
                    const struct thread *thread, const struct region *region, double seconds)
{
    if (isnan(seconds))
        return;
    if (succession->pid != process->header.pid ||
        succession->start_unix_ns != process->header.start_unix_ns ||
        succession->rank != rank_of(process))
        start_process(succession, process);
    struct turn turn = {thread->start, end_of(thread->start, thread->time), seconds, 1};
    if (thread->folded) {
        turn = turn_of_folded(process, thread, region, seconds);
        succession->estimated |= region && region->time_beside > 0;
    } else if (region) {
        /* A team is side by side even where its short calls happen to miss each other. */
        if (!process->has_openmp_threads && region->not_after > 0) {
            turn.start = fmax(turn.start, region->not_before);
            turn.end = fmin(turn.end, region->not_after);
        }
        const double handover = HANDOVER_SHARE * (turn.end - turn.start);
        turn.end -= handover < HANDOVER_SECONDS ? handover : HANDOVER_SECONDS;
    }
    push(&succession->of_process, turn);
}

void succession_finish(struct succession *succession)
{
    end_process(succession);
    end_rank(succession);
    for (uint32_t i = 0; i < succession->slowest_rank.count; i++)
        add_turn(succession, &succession->unranked, succession->slowest_rank.items[i]);
    const struct turn all = collapse(&succession->unranked);
    release(succession->of_process.items);
    release(succession->of_rank.items);
    release(succession->slowest_rank.items);
    release(succession->unranked.items);
    *succession = (struct succession){
        .seconds = all.seconds, .threads = all.threads, .estimated = succession->estimated};
}

double succession_finish_process(struct succession *succession)
{
    const double seconds = collapse(&succession->of_process).seconds;
    release(succession->of_process.items);
    *succession = (struct succession){0};
    return seconds;
}

struct value succession_time(const struct succession *succession, const struct total *parts)
{
    struct value time = total_known_max(parts);
    if (!isnan(time.number)) {
        time.number = succession->seconds;
        time.estimated |= succession->estimated;
    }
    return time;
}
