/* The report in each format. Each returns how many processes it reported, and has one of them in
 * memory at a time. */
#pragma once

#include "tools/report/findings/findings.h"
#include "tools/report/sections/sheet.h"

enum { JSON_SCHEMA = 1 };

uint32_t report_table(const struct report *report);
uint32_t report_summary(const struct report *report);
uint32_t report_json(const struct report *report);
uint32_t report_csv(const struct report *report);
uint32_t report_html(const struct report *report);

/* The timeline as one CSV table, and as Chrome's trace JSON. */
uint32_t report_samples(const struct report *report);
uint32_t report_trace(const struct report *report);

/* The profile as a CSV table of functions, as folded stacks, and for pprof. */
uint32_t report_functions(const struct report *report);
uint32_t report_folded(const struct report *report);
uint32_t report_pprof(const struct report *report);

/* These say on stderr what is missing, for the formats that have no place for it. */
void tell_lacking_records(const struct overview *overview);
bool profile_can_be_exported(const struct results *results);

/* A row for each of the report's `runs`. */
uint32_t list_table(const struct report *report);
uint32_t list_json(const struct report *report);
uint32_t list_csv(const struct report *report);

/* Reads the run for `write`. Programs get their format even if the run has no process. */
uint32_t report_with(const struct report *report, void (*write)(const struct results *results),
                     enum format format);
