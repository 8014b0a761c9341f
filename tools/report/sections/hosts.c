/* Each host's memory against its limit, and the summary's lines on memory and I/O. */
#include "tools/report/sections/sections.h"

enum { MOST_HOSTS = 16 };

/* Below these, the summary has no line for them. */
static const double NOTABLE_MEMORY = 100e6, NOTABLE_PRESSURE = 0.5, NOTABLE_IO = 10e6;
/* Beyond this multiple of the largest process, others count too. */
static const double SEVERAL = 1.25;

static double fullness(const struct host_memory *memory)
{
    return fmax(host_memory_pressure(memory), 0);
}

static int fullest_first(const void *left, const void *right, void *hosts)
{
    const struct host_account *all = hosts;
    const struct host_memory *a = &all[*(const uint32_t *)left].memory;
    const struct host_memory *b = &all[*(const uint32_t *)right].memory;
    return fullness(a) != fullness(b)
               ? ORDER(fullness(b), fullness(a))
               : ORDER(fmax(b->processes.number, 0), fmax(a->processes.number, 0));
}

static struct quantity bytes_text(struct value bytes)
{
    return quantity_text(bytes, QUANTITY_BYTES);
}

static void put_memory_line(struct sheet *sheet, const struct account *account,
                            const struct host_account *host)
{
    const struct host_memory *memory = &host->memory;
    const double most = fmax(memory->processes.number, memory->sum_of_peaks.number);
    if (!(most >= NOTABLE_MEMORY) && !(most >= NOTABLE_PRESSURE * memory->limit.number))
        return;
    SCOPED_STRING line = new_string("%s at the peak", bytes_text(memory->processes).text);
    const bool is_sum = memory->processes.number > SEVERAL * memory->largest;
    if (memory->processes.partial && value_whole(memory->sum_of_peaks) > memory->processes.number)
        string_append(&line, " ", "(at most %s)", bytes_text(memory->sum_of_peaks).text);
    if (is_sum)
        string_append(&line, ", ", "with shared pages counted in each process");
    /* Then the sum says little about the room that was left. */
    if (is_sum && memory->limited_by && memory->used.number < memory->processes.number)
        string_append(&line, "; ", "%s in use", bytes_text(memory->used).text);
    if (memory->limited_by)
        string_append(&line, ", ", "of the %s's %s", host_memory_owner(memory),
                      bytes_text(memory->limit).text);
    if (account->host_count > 1)
        string_append(&line, ", ", "on %s, the fullest host", host->name);
    if (memory->swapped.number > 0)
        string_append(&line, "; ", "%s swapped out", bytes_text(memory->swapped).text);
    put_note(sheet, "Memory", "%s", line);
}

static void put_io_line(struct sheet *sheet, const struct tallies *tallies)
{
    const struct value read = tally_of(tallies, "io.read_bytes", NULL);
    const struct value written = tally_of(tallies, "io.written_bytes", NULL);
    if (fmax(read.number, 0) + fmax(written.number, 0) >= NOTABLE_IO)
        put_note(sheet, "I/O", "%s read, %s written", bytes_text(read).text,
                 bytes_text(written).text);
}

static void put_host(struct sheet *sheet, const struct host_account *host)
{
    const struct host_memory *memory = &host->memory;
    put_text(sheet, host->name, .name = "name", .heading = "Host", .least = 16);
    put_value(sheet, memory->processes, QUANTITY_BYTES, .name = "peak_bytes", .heading = "This run",
              .optional = true);
    put_value(sheet, memory->sum_of_peaks, QUANTITY_BYTES, .name = "sum_of_peaks_bytes",
              .heading = "Recorded peaks", .detail = "summed", .optional = true);
    put_value(sheet, memory->used, QUANTITY_BYTES, .name = "used_bytes",
              .heading = "In use by anybody", .optional = true);
    put_value(sheet, memory->limit, QUANTITY_BYTES, .name = "limit_bytes", .heading = "Limit",
              .optional = true);
    put_text(sheet, memory->limited_by, .name = "limited_by", .heading = "Limited by", .least = 6);
    put_value(sheet, memory->swapped, QUANTITY_BYTES, .name = "swapped_bytes",
              .heading = "Swapped out", .optional = true);
    put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
}

static void write_hosts(struct sheet *sheet, const struct results *results)
{
    const struct overview *overview = &results->overview;
    const struct account *account = &overview->account;
    const bool is_json = sheet->format == FORMAT_JSON;
    const uint32_t count = account->host_count;
    const uint32_t shown = is_json ? count : report_limit(&results->report, count, MOST_HOSTS);
    SCOPED uint32_t *order = sorted_positions(count, fullest_first, account->hosts);
    const struct host_memory *fullest = count ? &account->hosts[order[0]].memory : NULL;
    /* With one process and no limit, its own peak says it all. */
    if (!is_json && (!fullest || shows_regions_only(results) ||
                     (sheet->format != FORMAT_SUMMARY && !fullest->limited_by &&
                      (overview->all.processes < 2 || isnan(fullest->processes.number)))))
        return;
    if (sheet->format == FORMAT_SUMMARY) {
        IN_TABLE(sheet) {
            put_memory_line(sheet, account, &account->hosts[order[0]]);
            put_io_line(sheet, &overview->tallies);
        }
        return;
    }
    IN_TABLE(sheet, .name = "hosts", .title = "Hosts' memory", .keys = 1,
             .about = "the most resident at once; shared pages count in each process") {
        for (uint32_t i = 0; i < shown; i++)
            IN_ROW(sheet)
                put_host(sheet, &account->hosts[is_json ? i : order[i]]);
        if (shown < count)
            put_note(sheet, NULL, "The %u fullest of %u hosts; --all lists every one.", shown,
                     count);
    }
}

const struct section hosts_section = {FORMAT_TABLE | FORMAT_SUMMARY | FORMAT_HTML | FORMAT_JSON,
                                      .write = write_hosts};
