/* What LIKWID's groups say beyond their format: where they lie, and what a counter's name means. */
#pragma once

#include <stdbool.h>

#include "groups/file.h"

/* The comma-separated folders under ~/.likwid/groups for a CPU's ID; may be empty. */
struct span likwid_architectures(const char *cpu);

/* Fills in what the group's counters stand for, where that takes more than their own line.
 * The metrics must still be whole lines. */
void likwid_relate_counters(struct group *group);

/* perfrt's spelling for one of LIKWID's events that no core's code describes, or null. */
const char *likwid_translation(const struct group_counter *counter);

/* The number of memory channels that the counter's group adds up, if some sockets have more; else
 * 0. Their total then has a name of its own, so that a record has it only where those were all. */
uint32_t likwid_doubtful_channels(const struct group_counter *counter);

/* False if the translation would count something else on this machine. */
bool likwid_suits_this_machine(const struct group_counter *counter);

/* Whether the event's name is one that is known here, even if it is not counted. */
bool likwid_knows_event(const struct group_counter *counter);

/* Whether this is one of LIKWID's events on a counter other than the cores' general and fixed ones,
 * such as MBOX0C0 or PWR0. A core's event may have the same name, and must not be counted in its
 * place. */
bool likwid_has_special_counter(const struct group_counter *counter);

/* Why such a counter has no translation. */
const char *likwid_why_untranslated(const struct group_counter *counter);

/* Whether nothing is lost without it. AMD's MERGE only reserves a second counter for the event
 * before it, as the kernel does itself. */
bool likwid_is_placeholder(const struct group_counter *counter);

/* ---- options.c: the options of a counter, as in PMC0:EDGEDETECT, turned into perf's spelling of
 * its event. */

enum { OPTIONS_EVENT_SIZE = 512 };

/* The counter's event with its options applied, and named after them: the file's own text if there
 * are none, else text in `buffer`. If perf has no way to apply one, the result is false and `event`
 * is a name that no record has. */
bool counter_with_options(const struct group_counter *counter, char buffer[OPTIONS_EVENT_SIZE],
                          struct span *event);

/* Why a counter is left out, if it is: for that result, or as it does not suit the machine. */
const char *counter_why_not_counted(const struct group_counter *counter);
