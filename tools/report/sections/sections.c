#include "tools/report/sections/sections.h"

/* In the order in which they are shown. NAME stands for NAME_section. */
#define EACH_SECTION(DO)                                                                           \
    DO(split)                                                                                      \
    DO(efficiency_line)                                                                            \
    DO(placement)                                                                                  \
    DO(findings)                                                                                   \
    DO(hints)                                                                                      \
    DO(processes)                                                                                  \
    DO(programs)                                                                                   \
    DO(threads)                                                                                    \
    DO(short_commands)                                                                             \
    DO(memory)                                                                                     \
    DO(gpus)                                                                                       \
    DO(hosts)                                                                                      \
    DO(io)                                                                                         \
    DO(io_calls)                                                                                   \
    DO(efficiency)                                                                                 \
    DO(ranks)                                                                                      \
    DO(mpi)                                                                                        \
    DO(mpi_sites)                                                                                  \
    DO(constructs)                                                                                 \
    DO(sums)                                                                                       \
    DO(regions)                                                                                    \
    DO(top_regions)                                                                                \
    DO(top_functions)                                                                              \
    DO(functions)                                                                                  \
    DO(profile_tables)                                                                             \
    DO(function_rows)                                                                              \
    DO(sockets)                                                                                    \
    DO(damages)                                                                                    \
    DO(notes)

#define DECLARE(name) extern const struct section name##_section;
#define LIST(name) &name##_section,
EACH_SECTION(DECLARE)
static const struct section *const sections[] = {EACH_SECTION(LIST)};

bool shows_regions_only(const struct results *results)
{
    const struct view_options *view = &results->report.view;
    return view->by || (results->overview.regions.count &&
                        (view->flat || view->sort || view->region || view->top));
}

char *process_label(const struct overview *overview, const struct process *process)
{
    return process_name(process, overview->hosts.count > 1 && process->host ? process->host : "");
}

/* The rows are for the busiest processes, which need not have the most of this. */
static void name_largest(struct sheet *sheet, const struct tallies *tallies, const char *table)
{
    for (const struct tally *tally = tallies->items; tally < tallies->items + tallies->count;
         tally++) {
        struct span name = span_of(tally->name);
        if (tally->peak && tally->largest && !tally->key && span_skip(&name, table) &&
            span_skip(&name, "."))
            put_note(sheet, NULL, "The largest is that of %s.", tally->largest);
    }
}

static void write_tallies(struct sheet *sheet, const struct overview *overview,
                          const struct section *section)
{
    const struct part *table = &section->table;
    const uint32_t kept = overview->kept_count;
    const uint64_t all = overview->all.processes + overview->shorts.commands;
    const bool has_more = (section == &memory_section && overview->gaps.has_larger_process) ||
                          (section == &io_section && overview->gaps.has_more_bytes);
    IN_TABLE(sheet, .name = table->name, .title = table->title, .about = table->about, .keys = 1) {
        for (uint32_t p = 0; p < kept + (all > 1 || has_more); p++)
            IN_ROW(sheet) {
                const struct process *process = p < kept ? overview->kept[p].process : NULL;
                SCOPED_STRING label =
                    process    ? process_label(overview, process)
                    : has_more ? new_string("all")
                               : new_string("all %s",
                                            quantity_count((double)(all - overview->execs)).text);
                put_text(sheet, label, .heading = "Process", .least = 18);
                section->put_tallies(sheet, process ? &process->tallies : &overview->tallies);
            }
        if (has_more)
            put_note(sheet, NULL, "The last row is the run's, with what has no row of its own.");
        else if (kept < all)
            name_largest(sheet, &overview->tallies, table->name);
    }
}

void sections_put_tallies(struct sheet *sheet, const struct tallies *tallies)
{
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (sections[i]->put_tallies)
            IN_GROUP(sheet, .name = sections[i]->table.name) {
                sections[i]->put_tallies(sheet, tallies);
                put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
            }
}

void sections_write(struct sheet *sheet, const struct results *results)
{
    const bool has_tables = sheet->format & (FORMAT_TABLE | FORMAT_HTML);
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (sections[i]->formats & sheet->format)
            sections[i]->write(sheet, results);
        else if (sections[i]->put_tallies && has_tables && !shows_regions_only(results))
            write_tallies(sheet, &results->overview, sections[i]);
}
