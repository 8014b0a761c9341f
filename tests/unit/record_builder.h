/* Writes records by hand, and runs the report on them. A tick is a microsecond. */
#pragma once

#include <jansson.h>

#include "base/compiler.h"
#include "tools/report/read/choice.h"
#include "tools/report/render/formats.h"

enum { SECOND = 1000000, COLUMNS = 6, CPU_COLUMN = 0, AWAY_COLUMN = 1 };

/* The directory `records` is the test's own, between these two. */
void records_setup(void);
void records_teardown(void);

/* Begins a record of ./app, which exited after 2 s, with task-clock in CPU_COLUMN. */
struct record_header *build_record(const char *run, int32_t pid);

/* Zeroed. */
void *build_block(uint32_t type, size_t size);

record_ref build_text(uint32_t key, const char *text);
struct record_event *build_event(const char *name, int32_t column);

/* It was read, lived 1 s and may run on CPU 0. */
struct record_thread *build_thread(uint32_t index);

/* One call of that length, all of it self time. `parent` may be null. */
struct record_region *build_region(const struct record_thread *thread,
                                   const struct record_region *parent, const char *name,
                                   uint64_t ticks);

/* Likewise, but a | in `name` stands for a NUL. */
struct record_region *build_automatic(const struct record_thread *thread,
                                      const struct record_region *parent, const char *name,
                                      double seconds);

/* `key` and `owner` may be null. */
struct record_tally *build_tally(const char *name, const char *key, const void *owner,
                                 uint64_t value);

/* The observer's reading at that time; `thread` is null for the process's. */
struct record_seen *build_seen(const struct record_thread *thread, uint32_t flags, double seconds);

record_ref ref_of(const void *block);

/* Writes the record into the test's directory. The path lasts until the next call. */
const char *save_record(const char *name);

/* What render() asks of the table, and of which processes. */
extern struct view_options render_view;
extern struct choice render_choice;

/* The latest run in the test's directory, 80 columns wide. The text lasts until the next call. */
const char *render(uint32_t (*format)(const struct report *report));
json_t *render_json(void);

/* Whether the last render() named a bad record. */
bool render_failed(void);

/* Follows a path such as "processes.0.pid"; the test fails if it leads nowhere. */
json_t *json_at(json_t *root, const char *path);

/* Whether `text` has `part`, with each run of spaces in `text` taken as one. */
bool has_words(const char *text, const char *part);

#define expect_words(text, part) cr_expect(has_words(text, part), "no '%s' in:\n%s", part, text)
