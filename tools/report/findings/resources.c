/* Findings about time that no row holds or that went to the kernel, to I/O or to swapping, and
 * about memory near its limit. */
#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"
#include "tools/report/findings/findings.h"

enum { NAMED_PROGRAMS = 4 };

static const double LEAST_UNRECORDED_SECONDS = 0.1, LEAST_UNRECORDED_SHARE = 0.1;

static const double LEAST_LOST_SECONDS = 0.5, LEAST_LOST_SHARE = 0.3, LEAST_PART = 0.1;
/* Below these rates, the bytes do not explain the time: the program may just have slept. */
static const double LEAST_FETCHED_A_SECOND = 50e6, LEAST_STORED_A_SECOND = 100e6,
                    LEAST_BYTES_A_KERNEL_SECOND = 200e6;
static const double SECONDS_A_COMMAND = 0.002;
static const double SECONDS_A_FAULT = 1e-6, SECONDS_A_COPIED_BYTE = 0.3e-9;
static const double LEAST_SWAPPED_BYTES = 10e6, LEAST_MAJOR_FAULTS = 1000, LEAST_SWAP_SHARE = 0.1;
static const double NEAR_THE_LIMIT = 0.9, LEAST_OWN_SHARE = 0.25;

static struct quantity bytes_text(struct value bytes)
{
    return quantity_text(bytes, QUANTITY_BYTES);
}

static int most_time_first(const void *left, const void *right, void *tallies)
{
    const struct tally *all = tallies;
    return ORDER(all[*(const uint32_t *)right].total.sum.number,
                 all[*(const uint32_t *)left].total.sum.number);
}

/* The programs that the observers have under that tally, and their seconds. */
static char *name_programs(const struct tallies *observed, const char *name, double *seconds)
{
    SCOPED uint32_t *order = sorted_positions(observed->count, most_time_first, observed->items);
    struct keyset names = {0};
    for (uint32_t i = 0; i < observed->count; i++) {
        const struct tally *tally = &observed->items[order[i]];
        const double own = tally->total.sum.number / 1e9;
        if (!tally->key || strcmp(tally->name, name) != 0 || !(own > 0))
            continue;
        *seconds += own;
        keyset_add_text(&names, "%.40s (>%s)", tally->key, quantity_time(own).text);
    }
    return keyset_joined(&names, NAMED_PROGRAMS);
}

#define WITHOUT_THE_RUNTIME                                                                        \
    "a program runs without the runtime if it is statically linked or setuid, or if LD_PRELOAD "   \
    "was cleared for it, as by `env -i` or sudo; link it dynamically, and keep LD_PRELOAD and "    \
    "the PERFRT_ variables"

/* Appends the causes that the observers saw. Returns the first one's remedy, or null. */
static const char *tell_seen_causes(char **text, const struct tallies *observed, double unusual)
{
    static const struct {
        const char *name, *text, *remedy;
    } programs[] =
        {
            {"unrecorded.cpu_ns", "ran without the runtime", WITHOUT_THE_RUNTIME},
            {"unrecorded.start_ns", "ran before the runtime started in the same process",
             "measure the program without the tool that loads it, such as valgrind or an emulator"},
        },
      barriers[] = {
          {"network", "in another network namespace",
           "start `perfrt run` inside the namespace, as in `unshare -n perfrt run ...`"},
          {"user", "of another user", "start `perfrt run` as that user"},
      };
    const char *remedy = NULL;
    double rest = unusual;
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        double seen = 0;
        SCOPED_STRING names = name_programs(observed, programs[i].name, &seen);
        if (seen < LEAST_UNRECORDED_SHARE * unusual)
            continue;
        string_append(text, remedy ? "; " : ": ", "%s %s", names, programs[i].text);
        remedy = remedy ? remedy : programs[i].remedy;
        rest -= seen;
    }
    for (size_t i = 0; i < COUNT_OF(barriers) && rest >= LEAST_UNRECORDED_SHARE * unusual; i++) {
        if (!tallies_find(observed, "host.cut_off", barriers[i].name))
            continue;
        string_append(text, remedy ? "; " : ": ",
                      "processes %s cannot reach the observer, so their short commands are not "
                      "summed",
                      barriers[i].text);
        remedy = remedy ? remedy : barriers[i].remedy;
    }
    return remedy;
}

