/* Turns this process's environment into that of a measured program. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "backends/events/events.h"
#include "base/text/text.h"
#include "tools/lib/options.h"
#include "tools/perfrt/containers/command.h"

/* Loads the settings, and reads each with the code that the runtime will use. A launcher's ranks
 * may run on other machines, so for them only the syntax of the pinning is checked, and an
 * event or group that this host lacks is a warning. */
bool setup_check(bool for_launcher, struct problem *problem);

/* The events that setup_check() has read. */
const struct event_list *setup_events(void);

/* Spares the command's processes working out the CPU list that setup_check() has found. */
void setup_pass_on(void);

/* Makes PERFRT_OUT absolute, and checks that results can be written there. */
bool setup_choose_output(struct problem *problem);

/* Starts a new run or, in a rank, joins that of its launch. Gives the directory that the records
 * will be in, and creates nothing. `given_id` may be null. */
bool setup_start_run(const char *given_id, char records[PATH_MAX], struct problem *problem);

/* Adds the runtime to LD_PRELOAD after the user's libraries. */
bool setup_add_preload(struct problem *problem);

/* ---- run_options.c: the options that `perfrt run` and `perfrt env` share. Most set a PERFRT_*
 * variable. */

extern const struct option run_options[];

/* It replaces only the tag of that key in the environment. */
void tag_option_take(const struct option_use *use);

/* Where the others go. */
extern struct container_options container_options;

/* The problem's text. If it begins with a variable that an option has set, that option takes the
 * variable's place. */
const char *run_options_reworded(const struct problem *problem);
