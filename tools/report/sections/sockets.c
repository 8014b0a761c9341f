/* Socket-wide values, for the whole run and for regions. */
#include "tools/report/sections/sections.h"

/* What the rows so far need to have explained. */
struct listing {
    struct sheet *sheet;
    const struct socket_results *sockets;
    const char *whole; /* names the rows of no region */
    bool has_values, wrapped, estimated, left_out;
};

static void put_columns(struct listing *listing, struct socket_row row, bool metrics)
{
    const struct socket_results *sockets = row.results;
    const uint32_t first = metrics ? sockets->event_count : 0;
    const uint32_t end = metrics ? socket_column_count(sockets) : sockets->event_count;
    IN_GROUP(listing->sheet, .name = metrics ? "metrics" : "counts")
        for (uint32_t c = first; c < end; c++) {
            const struct value value = socket_value(row, c);
            const char *name = socket_column_name(sockets, c);
            put_value(listing->sheet, value, QUANTITY_COUNT, .name = name,
                      .csv = metrics ? sockets->metrics.items[c - first].label : name,
                      .heading = name, .detail = socket_column_unit(sockets, c),
                      .optional = listing->sheet->format != FORMAT_CSV);
            listing->has_values |= !isnan(value.number);
            listing->wrapped |= value.may_have_wrapped;
            listing->estimated |= value.estimated;
        }
}

static void put_values(struct listing *listing, struct socket_row row)
{
    /* The page has the metrics first, as they are what people look for. */
    const bool on_page = listing->sheet->format == FORMAT_HTML;
    if (listing->sheet->format != FORMAT_SUMMARY)
        put_time(listing->sheet, socket_time(row), .name = "time", .heading = "Time",
                 .why = "the sockets of some host were not read");
    put_columns(listing, row, on_page);
    put_columns(listing, row, !on_page);
    put_cell(listing->sheet, .type = CELL_DOUBTS);
}

static bool exists(struct socket_row row)
{
    return row.scope == WHOLE_RUN || socket_spans(row);
}

static void put_place(struct sheet *sheet, struct socket_row row)
{
    put_text(sheet, row.host < 0 ? NULL : row.results->hosts[row.host].name, .name = "host");
    put_id(sheet, row.socket, .name = "socket", .csv = "socket");
}

static void put_region(struct sheet *sheet, struct socket_row row)
{
    const struct socket_scope_name *scope = &row.results->scopes[row.scope];
    put_text(sheet, scope->region, .name = "name", .csv = "region");
    put_text(sheet, region_kind_name(scope->kind), .name = "kind", .csv = "region_kind");
    put_count(sheet, socket_spans(row), .name = "spans", .csv = "calls");
}

/* JSON has the regions within the row of their socket or sum. */
static void write_nested(struct listing *listing, int32_t host, int32_t socket)
{
    struct socket_row row = {listing->sockets, WHOLE_RUN, host, socket};
    IN_ROW(listing->sheet) {
        put_place(listing->sheet, row);
        put_values(listing, row);
        IN_TABLE(listing->sheet, .name = "regions")
            for (row.scope = WHOLE_RUN + 1; row.scope < row.results->scope_count; row.scope++)
                if (exists(row))
                    IN_ROW(listing->sheet) {
                        put_region(listing->sheet, row);
                        put_values(listing, row);
                    }
    }
}

static void write_json(struct listing *listing)
{
    const struct socket_results *sockets = listing->sockets;
    write_metric_definitions(listing->sheet, "node_metrics", &sockets->metrics);
    IN_TABLE(listing->sheet, .name = "node")
        for (int32_t h = 0; h < (int32_t)sockets->host_count; h++)
            for (int32_t s = 0; s < (int32_t)sockets->hosts[h].sockets; s++)
                write_nested(listing, h, s);
    IN_TABLE(listing->sheet, .name = "node_sums") {
        for (int32_t h = 0; h < (int32_t)sockets->host_count; h++)
            write_nested(listing, h, EVERY);
        if (sockets->host_count > 1)
            write_nested(listing, EVERY, EVERY);
    }
}

static void write_csv(struct listing *listing)
{
    static const char *const scopes[2][2] = {{"host", "host-region"}, {"socket", "socket-region"}};
    struct socket_row row = {.results = listing->sockets};
    for (row.host = 0; row.host < (int32_t)row.results->host_count; row.host++)
        for (row.scope = 0; row.scope < row.results->scope_count; row.scope++)
            for (row.socket = EVERY;
                 exists(row) && row.socket < (int32_t)row.results->hosts[row.host].sockets;
                 row.socket++)
                IN_ROW(listing->sheet) {
                    put_place(listing->sheet, row);
                    put_scope(listing->sheet, scopes[row.socket != EVERY][row.scope != WHOLE_RUN]);
                    if (row.scope != WHOLE_RUN)
                        put_region(listing->sheet, row);
                    put_values(listing, row);
                }
}

