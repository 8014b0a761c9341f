/* The functions that changed, for people and as JSON. */
#include "tools/report/diff/functions.h"

enum { MOST_FUNCTIONS = 15 };
static const double NOTABLE_MOVE = 0.1; /* of a difference */

static void put_signed(struct sheet *sheet, struct value seconds, const char *heading)
{
    SCOPED_STRING text = new_string("%s%s", seconds.number > 0 && !seconds.estimated ? "+" : "",
                                    quantity_text(seconds, QUANTITY_SECONDS).text);
    put_text(sheet, seconds.number != 0 ? text : NULL, .heading = heading);
}

static void put_change(struct sheet *sheet, const struct function_change *change)
{
    const struct value old = cost_time(change->self[OLD]), new = cost_time(change->self[NEW]);
    const double difference = new.number - old.number;
    SCOPED_STRING note = change->moved > NOTABLE_MOVE * fabs(difference)
                             ? new_string("inlining? see %s", change->moved_to)
                             : NULL;
    put_text(sheet, change->name, .name = "name", .heading = "Function", .least = 20);
    put_text(sheet, change->library, .name = "object", .heading = "Where", .least = 10);
    put_seconds(sheet, old, .name = "old", .heading = "Old");
    put_seconds(sheet, new, .name = "new", .heading = "New");
    put_count(sheet, change->self[OLD].samples, .name = "old_samples");
    put_count(sheet, change->self[NEW].samples, .name = "new_samples");
    put_flag(sheet, change->sure != 0, .name = "changed");
    put_time(sheet, change->sure, .name = "sure_difference");
    put_signed(sheet, value_of(difference), "Difference");
    put_signed(sheet, value_of(change->sure), "Sure");
    put_text(sheet, note, .heading = "Note", .least = 16);
}

static void note_doubts(struct sheet *sheet, const struct function_changes *changes)
{
    const double old = changes->unknown[OLD], new = changes->unknown[NEW];
    SCOPED_STRING unknown =
        isfinite(old + new)
            ? new_string("%s old, %s new", quantity_time(old).text, quantity_time(new).text)
            : new_string("a run's CPU time is only partly known");
    put_note(sheet, NULL, "%s chance, inlining and time that was not sampled (%s) %s.",
             changes->sure_count ? "Sure is what" : "No function changed by more than", unknown,
             changes->sure_count ? "cannot explain" : "can explain");
}

void write_function_changes(struct sheet *sheet, const struct function_changes *changes, bool all)
{
    const uint32_t most = all                                    ? changes->count
                          : changes->sure_count < MOST_FUNCTIONS ? changes->sure_count
                                                                 : MOST_FUNCTIONS;
    if (sheet->format == FORMAT_JSON)
        put_text(sheet, changes->problem, .name = "functions_problem");
    IN_TABLE(sheet, .name = "functions", .title = "Functions", .keys = 1,
             .about = changes->problem ? NULL : "self CPU time, largest change first") {
        for (const struct function_change *change = changes->items;
             most && change < changes->items + most; change++)
            if (change->self[OLD].time > 0 || change->self[NEW].time > 0)
                IN_ROW(sheet)
                    put_change(sheet, change);
        if (most < changes->sure_count)
            put_note(sheet, NULL, "The first %u of %u that changed; --all lists every function.",
                     most, changes->sure_count);
        if (changes->problem)
            put_note(sheet, NULL, "Not compared, as %s.", changes->problem);
        else if (changes->count)
            note_doubts(sheet, changes);
    }
}
