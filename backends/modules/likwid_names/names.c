/* LIKWID's names for core events, from codes.txt. Many differ from the vendor's, and some that look
 * like the vendor's have another code. Of the events on sockets' counters, only the names are
 * known. */
#include <fnmatch.h>
#include <string.h>

#include "backends/events/vendor.h"
#include "base/machine/machine.h"

#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection")

EMBED(likwid_processors, "groups/data/likwid.txt");
EMBED(likwid_codes, "backends/modules/likwid_names/codes.txt");
EMBED(likwid_socket_names, "backends/modules/likwid_names/socket_names.txt");
__attribute__((visibility("hidden"))) extern const char likwid_processors[], likwid_codes[],
    likwid_socket_names[];

static struct span processor;

static bool next_row(struct span *rest, struct span *first_word, struct span *others)
{
    while (span_next(rest, '\n', others))
        if (others->length && others->at[0] != '#')
            return span_next(others, ' ', first_word);
    return false;
}

static bool open_table(const char *cpu_id, const char *event_path, struct problem *problem)
{
    (void)event_path;
    /* The patterns end in -*, and an ID may lack its stepping. */
    char id[CPU_ID_SIZE + 1] = "";
    text_append(id, sizeof id, "%s%s", cpu_id, strchr(cpu_id, '-') ? "-" : "");
    for (struct span rest = span_of(likwid_processors), word, folders;
         next_row(&rest, &word, &folders);) {
        char pattern[64] = "";
        text_append(pattern, sizeof pattern, "%.*s", SPAN_ARGS(word));
        if (!fnmatch(pattern, cpu_id, 0) || !fnmatch(pattern, id, 0)) {
            /* The last word, if there are two, has the events. */
            while (span_next(&folders, ' ', &word))
                processor = word;
            span_next(&(struct span){processor.at, processor.length}, ',', &processor);
            return true;
        }
    }
    return problem_set(problem, "LIKWID has no names for this CPU (%s)", cpu_id);
}

struct walk {
    struct span rest;
    bool applies;
};

static bool next_event(struct walk *walk, struct span *name, struct span *numbers)
{
    while (next_row(&walk->rest, name, numbers)) {
        if (name->at[0] != '@' && walk->applies)
            return true;
        if (name->at[0] != '@')
            continue;
        walk->applies = false;
        for (struct span word; span_next(numbers, ' ', &word);)
            walk->applies |= spans_match(word, processor);
    }
    return false;
}

static bool take_number(struct span *numbers, uint64_t *number)
{
    struct span word;
    return span_next(numbers, ' ', &word) && spelling_number(word, number);
}

static bool find(const char *wanted, struct vendor_codes *codes)
{
    struct walk walk = {.rest = span_of(likwid_codes)};
    for (struct span name, numbers; next_event(&walk, &name, &numbers);) {
        if (!span_is(name, wanted))
            continue;
        struct vendor_code *const code = &codes->of[UNIT_CPU];
        code->known = take_number(&numbers, &code->config);
        take_number(&numbers, &code->config1);
        return true;
    }
    return false;
}

static void each(vendor_visitor *visit, void *context)
{
    struct walk walk = {.rest = span_of(likwid_codes)};
    for (struct span name, numbers; next_event(&walk, &name, &numbers);) {
        char text[SPELLING_SIZE] = "";
        text_append(text, sizeof text, "%.*s", SPAN_ARGS(name));
        visit(text, "", context);
    }
}

static void close_table(void)
{
    processor = span_of(NULL);
}

static void each_of_sockets(vendor_visitor *visit, void *context)
{
    char name[SPELLING_SIZE] = "";
    for (struct span rest = span_of(likwid_socket_names), word, others;
         next_row(&rest, &word, &others);) {
        do {
            struct span digits;
            uint64_t shared = 0;
            if (memchr(word.at, ':', word.length) && span_next(&word, ':', &digits))
                span_to_number(digits, 10, &shared);
            name[shared] = '\0';
            text_append(name, sizeof name, "%.*s", SPAN_ARGS(word));
            visit(name, "", context);
        } while (span_next(&others, ' ', &word));
    }
}

EXPORT const struct likwid_module perfrt_module_likwid_names = {
    {open_table, find, each, close_table}, each_of_sockets};
