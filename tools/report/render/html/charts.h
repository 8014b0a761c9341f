/* The data of the page's charts; page/types.js describes it. With --all, none of it leaves anything
 * out to keep the file small. */
#pragma once

#include "tools/lib/json.h"
#include "tools/report/findings/findings.h"

enum { HTML_FINE_DIGITS = 9, HTML_COARSE_DIGITS = 4, HTML_BINS = 256 };

/* The page around the data. */
struct json html_begin_page(FILE *out);
void html_end_page(struct json *json);

/* The element from which the page's `readData(name)` takes one JSON value. */
#define IN_DATA(json, name, shape) BETWEEN(html_begin_data(json, name, shape), html_end_data(json))
bool html_begin_data(struct json *json, const char *name, enum json_shape shape);
void html_end_data(struct json *json);

/* The columns that regions and threads share: the events, then the metrics, that some process
 * measured. The second call puts a cell for each of the first `most`. */
uint32_t html_count_columns(const struct overview *overview);
void html_put_counts(struct json *json, const struct overview *overview,
                     const struct totals *counts, const struct totals *inputs, double time,
                     uint32_t most);

void html_machine(struct json *json, const struct overview *overview);
void html_roofline(struct json *json, const struct results *results);
void html_flame(struct json *json, const struct results *results);
void html_efficiency(struct json *json, const struct results *results);
void html_hot_lines(struct json *json, const struct results *results);

/* Why nothing is known of a rank that --rank or --host left out. */
#define HTML_NOT_CHOSEN "not among the ranks that were chosen"

/* The threads' wall time that lies in no region. Start with {0}. */
struct html_outside {
    bool has_a_sleeper; /* one with calls of I/O, whose whole life counts */
    struct value time;
    uint64_t idle_threads; /* they have no regions and only wait for others, so it lacks them */
};

void html_outside_add(struct html_outside *outside, const struct overview *overview,
                      const struct process *process);
double html_time_in_regions(const struct call_tree *tree);
void html_time_bars(struct json *json, const struct results *results, struct value outside);

/* Processes, threads, the timeline and the communication matrix. */
struct html_outside html_threads(struct json *json, const struct results *results);

/* The samples of a run, summed into a fixed number of lanes and bins. */
struct html_timeline *html_timeline_start(const struct overview *overview);

/* In the catalog's order. `events` has the overview's number for each of the process's events. */
void html_timeline_add(struct html_timeline *timeline, const struct process *process,
                       const uint32_t events[]);

/* Writes the page's data. */
void html_timeline_finish(struct html_timeline *timeline, struct json *json,
                          const struct results *results);

/* Its part on memory and bytes, in the same bins. */
void html_resource_lanes(struct json *json, const struct results *results, double bin_seconds,
                         uint32_t bins);

/* The files of page/ as one document, which page/embed cuts in two where the data goes. */
extern const unsigned char html_page_before_data[], html_page_after_data[];