static void write_row(struct listing *listing, uint32_t scope, int32_t host, int32_t socket)
{
    enum { FEW_HOSTS = 2 }; /* the rows of more would push the regions out of sight */
    const struct socket_results *sockets = listing->sockets;
    const struct socket_row row = {sockets, scope, host, socket};
    const bool on_page = listing->sheet->format == FORMAT_HTML, several = sockets->host_count > 1;
    const bool is_part =
        host != EVERY && (several || (socket != EVERY && sockets->hosts->sockets > 1));
    const char *region = sockets->scopes[scope].region;
    if (!exists(row))
        return;
    IN_ROW(listing->sheet, .minor = is_part && (region || sockets->host_count > FEW_HOSTS)) {
        put_text(listing->sheet,
                 !region   ? listing->whole
                 : *region ? region
                           : "\"\"",
                 .heading = "Region", .least = 16);
        put_text(listing->sheet,
                 !several        ? NULL
                 : host == EVERY ? "all"
                                 : sockets->hosts[host].name,
                 .heading = "Host", .least = 8);
        put_text(listing->sheet, socket == EVERY ? "all" : quantity_count(socket).text,
                 .heading = "Socket");
        put_values(listing, row);
        if (on_page)
            put_value(listing->sheet,
                      region ? value_of((double)socket_spans(row)) : VALUE_MEANINGLESS,
                      QUANTITY_COUNT, .heading = "Spans");
    }
}

/* Unless all are wanted, several hosts have no rows for sockets, and for regions only their sum. */
static void write_scope(struct listing *listing, uint32_t scope, bool all, uint32_t most_hosts)
{
    const struct socket_results *sockets = listing->sockets;
    const bool detailed = all || sockets->host_count == 1;
    const uint32_t hosts = detailed ? sockets->host_count : scope == WHOLE_RUN ? most_hosts : 0;
    for (int32_t h = 0; h < (int32_t)sockets->host_count && h < (int32_t)hosts; h++) {
        for (int32_t s = 0; detailed && s < (int32_t)sockets->hosts[h].sockets; s++)
            write_row(listing, scope, h, s);
        if (!detailed || sockets->hosts[h].sockets != 1)
            write_row(listing, scope, h, EVERY);
    }
    if (sockets->host_count > 1)
        write_row(listing, scope, EVERY, EVERY);
    listing->left_out |= !detailed;
}

static bool is_among_longest(const struct socket_results *sockets, uint32_t scope, uint32_t most)
{
    uint32_t longer = 0;
    for (uint32_t s = WHOLE_RUN + 1; s < sockets->scope_count && longer < most; s++)
        longer += sockets->scopes[s].longest > sockets->scopes[scope].longest;
    return longer < most;
}

static void write_rows(struct listing *listing, bool all)
{
    enum { HOSTS_IN_TABLE = 8, REGIONS_IN_TABLE = 12, HOSTS_ON_PAGE = 256, REGIONS_ON_PAGE = 200 };
    const struct socket_results *sockets = listing->sockets;
    const bool on_page = listing->sheet->format == FORMAT_HTML;
    uint32_t unread = 0;
    for (uint32_t scope = 0; scope < sockets->scope_count; scope++) {
        unread += !exists((struct socket_row){sockets, scope, EVERY, EVERY});
        if (scope == WHOLE_RUN || all ||
            is_among_longest(sockets, scope, on_page ? REGIONS_ON_PAGE : REGIONS_IN_TABLE))
            write_scope(listing, scope, all, on_page ? HOSTS_ON_PAGE : HOSTS_IN_TABLE);
        else
            listing->left_out = true;
    }
    if (listing->has_values && on_page && unread + 1 < sockets->scope_count)
        put_note(listing->sheet, NULL,
                 "Regions are merged by name; a span lasts from the first thread's entry to the "
                 "last one's exit.");
    if (listing->has_values && listing->left_out)
        put_note(listing->sheet, "More", "--all lists every host, socket and region");
    if (listing->has_values && unread)
        put_note(listing->sheet, "Unavailable",
                 "%s that a host's reading process, or first rank, never finished",
                 quantity_of(unread, "region", "regions").text);
}

static void write_for_people(struct listing *listing, bool all)
{
    struct sheet *sheet = listing->sheet;
    IN_TABLE(sheet, .name = "sockets", .title = "Socket-wide", .keys = 3,
             .about = "all that ran on a socket, other programs too") {
        if (sheet->format == FORMAT_SUMMARY)
            IN_ROW(sheet)
                put_values(listing, (struct socket_row){listing->sockets, WHOLE_RUN, EVERY, EVERY});
        else
            write_rows(listing, all);
        if (listing->wrapped)
            put_note(sheet, "Wraps",
                     "! marks values from readings so far apart that a counter may have "
                     "wrapped unseen; counts can be too low. `perfrt run` polls them.");
        if (listing->estimated)
            put_note(sheet, "Estimates",
                     "~ marks socket-wide values whose events took turns on the counters, "
                     "or that take in threads whose work only roughly matches the reading.");
    }
}

static void write_sockets(struct sheet *sheet, const struct results *results)
{
    SCOPED_STRING whole = new_string("(%s)", catalog_run_scope(results->report.run));
    struct listing listing = {sheet, &results->overview.sockets, .whole = whole};
    if (sheet->format == FORMAT_JSON)
        write_json(&listing);
    else if (listing.sockets->event_count && sheet->format == FORMAT_CSV)
        write_csv(&listing);
    else if (listing.sockets->event_count)
        write_for_people(&listing, results->report.all);
}

const struct section sockets_section = {
    FORMAT_TABLE | FORMAT_SUMMARY | FORMAT_HTML | FORMAT_JSON | FORMAT_CSV, .write = write_sockets};
