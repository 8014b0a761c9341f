/* Opening, reading and closing a monitor. */
#include "tools/monitor/monitor.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/system/clock.h"
#include "base/system/lock.h"
#include "base/system/memory.h"

static _Thread_local struct problem last_failure;

static const struct excuse wrap_missed = {
    "a reading came so late that the counter could have wrapped",
    "read or poll at least once a second"};

int monitor_fail(int error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_failure.text, sizeof last_failure.text, format, arguments);
    va_end(arguments);
    return -error;
}

const char *perfrt_monitor_error(void)
{
    return last_failure.text;
}

static void read_sockets(struct perfrt_monitor *monitor, struct tally *tally)
{
    socket_reader_read(monitor->sockets);
    for (uint32_t place = 0; place < monitor->places.socket_count; place++)
        for (uint32_t event = 0; event < monitor->columns.plan.list.count; event++) {
            const struct socket_reading value =
                socket_reading(monitor->sockets, event, monitor->places.sockets[place]);
            *tally++ = (struct tally){.kind = value.level ? TALLY_LEVEL : TALLY_WHOLE,
                                      .count = value.count,
                                      .scale = value.scale,
                                      .enabled_ns = value.enabled_ns,
                                      .running_ns = value.running_ns,
                                      .losses = value.gaps,
                                      .loss = wrap_missed,
                                      .absence = {value.reason, value.remedy}};
        }
}

static bool take_reading(struct perfrt_monitor *monitor, struct reading *reading)
{
    reading->at_ns = clock_ns(CLOCK_MONOTONIC);
    if (monitor->sockets)
        read_sockets(monitor, reading->of_sockets);
    return sources_read(&monitor->sources, reading->of_units);
}

/* Until the first read, all three readings are the same. */
static bool take_first_readings(struct perfrt_monitor *monitor)
{
    const size_t events = monitor->columns.plan.list.count, units = monitor->sources.unit_count;
    const size_t size = (units + monitor->places.socket_count) * events * sizeof(struct tally);
    struct reading *const readings[] = {&monitor->first, &monitor->previous, &monitor->last};
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        if (!(readings[i]->of_units = memory_keep(size)))
            return false;
        readings[i]->of_sockets = readings[i]->of_units + units * events;
    }
    take_reading(monitor, &monitor->first);
    for (size_t i = 1; i < COUNT_OF(readings); i++) {
        memcpy(readings[i]->of_units, monitor->first.of_units, size);
        readings[i]->at_ns = monitor->first.at_ns;
    }
    return true;
}

struct request {
    const char *groups, *events, *where;
    bool (*find_places)(struct places *places, const char *where, struct problem *problem);
    int32_t pid; /* if there is no such function */
};

/* The parsers have static state, and the caller may be any thread. */
static int start_counting(struct perfrt_monitor *monitor, const struct request *request)
{
    static bool has_settings;
    LOCKED;
    if (!has_settings) {
        log_mute(true);
        settings_load();
        has_settings = true;
    }
    pool_choose(&monitor->pool);
    struct problem problem;
    struct places *const places = &monitor->places;
    places->pid = request->pid;
    if (!columns_read(&monitor->columns, request->groups, request->events, &problem) ||
        (request->find_places && !request->find_places(places, request->where, &problem)))
        return monitor_fail(EINVAL, "%s", problem.text);
    if (places->pid && monitor->columns.of_sockets)
        places_add_all_sockets(places);

    /* These come first, as the others may use up the descriptors. */
    if (monitor->columns.of_sockets &&
        !(monitor->sockets = socket_reader_open(&monitor->columns.plan.list, places->socket_set,
                                                READER_IN_OWN_PROCESS)))
        return monitor_fail(ENOMEM, "there is no memory for the sockets' counters");
    const int error = sources_open(&monitor->sources, places, &monitor->columns.plan);
    if (error == -ESRCH)
        return monitor_fail(ESRCH,
                            "no process %d runs here, or /proc hides it; give a process's id, not "
                            "a thread's",
                            places->pid);
    if (error)
        return monitor_fail(-error, "cannot open the counters: %s; see ulimit -a",
                            error_text(error));
    return take_first_readings(monitor) ? 0
                                        : monitor_fail(ENOMEM, "there is no memory for the counts");
}

static int open_monitor(perfrt_monitor_t **result, const struct request *request)
{
    if (!result)
        return monitor_fail(EINVAL, "the place for the new monitor is null");
    *result = NULL;
    if (!request->find_places && request->pid <= 0)
        return monitor_fail(EINVAL, "%d is no process id; those start at 1", request->pid);
    struct perfrt_monitor *const monitor = calloc(1, sizeof *monitor);
    if (!monitor)
        return monitor_fail(ENOMEM, "there is no memory for a monitor");

    /* A thread that was cancelled in here would keep the lock. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    const int error = start_counting(monitor, request);
    pool_choose(NULL);
    if (error)
        perfrt_monitor_close(monitor);
    else
        *result = monitor;
    pthread_setcancelstate(cancel_state, NULL);
    return error;
}

int perfrt_monitor_open_cpus(perfrt_monitor_t **monitor, const char *groups, const char *events,
                             const char *cpus)
{
    return open_monitor(monitor, &(struct request){groups, events, cpus, places_of_cpus, 0});
}

int perfrt_monitor_open_sockets(perfrt_monitor_t **monitor, const char *groups, const char *events,
                                const char *sockets)
{
    return open_monitor(monitor, &(struct request){groups, events, sockets, places_of_sockets, 0});
}

int perfrt_monitor_open_pid(perfrt_monitor_t **monitor, const char *groups, const char *events,
                            int32_t pid)
{
    return open_monitor(monitor, &(struct request){groups, events, NULL, NULL, pid});
}

void perfrt_monitor_close(perfrt_monitor_t *monitor)
{
    if (!monitor)
        return;
    sources_close(&monitor->sources);
    socket_reader_close(monitor->sockets);
    pool_free(&monitor->pool);
    free(monitor);
}

int perfrt_monitor_read(perfrt_monitor_t *monitor)
{
    if (!monitor)
        return monitor_fail(EINVAL, "the monitor is null");
    const struct reading spare = monitor->previous;
    monitor->previous = monitor->last;
    monitor->last = spare;
    return take_reading(monitor, &monitor->last) ? PERFRT_MONITOR_ENDED : 0;
}

int perfrt_monitor_poll(perfrt_monitor_t *monitor)
{
    if (!monitor)
        return monitor_fail(EINVAL, "the monitor is null");
    if (monitor->sockets && socket_reader_needs_polling(monitor->sockets))
        socket_reader_read(monitor->sockets);
    return sources_poll(&monitor->sources) ? PERFRT_MONITOR_ENDED : 0;
}
