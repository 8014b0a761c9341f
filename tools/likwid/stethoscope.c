
#include <errno.h>
#include <math.h>
#include <string.h>

#include "backends/sockets/reader.h"
#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "groups/selection.h"
#include "tools/lib/interval_loop.h"
#include "tools/lib/keyset.h"
#include "tools/lib/program.h"
#include "tools/lib/uncounted.h"
#include "tools/likwid/commands.h"
#include "tools/likwid/job.h"
#include "tools/monitor/perfrt-monitor.h"

struct listener {
    perfrt_monitor_t *monitor;
    struct cpu_list cpus; /* empty for a process */
    int32_t *sockets;     /* of each; -1 unless it is the first on its socket */
    struct keyset notes;
};

/* The monitor puts the group's name, and then a number, to a metric whose name is taken. */
static int find_metric(const perfrt_monitor_t *monitor, const char *group,
                       const struct group_metric *metric)
{
    const char *const plain = new_string("%.*s", SPAN_ARGS(metric->name));
    const char *const qualified = new_string("%s: %s", group, plain);
    int found = -1;
    for (int c = perfrt_monitor_event_count(monitor); c < perfrt_monitor_column_count(monitor);
         c++) {
        struct span name = span_of(perfrt_monitor_name(monitor, c));
        if (span_is(metric->unit, perfrt_monitor_unit(monitor, c)) &&
            (span_is(name, plain) ||
             (span_skip(&name, qualified) && (!name.length || span_skip(&name, " (")))))
            found = c;
    }
    return found;
}

static int find_place(const perfrt_monitor_t *monitor, perfrt_monitor_level_t level, int number)
{
    int place = perfrt_monitor_place_count(monitor, level) - 1;
    while (place >= 0 && perfrt_monitor_place_number(monitor, level, place) != number)
        place--;
    return place;
}

/* As in LIKWID, a socket's values stand under its first CPU. */
static bool give_value(void *context, const struct likwid_question *question, double *value)
{
    struct listener *const listener = context;
    const perfrt_monitor_t *const monitor = listener->monitor;
    const int column = question->metric ? find_metric(monitor, question->group, question->metric)
                                        : perfrt_monitor_find(monitor, question->event);
    const int finest =
        column < 0 ? PERFRT_MONITOR_CPU : perfrt_monitor_finest_level(monitor, column);
    const perfrt_monitor_level_t level = listener->cpus.count ? finest : PERFRT_MONITOR_TOTAL;
    const int number = level == PERFRT_MONITOR_CPU      ? listener->cpus.cpus[question->column]
                       : level == PERFRT_MONITOR_SOCKET ? listener->sockets[question->column]
                                                        : 0;
    const int place = find_place(monitor, level, number);
    const char *reason = NULL, *remedy = NULL;
    perfrt_monitor_get(monitor, column, level, place, PERFRT_MONITOR_INTERVAL, value, NULL);
    perfrt_monitor_explain(monitor, column, level, place, PERFRT_MONITOR_INTERVAL, &reason,
                           &remedy);
    if (reason && !question->metric && keyset_add(&listener->notes, 0, question->event)->uses == 1)
        complain("%s is %s: %s; %s", question->event, isnan(*value) ? "not available" : "inexact",
                 reason, remedy);
    return place >= 0;
}

static void find_sockets(struct listener *listener)
{
    static int32_t sockets[CPU_LIST_MAX];
    uint64_t seen = 0;
    for (uint32_t i = 0; i < listener->cpus.count; i++) {
        const int32_t socket = sockets_find_cpu(listener->cpus.cpus[i]);
        sockets[i] = socket < 0 || seen >> socket & 1 ? -1 : socket;
        seen |= socket < 0 ? 0 : UINT64_C(1) << socket;
    }
    listener->sockets = sockets;
}

static const char *groups_of(const struct job *job)
{
    const char *groups = "";
    for (size_t i = 0; i + 1 < job->options.count; i++)
        if (!strcmp(job->options.items[i], "--group"))
            groups = new_string("%s,%s", groups, job->options.items[i + 1]);
    return groups;
}

static bool poll_monitor(void *monitor)
{
    return perfrt_monitor_poll(monitor) != PERFRT_MONITOR_ENDED;
}

static bool read_monitor(void *monitor)
{
    return perfrt_monitor_read(monitor) != PERFRT_MONITOR_ENDED;
}

int stethoscope_listen(const struct stethoscope *request, struct likwid_layout *layout)
{
    static struct job job;
    static struct listener listener;
    struct selection selection;
    struct problem problem;

    /* The job only lends its directory to event strings. */
    job_start(&job, (char *[]){"likwid-perfctr", NULL}, NULL);
    event_sets_add(&job, request->sets);
    const char *const groups = groups_of(&job);
    settings_load();
    if (!selection_of(&selection, groups, NULL, &problem) ||
        !uncounted_are_well_spelled(&selection, &problem))
        give_up("%s", problem.text);
    if (selection.warning)
        complain("%s", selection.warning);
    FILE *const out = results_open(layout, request->output);
    listener.cpus = layout->cpus;
    find_sockets(&listener);

    interval_loop_raise_file_limit();
    if ((request->pid ? perfrt_monitor_open_pid(&listener.monitor, groups, NULL, request->pid)
                      : perfrt_monitor_open_cpus(&listener.monitor, groups, NULL,
                                                 cpu_list_text(&layout->cpus))) < 0)
        give_up("%s", perfrt_monitor_error());
    const int status = interval_loop_run(
        &(struct interval_loop){.pid = request->pid,
                                .duration_ns = request->duration_ns,
                                .command = *request->command ? request->command : NULL,
                                .poll = poll_monitor,
                                .read = read_monitor,
                                .context = listener.monitor});
    const double seconds = perfrt_monitor_seconds(listener.monitor, PERFRT_MONITOR_INTERVAL);
    report_likwid_given(
        out, layout,
        &(struct likwid_given){&selection, request->pid, seconds, give_value, &listener});
    const bool failed = ferror(out);
    if (fclose(out) != 0 || failed)
        give_up("cannot write the results: %s; choose another file with -o", error_text(errno));
    return job_end(status);
}
