#include "tools/report/read/choice.h"

#include <fnmatch.h>
#include <string.h>

#include "groups/catalog.h"
#include "groups/file.h"
#include "tools/lib/memory.h"
#include "tools/lib/program.h"
#include "tools/lib/strings.h"

static bool parse_range(struct span text, struct rank_range *range)
{
    struct span part;
    uint64_t first = 0;
    if (!span_next(&text, '-', &part) || !span_to_number(part, 10, &first))
        return false;
    uint64_t last = first;
    if (span_next(&text, '-', &part) && !span_to_number(part, 10, &last))
        return false;
    *range = (struct rank_range){(int32_t)first, (int32_t)last};
    return !span_next(&text, '-', &part) && first <= last && last <= INT32_MAX;
}

bool choice_add_ranks(struct choice *choice, const char *list)
{
    struct span rest = span_of(list), item;
    bool sound = *list;
    while (sound && span_next(&rest, ',', &item))
        sound = parse_range(item, APPEND(choice->ranks.items, choice->ranks.count));
    if (!sound)
        complain("--rank '%s' is no list of ranks; write one such as 0,4-7", list);
    return sound;
}

bool choice_add_groups(struct choice *choice, const char *list)
{
    struct catalog catalog = {0};
    struct span rest = span_of(list), name;
    struct group *parsed = new_array(1, sizeof *parsed);
    struct problem problem;
    bool sound = *list || problem_set(&problem, "--group is empty; name a group or a group file");
    while (sound && span_next(&rest, ',', &name)) {
        struct group_source source;
        sound = catalog_find(&catalog, name, &source, &problem) &&
                group_parse(parsed, source.path ? source.path : source.name, source.text, &problem);
        if (sound && parsed->lost_metrics)
            complain("%s", problem.text);
        if (sound)
            *APPEND(choice->groups.items, choice->groups.count) =
                new_string("%s%c%.*s", source.name, '\0', (int)source.text.length, source.text.at);
    }
    if (!sound)
        complain("%s", problem.text);
    return sound;
}

bool choice_narrows(const struct choice *choice)
{
    return choice->ranks.count || choice->hosts;
}

char *choice_text(const struct choice *choice)
{
    const struct rank_range *ranges = choice->ranks.items;
    char *text = NULL;
    for (uint32_t i = 0; i < choice->ranks.count; i++) {
        const bool several = choice->ranks.count > 1 || ranges->first < ranges->last;
        string_append(&text, ",", "%s%d", i ? "" : several ? "ranks " : "rank ", ranges[i].first);
        if (ranges[i].first < ranges[i].last)
            string_append(&text, "-", "%d", ranges[i].last);
    }
    if (choice->hosts)
        string_append(&text, " on ", "host%s %s", strpbrk(choice->hosts, ",*?[") ? "s" : "",
                      choice->hosts);
    return text;
}

static bool has_rank(const struct rank_ranges *ranks, int32_t rank)
{
    for (uint32_t i = 0; i < ranks->count; i++)
        if (rank >= ranks->items[i].first && rank <= ranks->items[i].last)
            return true;
    return false;
}

bool choice_admit(const struct choice *choice, struct process *process)
{
    if ((choice->ranks.count && !has_rank(&choice->ranks, process->header.rank)) ||
        (choice->hosts && !(process->host && pattern_matches(choice->hosts, process->host))))
        return false;
    process->picked = choice_narrows(choice);
    if (choice->groups.count)
        process->groups = choice->groups;
    return true;
}

/* How many of the first items of `rest` stand for the name, which may itself hold commas. */
static uint32_t items_matching(struct span rest, const char *name)
{
    const char *start = rest.at;
    struct span item;
    for (uint32_t count = 1; span_next(&rest, ',', &item); count++) {
        const struct span items =
            span_trim((struct span){start, (size_t)(item.at - start) + item.length});
        SCOPED_STRING pattern = count == 1 ? text_of_span(item) : NULL;
        if (span_is(items, name) || (pattern && fnmatch(pattern, name, FNM_CASEFOLD) == 0))
            return count;
        if (!strchr(name, ','))
            break;
    }
    return 0;
}

bool pattern_matches(const char *patterns, const char *name)
{
    struct span rest = span_of(patterns), item;
    while (!items_matching(rest, name))
        if (!span_next(&rest, ',', &item))
            return false;
    return true;
}

char *pattern_unmatched(const char *patterns, struct text_list names)
{
    uint32_t matched = 0; /* items from here on */
    for (struct span rest = span_of(patterns), here = rest, item; span_next(&rest, ',', &item);
         here = rest) {
        for (uint32_t n = 0; n < names.count; n++) {
            const uint32_t count = items_matching(here, names.items[n]);
            matched = count > matched ? count : matched;
        }
        if (matched)
            matched--;
        else if (item.length)
            return text_of_span(item);
    }
    return NULL;
}