/* Likewise where they saw none. */
static const char *tell_other_cause(char **text, const struct overview *overview)
{
    const struct account *account = &overview->account;
    if (account->lacks.processes) {
        string_append(text, ", ", "as %s", account->lacks.processes);
        return "repeat the run, or bring in the missing records";
    }
    bool lost = account->lost_rows;
    if (lost)
        string_append(text, ", ", "as some threads left no totals");
    for (uint32_t h = 0; overview->all.processes && h < account->host_count; h++)
        lost |= account->hosts[h].observer != OBSERVER_DONE;
    return lost ? "start the program with `perfrt run`, whose observer keeps the totals of short "
                  "commands and of killed processes; the notes say what went wrong with one"
                : "the cause was not seen, but " WITHOUT_THE_RUNTIME;
}

void rule_unrecorded(struct findings *findings, const struct overview *overview)
{
    const struct account *account = &overview->account;
    const double unusual = overview->gaps.unusual_unrecorded;
    if (!(unusual >= LEAST_UNRECORDED_SECONDS &&
          unusual >= LEAST_UNRECORDED_SHARE * account->cpu_time.number))
        return;
    char *text = new_string("%s of the run's %s of CPU time is in no thread's row",
                            quantity_text(account->unrecorded, QUANTITY_SECONDS).text,
                            quantity_text(account->cpu_time, QUANTITY_SECONDS).text);
    const char *remedy = tell_seen_causes(&text, &account->observed, unusual);
    if (!remedy)
        remedy = tell_other_cause(&text, overview);
    *APPEND(findings->items, findings->count) =
        (struct finding){.rule = "unrecorded", .text = text, .remedy = remedy};
}

static double count_of(const struct overview *overview, const char *event)
{
    const struct key *key = keyset_find(&overview->event_names, 0, event);
    return key ? totals_get(&overview->all.counts, key->id).number : NAN;
}

/* Whether the threads' seconds are much, both of their own time and of the run's. */
static bool is_costly(const struct overview *overview, double seconds, double share)
{
    return seconds >= LEAST_LOST_SECONDS && seconds >= share * overview->split.whole &&
           seconds >= share * overview->account.time.number && overview->split.whole > 0 &&
           !overview->split.parts[TIME_KERNEL].partial &&
           !overview->split.parts[TIME_BLOCKED].partial;
}

static double out_of_user_mode(const struct time_split *split)
{
    return split->parts[TIME_KERNEL].number + fmax(split->parts[TIME_BLOCKED].number, 0);
}

static char *tell_out_of_user_mode(const struct time_split *split)
{
    return new_string("the threads spent %s, %.0f%% of their time, in the kernel or blocked",
                      quantity_time(out_of_user_mode(split)).text,
                      100 * out_of_user_mode(split) / split->whole);
}

static bool rule_swapping(struct findings *findings, const struct overview *overview)
{
    const uint32_t before = findings->count;
    if (!is_costly(overview, out_of_user_mode(&overview->split), LEAST_SWAP_SHARE))
        return false;
    SCOPED_STRING cost = tell_out_of_user_mode(&overview->split);
    for (uint32_t h = 0; h < overview->account.host_count; h++) {
        const struct host_account *host = &overview->account.hosts[h];
        const double swapped = fmax(host->memory.swapped.number, host->memory.most_swapped);
        const struct value faults = total_value(&host->memory.major_faults);
        if (swapped >= LEAST_SWAPPED_BYTES && faults.number >= LEAST_MAJOR_FAULTS)
            *APPEND(findings->items, findings->count) = (struct finding){
                .rule = "swapping",
                .host = host->name,
                .text = new_string("at least %s of the run's memory on %s was swapped out, with %s "
                                   "major faults; %s",
                                   bytes_text(value_of(swapped)).text, host->name,
                                   quantity_text(faults, QUANTITY_COUNT).text, cost),
                .remedy = "ask for more memory, put fewer ranks on a host, or make the problem "
                          "smaller",
            };
    }
    return findings->count > before;
}

