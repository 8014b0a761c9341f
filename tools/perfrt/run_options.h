/* The options of `perfrt run` and `perfrt env`. Most stand for a PERFRT_* variable. */
#pragma once

#include "base/text.h"

/* Those that do not. */
struct tool_options {
    bool for_env; /* set by the caller: which command's options these are */
    bool allow_counters, any_user, no_summary, exec;
    const char *profile, *target, *env_file;
};

enum options_result {
    OPTIONS_READ,
    OPTIONS_ANSWERED, /* --help or --version was printed */
    OPTIONS_BAD,
};

/* Puts the options into the environment. They end at `--` or at the first other word, whose index
 * goes into `rest`. --help prints `usage` and then the options. */
enum options_result options_apply(int argc, char **argv, const char *usage,
                                  struct tool_options *own, int *rest, struct problem *problem);

/* The problem's text. If it begins with a variable that an option has set, that option takes the
 * variable's place. */
const char *options_reworded(const struct problem *problem);
