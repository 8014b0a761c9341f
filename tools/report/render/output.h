/* Where a report or a study goes. These complain of what fails. */
#pragma once

#include "tools/lib/output_file.h"

/* `path` is the value of --output, or null. */
bool report_output_open(struct output_file *file, const char *path);

/* Only a text that `has_results` replaces an earlier file. `what` names it, as in "report". */
bool report_output_close(struct output_file *file, bool has_results, const char *what);