static double bytes_of(const struct process *process, const char *name)
{
    return value_whole(tally_of(&process->tallies, name, NULL));
}

/* Bytes that the page cache takes or gives block nobody, and neither do another process's. The
 * busiest thread stands for a process, whose helpers sleep anyway. */
static void add_explained_time(struct io_calls *io, const struct process *process)
{
    double kernel = 0, most = 0, blocked = 0;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        const double cpu_time = thread_cpu_time(process, thread);
        kernel += fmax(value_whole(thread->kernel_time), 0);
        if (cpu_time > most) {
            most = cpu_time;
            blocked = value_whole(thread->blocked_time);
        }
    }
    const double moved = bytes_of(process, "io.read_bytes") + bytes_of(process, "io.written_bytes");
    const double fetched = bytes_of(process, "io.storage_read_bytes");
    const double stored = bytes_of(process, "io.storage_written_bytes");
    if (moved >= LEAST_BYTES_A_KERNEL_SECOND * kernel) {
        io->in_kernel += kernel;
        io->moved += moved;
    }
    if (fetched / LEAST_FETCHED_A_SECOND + stored / LEAST_STORED_A_SECOND >= blocked) {
        io->blocked += blocked;
        io->stored += fetched + stored;
    }
}

void io_calls_add(struct io_calls *worst, const struct process *process)
{
    add_explained_time(worst, process);
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        /* Calls on pipes, sockets and terminals wait for somebody else. */
        const double seconds = tally_of(&thread->tallies, "io.on_files_ns", NULL).number / 1e9;
        worst->timed |= thread_has_kind(thread, REGION_IO);
        if (!thread->folded && seconds > worst->seconds) {
            worst->seconds = seconds;
            worst->thread = thread->id;
        }
    }
}

/* Null unless the calls took much of the run. */
static char *tell_io_calls(const struct io_calls *calls, const struct overview *overview)
{
    const double wall = overview->account.time.number;
    /* So a thread that writes in the background of those at work is no evidence. */
    if (!is_costly(overview, out_of_user_mode(&overview->split), LEAST_LOST_SHARE) ||
        calls->seconds < LEAST_LOST_SHARE * wall)
        return NULL;
    SCOPED_STRING who = thread_label(calls->thread, overview->all.processes > 1);
    return new_string(
        "%s spent %s of the run's %s in I/O calls on files, while the run read %s and wrote %s",
        who, quantity_time(calls->seconds).text,
        quantity_text(overview->account.time, QUANTITY_SECONDS).text,
        bytes_text(tally_of(&overview->tallies, "io.read_bytes", NULL)).text,
        bytes_text(tally_of(&overview->tallies, "io.written_bytes", NULL)).text);
}

/* Likewise for the time that bytes explain. */
static char *tell_io_signs(const struct io_calls *io, const struct overview *overview)
{
    const bool by_faults =
        count_of(overview, "page-faults") * SECONDS_A_FAULT > io->moved * SECONDS_A_COPIED_BYTE;
    const double in_kernel = by_faults ? 0 : io->in_kernel, seconds = in_kernel + io->blocked;
    if (!is_costly(overview, seconds, LEAST_LOST_SHARE))
        return NULL;
    char *text = NULL;
    if (in_kernel >= LEAST_PART * seconds)
        text = new_string("the threads spent %s in the kernel while they read and wrote %s",
                          quantity_time(in_kernel).text, bytes_text(value_of(io->moved)).text);
    if (io->blocked >= LEAST_PART * seconds)
        string_append(&text, ", and ", "%s blocked for %s while %s went to or from storage",
                      text ? "were" : "the threads were", quantity_time(io->blocked).text,
                      bytes_text(value_of(io->stored)).text);
    return text;
}

