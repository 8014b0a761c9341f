#include "tools/report/sections/hints.h"

#include "tools/report/sections/profile_tables.h"

static const double MOST = 0.5, LEAST_ALONE = 0.25, LEAST_UNSAMPLED = 0.3;
static const double LEAST_SECONDS_IN_TEXT = 0.5;

static bool is_found(const struct findings *findings, const char *rules)
{
    for (uint32_t i = 0; i < findings->count; i++)
        if (pattern_matches(rules, findings->items[i].rule))
            return true;
    return false;
}

static void add_off_cpu(struct hints *hints, const struct results *results)
{
    const struct time_split *split = &results->overview.split;
    const double wall = results->overview.account.time.number, blocked = split->blocked_share;
    if (!(split->whole > 0))
        return;
    if ((blocked > MOST || fmin(blocked, split->alone / wall) >= LEAST_ALONE) &&
        !is_found(&results->findings, "io,swapping"))
        *APPEND(hints->items, hints->count) = (struct hint){
            "blocked",
            new_string("the threads that hold the run up were blocked for about %.0f%% of its wall "
                       "time, which no function's CPU time shows",
                       100 * blocked),
            results->findings.io_calls.timed
                ? "the tables of I/O and of regions have the calls that were timed; "
                  "`strace -f -T` shows sleeps and locks too"
                : "`perfrt run --regions omp,mpi,io` times the calls on files and pipes, and "
                  "`strace -f -T` shows sleeps and locks too",
            blocked, blocked * wall};
    if (split->waited_share > MOST && !is_found(&results->findings, "preemption,shared-cpu"))
        *APPEND(hints->items, hints->count) = (struct hint){
            "waiting",
            new_string("the threads that hold the run up waited for a CPU for about %.0f%% of its "
                       "wall time",
                       100 * split->waited_share),
            "repeat the run on idle CPUs, with no more threads than CPUs", split->waited_share,
            split->waited_share * wall};
}

static bool is_mostly_unrecorded(const struct overview *overview)
{
    return overview->gaps.unusual_unrecorded > MOST * overview->account.cpu_time.number;
}

static void add_unsampled(struct hints *hints, const struct overview *overview)
{
    const struct profile *profile = &overview->profile;
    double seconds = 0, hottest = 0;
    for (uint32_t i = 0; i < profile->function_count; i++) {
        const struct sampled_function *function = &profile->functions[i];
        seconds += function->kind == FUNCTION_NOT_SAMPLED ? function->self.time : 0;
        hottest = fmax(hottest, function_is_code(function) ? function->self.time : 0);
    }
    const double share = seconds / profile->time;
    if (profile->samples < LEAST_SAMPLES || seconds <= hottest || share < LEAST_UNSAMPLED)
        return;
    const bool by_commands = overview->shorts.cpu_time > MOST * seconds;
    const bool by_problem =
        profile->problems.count || (double)profile->lost > MOST * (double)profile->taken;
    *APPEND(hints->items, hints->count) = (struct hint){
        "not-sampled",
        new_string("%.0f%% of the CPU time was not sampled%s, so the hottest function may be "
                   "unknown",
                   100 * share,
                   by_commands  ? ", as it went to short commands"
                   : by_problem ? ""
                                : ", as it went to the first moments of threads or processes"),
        by_commands ? "the table Short commands names them; start fewer, or measure one alone with "
                      "more work"
        : by_problem ? "the notes say which samples are lacking, and why"
                     : "sampling starts 10 to 50 ms after a thread does, so give each more work",
        share, seconds};
}

static void add_on_cpu(struct hints *hints, const struct results *results)
{
    const struct overview *overview = &results->overview;
    const double cpu_time = overview->account.cpu_time.number;
    const double kernel = overview->split.parts[TIME_KERNEL].number;
    const double unrecorded = overview->account.unrecorded.number;
    if (is_mostly_unrecorded(overview) && !is_found(&results->findings, "unrecorded"))
        *APPEND(hints->items, hints->count) = (struct hint){
            "unrecorded",
            new_string("%.0f%% of the CPU time is in no thread's row", 100 * unrecorded / cpu_time),
            "look for a program that is statically linked, or for which LD_PRELOAD was cleared",
            unrecorded / cpu_time, unrecorded};
    if (kernel > MOST * cpu_time && !overview->split.parts[TIME_KERNEL].estimated &&
        !is_found(&results->findings, "io,swapping,kernel-time"))
        *APPEND(hints->items, hints->count) = (struct hint){
            "kernel",
            new_string("%.0f%% of the CPU time was spent in the kernel, where no stacks are taken",
                       100 * kernel / cpu_time),
            "`perfrt run -g OS` counts page faults, and `strace -c -f` system calls",
            kernel / cpu_time, kernel};
    if (!overview->profile.is_of_regions)
        add_unsampled(hints, overview);
}

struct hints hints_find(const struct results *results)
{
    struct hints hints = {0};
    add_off_cpu(&hints, results);
    /* Otherwise all of the CPU time is a minor matter. */
    if (!(results->overview.split.blocked_share > MOST))
        add_on_cpu(&hints, results);
    return hints;
}

char *hints_why_no_profile(const struct overview *overview)
{
    const struct profile *profile = &overview->profile;
    const double commands = overview->shorts.cpu_time;
    if (is_mostly_unrecorded(overview) || !(overview->all.processes + overview->shorts.commands))
        return new_string("No functions are shown, as the program ran without perfrt's runtime.");
    if (commands > overview->all.cpu_time)
        return new_string("No functions are shown, as the CPU time went to short commands, which "
                          "are not sampled. Measure one alone, with more work.");
    if (!profile->was_asked_for)
        return new_string("No functions are shown, as sampling was off. `perfrt run` samples "
                          "unless it is given `--profile off`.");
    if (profile->problems.count)
        return new_string("No functions are shown: %s.", profile->problems.keys[0]->text);
    return new_string("This run has too few samples to show its functions. For those, give it more "
                      "work or use `perfrt run --profile 999Hz`.");
}

static void write_hints(struct sheet *sheet, const struct results *results)
{
    if (shows_regions_only(results))
        return;
    const struct hints hints = hints_find(results);
    IN_TABLE(sheet, .name = "hints", .title = "Where to look")
        for (const struct hint *hint = hints.items; hint < hints.items + hints.count; hint++) {
            if (hint->seconds >= LEAST_SECONDS_IN_TEXT)
                put_note(sheet, "Hint", "%s; %s", hint->text, hint->next);
            IN_ROW(sheet) {
                put_text(sheet, hint->kind, .name = "kind");
                put_value(sheet, value_of(hint->share), QUANTITY_SHARE, .name = "share");
                put_text(sheet, hint->text, .name = "text");
                put_text(sheet, hint->next, .name = "remedy");
            }
        }
}

const struct section hints_section = {FORMAT_TABLE | FORMAT_SUMMARY | FORMAT_JSON,
                                      .write = write_hints};
