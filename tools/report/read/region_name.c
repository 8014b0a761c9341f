/* A region's kind and name, from its text in the record. */
#include <string.h>

#include "tools/lib/memory.h"
#include "tools/report/read/demangle.h"
#include "tools/report/read/locations.h"
#include "tools/report/read/memo.h"

struct construct {
    char *name, *tasks_name;
};

/* For the whole report, so that a construct has one name in every process. */
static struct keyset *names;                /* it owns the constructs */
static struct memo constructs = MEMO_START; /* by location id */

static const struct construct *name_construct(const struct location *location)
{
    struct construct *construct = new_array(1, sizeof *construct);
    SCOPED_STRING text = location_text(location, 0);
    const unsigned namesakes = (unsigned)keyset_add(names, 0, text)->uses;
    construct->name =
        namesakes == 1 ? new_string("omp %s", text) : new_string("omp %s #%u", text, namesakes);
    construct->tasks_name = new_string("%s tasks", construct->name);
    return construct;
}

static const struct construct *construct_at(const struct location *location)
{
    const struct construct *construct = memo_find(&constructs, location->id, "");
    if (construct)
        return construct;
    if (!names)
        names = give_to(NULL, new_array(1, sizeof *names));
    OWNED_BY(names)
        construct = name_construct(location);
    memo_add(&constructs, location->id, "", construct);
    return construct;
}

void region_names_forget(void)
{
    memo_clear(&constructs);
    release(names);
    names = NULL;
}

/* Version 1 has a NUL, the kind as a word and a NUL in front of all names but a marker's. */
static enum region_kind take_kind_word(struct fields *recorded)
{
    static const char *const words[] = {
        [REGION_PROCESS_WIDE] = "all",
        [REGION_MPI] = "mpi",
        [REGION_CALL] = "call",
        [REGION_OPENMP] = "omp",
        [REGION_OPENMP_TASKS] = "omp-tasks",
    };
    struct fields rest = *recorded;
    const char *word = *fields_take(&rest) ? NULL : fields_take(&rest);
    for (size_t kind = 0; word && rest.next <= rest.end && kind < COUNT_OF(words); kind++)
        if (words[kind] && strcmp(words[kind], word) == 0) {
            *recorded = rest;
            return (enum region_kind)kind;
        }
    return REGION_MARKER;
}

/* Names are strings from here on, so a NUL within one is spelled out. */
static const char *whole_name(struct fields name)
{
    if (name.next + strlen(name.next) == name.end)
        return name.next;
    struct builder text;
    FILE *out = builder_start(&text);
    for (const char *part; (part = fields_take(&name));)
        fprintf(out, "%s%s", part, name.next <= name.end ? "\\x00" : "");
    return builder_finish(&text);
}

bool region_name_decode(struct process *process, struct region *region, uint32_t key,
                        struct fields recorded)
{
    const struct fields whole = recorded;
    if (key != RECORD_TEXT_REGION_NAME) {
        region->kind = take_kind_word(&recorded);
    } else if (recorded.next < recorded.end) {
        const unsigned char kind = (unsigned char)*recorded.next++;
        region->kind = kind < REGION_UNKNOWN ? (enum region_kind)kind : REGION_UNKNOWN;
    } else {
        return false;
    }
    if (region->kind != REGION_OPENMP && region->kind != REGION_OPENMP_TASKS) {
        const char *name = whole_name(recorded);
        /* Kokkos names a kernel without a label after its functor and tag. */
        const char *classes = region->kind == REGION_KOKKOS || region->kind == REGION_KOKKOS_LAUNCH
                                  ? demangled_classes(name)
                                  : NULL;
        region->name = classes ? classes : name;
        return true;
    }
    const struct location *location = location_take(process, &recorded);
    if (!location) {
        /* In version 1, a marker's name may look like the start of a construct's. */
        region->kind = REGION_MARKER;
        region->name = whole_name(whole);
        return key != RECORD_TEXT_REGION_NAME;
    }
    const struct construct *construct = construct_at(location);
    region->name = region->kind == REGION_OPENMP ? construct->name : construct->tasks_name;
    process_note_naming_problem(process, location->problem);
    return true;
}