static bool rule_io(struct findings *findings, const struct overview *overview)
{
    const struct io_calls *calls = &findings->io_calls;
    char *text = (calls->timed ? tell_io_calls : tell_io_signs)(calls, overview);
    if (!text)
        return false;
    /* Bytes that never came near storage may have gone through pipes. */
    const bool is_stored = calls->blocked >= LEAST_PART * (calls->blocked + calls->in_kernel);
    *APPEND(findings->items, findings->count) = (struct finding){
        .rule = "io",
        .text = text,
        .remedy = calls->timed ? "read and write less, in larger pieces or on a faster file "
                                 "system; the I/O tables name the calls and files"
                  : is_stored  ? "read and write less, in larger pieces or on a faster file "
                                 "system; a run with --regions io names the calls and files"
                               : "read and write less, or in larger pieces; a run with --regions "
                                 "io names the calls, and the files or pipes",
        .lost = calls->seconds,
        .is_measured = true,
    };
    return true;
}

static void rule_kernel_time(struct findings *findings, const struct overview *overview)
{
    const struct time_split *split = &overview->split;
    const struct value kernel = split->parts[TIME_KERNEL];
    if (!is_costly(overview, kernel.number, LEAST_LOST_SHARE))
        return;
    const double faults = count_of(overview, "page-faults");
    const bool by_commands = (double)overview->shorts.commands * SECONDS_A_COMMAND >= kernel.number;
    const bool by_faults =
        !by_commands && faults * SECONDS_A_FAULT >= LEAST_LOST_SHARE * kernel.number;
    char *text = new_string("the threads spent %s, %.0f%% of their time, in the kernel",
                            quantity_text(kernel, QUANTITY_SECONDS).text,
                            100 * kernel.number / split->whole);
    if (by_commands || by_faults)
        string_append(&text, ", ", "with %s %s",
                      quantity_count(by_faults ? faults : (double)overview->shorts.commands).text,
                      by_faults ? "page faults" : "short commands");
    *APPEND(findings->items, findings->count) = (struct finding){
        .rule = "kernel-time",
        .text = text,
        .remedy =
            by_commands ? "start fewer commands, and give each more to do"
            : by_faults
                ? "reuse memory instead of freeing it and allocating it again, or "
                  "use huge pages"
                : "look for page faults, which a run with -g OS counts, and for many system calls, "
                  "which `strace -c -f` counts: small reads and writes, or a runtime that calls "
                  "sched_yield while it waits",
        .lost = split->most_in_kernel,
        .is_measured = !kernel.estimated,
    };
}

void rule_system_time(struct findings *findings, const struct overview *overview)
{
    if (!rule_swapping(findings, overview) && !rule_io(findings, overview))
        rule_kernel_time(findings, overview);
}

void rule_memory_limit(struct findings *findings, const struct host_account *host)
{
    const struct host_memory *memory = &host->memory;
    if (!(host_memory_pressure(memory) >= NEAR_THE_LIMIT &&
          memory->processes.number >= LEAST_OWN_SHARE * memory->used.number))
        return;
    *APPEND(findings->items, findings->count) = (struct finding){
        .rule = "memory-limit",
        .host = host->name,
        .text = new_string("memory on %s came near the limit: %s of the %s's %s was in use",
                           host->name, bytes_text(memory->used).text, host_memory_owner(memory),
                           bytes_text(memory->limit).text),
        .remedy = "ask for more memory or put fewer ranks on a host, before the kernel swaps or "
                  "kills a process",
    };
}
