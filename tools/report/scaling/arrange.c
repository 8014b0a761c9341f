/* Joins repeats into rows, and rows into groups. */
#include <stdlib.h>
#include <string.h>

#include "tools/lib/program.h"
#include "tools/report/reduce/statistics.h"
#include "tools/report/scaling/study.h"

char *layout_text(const struct study_run *run)
{
    char *text = NULL;
    if (run->ranks > 1)
        string_append(&text, "", "%s", quantity_of(run->ranks, "rank", "ranks").text);
    if (run->threads > 1)
        string_append(&text, " x ", "%s", quantity_of(run->threads, "thread", "threads").text);
    return text ? text : new_string("1 CPU");
}

static const char *tag_of(const struct study_row *row, const char *key)
{
    const char *value = catalog_run_tag(row->runs[0]->run, key);
    return value ? value : "";
}

static int fastest_first(const void *left, const void *right)
{
    const struct study_run *a = *(const struct study_run *const *)left;
    const struct study_run *b = *(const struct study_run *const *)right;
    return ORDER(a->figures[FIGURE_TIME].number, b->figures[FIGURE_TIME].number);
}

/* Adds it if it is new. Keys ignore letter case. */
static uint32_t tag_number(struct study *study, const char *key)
{
    for (uint32_t t = 0; t < study->tags.count; t++)
        if (span_is(span_of(key), study->tags.keys[t]->text))
            return t;
    return keyset_add(&study->tags, 0, key)->id;
}

static void join_repeats(struct study *study)
{
    struct keyset configurations = {0};
    for (const struct study_run *run = study->runs; run < study->runs + study->run_count; run++) {
        if (run->flaw)
            continue;
        SCOPED_STRING key =
            new_string("%u %u %s", run->ranks, run->threads, run->name ? run->name : "");
        for (uint32_t t = 0; t < run->run->tag_count; t++) {
            const struct catalog_tag *tag = &run->run->tags[t];
            string_append(&key, "\n", "%u=%s", tag_number(study, tag->key), tag->value);
        }
        struct study_row *row =
            ELEMENT(study->rows, study->row_count, keyset_add(&configurations, 0, key)->id);
        *APPEND(row->runs, row->count) = run;
    }
}

static void take_medians(struct study_row *row)
{
    SCOPED double *numbers = new_array(row->count, sizeof *numbers);
    qsort(row->runs, row->count, sizeof(const struct study_run *), fastest_first);
    for (uint32_t f = 0; f < FIGURES; f++) {
        struct value *figure = &row->figures[f];
        *figure = row->runs[0]->figures[f];
        for (uint32_t i = 0; i < row->count; i++) {
            numbers[i] = row->runs[i]->figures[f].number;
            if (!figure->meaningless)
                value_limit(figure, row->runs[i]->figures[f]);
        }
        figure->number = median(numbers, row->count);
    }
}

struct value row_split(const struct study_row *row, enum rank_part part)
{
    struct value value = row_middle(row, false)->split[part];
    value_add(&value, row_middle(row, true)->split[part]);
    value.number /= 2;
    return value;
}

static bool have_one_layout(const struct study_row *a, const struct study_row *b)
{
    return a->runs[0]->ranks == b->runs[0]->ranks && a->runs[0]->threads == b->runs[0]->threads;
}

enum { SPELLED_AS_THREADS = 1, LAYOUT_SPELLINGS = 5 };

static bool spells_layout(const char *value, const struct study_run *run, int spelling)
{
    const double counts[] = {run->ranks, run->threads, run_cpus(run), run->hosts};
    SCOPED_STRING text = spelling < (int)COUNT_OF(counts)
                             ? new_string("%.0f", counts[spelling])
                             : new_string("%ux%u", run->ranks, run->threads);
    return span_is(span_of(value + strspn(value, "0")), text);
}

/* One value, as in debug=1, fits some count by chance. It takes two, and no row without the tag
 * that has the layout of one with it: there the tag is all that tells them apart. */
static bool repeats_layout(const struct study *study, const char *key)
{
    const struct study_row *const end = study->rows + study->row_count;
    const bool gives_threads = span_is(span_of(key), "threads");
    for (int spelling = 0; spelling < LAYOUT_SPELLINGS; spelling++) {
        bool fits = true, varies = false;
        for (const struct study_row *row = study->rows; fits && row < end; row++) {
            const char *value = tag_of(row, key);
            fits = !*value || spells_layout(value, row->runs[0], spelling);
            for (const struct study_row *other = study->rows; *value && other < end; other++) {
                const char *others = tag_of(other, key);
                if (*others || (gives_threads && spelling == SPELLED_AS_THREADS))
                    varies |= strcmp(value, others) != 0;
                else
                    fits &= !have_one_layout(row, other);
            }
        }
        if (fits && varies)
            return true;
    }
    return false;
}

/* Whether one of its values comes with only one number of CPUs. */
static bool varies_with_cpus(const struct study *study, const char *key)
{
    const struct study_row *const end = study->rows + study->row_count;
    for (const struct study_row *row = study->rows; row < end; row++) {
        bool is_alone = true;
        for (const struct study_row *other = study->rows; other < end; other++)
            is_alone &= run_cpus(other->runs[0]) == run_cpus(row->runs[0]) ||
                        strcmp(tag_of(row, key), tag_of(other, key)) != 0;
        if (is_alone)
            return true;
    }
    return false;
}

static bool choose_tags(struct study *study, const char *group_by)
{
    for (uint32_t t = 0; t < study->tags.count; t++) {
        struct key *tag = study->tags.keys[t];
        tag->value = repeats_layout(study, tag->text) ? TAG_REPEATS_LAYOUT
                     : group_by || (study->is_weak && varies_with_cpus(study, tag->text))
                         ? TAG_VARIES
                         : TAG_GROUPS;
    }
    SCOPED_STRING list = new_string("%s", group_by ? group_by : "");
    for (char *rest = list; rest;) {
        const struct span word = span_trim(span_of(strsep(&rest, ",")));
        bool is_known = !word.length || span_is(word, "none");
        for (uint32_t t = 0; t < study->tags.count; t++)
            if (span_is(word, study->tags.keys[t]->text)) {
                study->tags.keys[t]->value = TAG_GROUPS;
                is_known = true;
            }
        if (!is_known) {
            complain("no run has the tag '%.*s'; --group-by takes %s%snone", (int)word.length,
                     word.at, study->tags.count ? keyset_joined(&study->tags, 10) : "",
                     study->tags.count ? " or " : "");
            return false;
        }
    }
    return true;
}

static char *tags_text(const struct study *study, const struct study_row *row, enum tag_role role)
{
    char *text = NULL;
    for (uint32_t t = 0; t < study->tags.count; t++) {
        const struct key *tag = study->tags.keys[t];
        if (tag->value == role && *tag_of(row, tag->text))
            string_append(&text, " ", "%s=%s", tag->text, tag_of(row, tag->text));
    }
    return text ? text : new_string("%s", "");
}

static uint64_t first_start(const struct study_row *row)
{
    uint64_t first = UINT64_MAX;
    for (uint32_t i = 0; i < row->count; i++)
        if (row->runs[i]->run->start_unix_ns < first)
            first = row->runs[i]->run->start_unix_ns;
    return first;
}

static int fewest_cpus_first(const void *left, const void *right)
{
    const struct study_row *a = left, *b = right;
    if (run_cpus(a->runs[0]) != run_cpus(b->runs[0]))
        return ORDER(run_cpus(a->runs[0]), run_cpus(b->runs[0]));
    return a->runs[0]->ranks != b->runs[0]->ranks ? ORDER(a->runs[0]->ranks, b->runs[0]->ranks)
                                                  : ORDER(first_start(a), first_start(b));
}

/* With size=8 before size=12. */
static int by_label(const void *left, const void *right)
{
    return strverscmp(((const struct study_group *)left)->label,
                      ((const struct study_group *)right)->label);
}

static const char *name_of(const struct study_row *row)
{
    return row->runs[0]->name ? row->runs[0]->name : "";
}

static char *group_text(const struct study *study, const struct study_row *row)
{
    SCOPED_STRING tags = tags_text(study, row, TAG_GROUPS);
    const char *const parts[] = {row->series, tags, row->load};
    char *text = NULL;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i] && *parts[i])
            string_append(&text, " ", "%s", parts[i]);
    return text ? text : new_string("%s", "");
}

/* A name that comes with several layouts is a build or variant. Others only label their row. */
static void find_named_series(struct study *study)
{
    struct study_row *const end = study->rows + study->row_count;
    for (struct study_row *row = study->rows; row < end; row++) {
        bool has_several = false, has_rival = false;
        for (const struct study_row *other = study->rows; other < end; other++) {
            const bool is_namesake = !strcmp(name_of(row), name_of(other));
            has_several |=
                other->group == row->group && is_namesake && !have_one_layout(row, other);
            has_rival |= other->group == row->group && !is_namesake;
        }
        if (has_several && has_rival)
            row->series = row->runs[0]->name ? row->runs[0]->name : "(unnamed)";
    }
}

static bool differ_in_name(const struct study *study, const struct study_row *a,
                           const struct study_row *b)
{
    (void)study;
    return have_one_layout(a, b) && strcmp(name_of(a), name_of(b)) != 0;
}

static bool differ_in_work(const struct study *study, const struct study_row *a,
                           const struct study_row *b)
{
    SCOPED_STRING first = tags_text(study, a, TAG_VARIES);
    SCOPED_STRING second = tags_text(study, b, TAG_VARIES);
    return strcmp(first, second) != 0;
}

struct rivals {
    const struct study_row *first, *second; /* null if there are none */
};

/* Two rows of one group on as many CPUs, which cannot both be of its series. */
static struct rivals find_rivals(const struct study *study, typeof(differ_in_name) *differ)
{
    const struct study_row *const end = study->rows + study->row_count;
    for (const struct study_row *a = study->rows; a < end; a++)
        for (const struct study_row *b = a + 1;
             b < end && run_cpus(b->runs[0]) == run_cpus(a->runs[0]); b++)
            if (a->group == b->group && differ(study, a, b))
                return (struct rivals){a, b};
    return (struct rivals){0};
}

/* NAN if the tag is no number. */
static double load_of(const struct study_row *row, const char *key)
{
    char *end;
    const double number = strtod(tag_of(row, key), &end);
    return *end || number <= 0 ? NAN : number / run_cpus(row->runs[0]);
}

/* Weak series differ in their work for each CPU, if by that every row has a partner. */
static void find_weak_series(struct study *study)
{
    struct study_row *const end = study->rows + study->row_count;
    for (uint32_t t = 0; t < study->tags.count; t++) {
        const char *key = study->tags.keys[t]->text;
        bool fits = study->tags.keys[t]->value == TAG_VARIES;
        for (const struct study_row *row = study->rows; fits && row < end; row++) {
            fits = false;
            for (const struct study_row *other = study->rows; other < end; other++)
                fits |= other->group == row->group &&
                        run_cpus(other->runs[0]) != run_cpus(row->runs[0]) &&
                        fabs(load_of(other, key) / load_of(row, key) - 1) < 1e-9;
        }
        if (!fits)
            continue;
        for (struct study_row *row = study->rows; row < end; row++)
            row->load = new_string("%s/CPU=%.9g", key, load_of(row, key));
        return;
    }
}

static void make_groups(struct study *study)
{
    struct keyset labels = {0};
    release(study->groups);
    study->groups = new_array(study->row_count, sizeof *study->groups);
    study->group_count = 0;
    SCOPED uint32_t *label_of = new_array(study->row_count, sizeof *label_of);
    for (uint32_t r = 0; r < study->row_count; r++) {
        SCOPED_STRING text = group_text(study, &study->rows[r]);
        const struct key *label = keyset_add(&labels, 0, text);
        label_of[r] = label->id;
        if (label->uses == 1)
            study->groups[study->group_count++] =
                (struct study_group){.label = label->text, .baseline = &study->rows[r]};
    }
    qsort(study->groups, study->group_count, sizeof *study->groups, by_label);
    for (uint32_t g = 0; g < study->group_count; g++)
        labels.keys[label_of[study->groups[g].baseline - study->rows]]->value = g;
    for (uint32_t r = 0; r < study->row_count; r++)
        study->rows[r].group = labels.keys[label_of[r]]->value;
}

/* Divides the tags' groups until each is one series. */
static bool make_series(struct study *study, bool by_name)
{
    make_groups(study);
    if (by_name) {
        find_named_series(study);
        make_groups(study);
    }
    if (study->is_weak && find_rivals(study, differ_in_work).first) {
        find_weak_series(study);
        make_groups(study);
    }
    struct rivals rivals = study->is_weak ? find_rivals(study, differ_in_work) : (struct rivals){0};
    if (rivals.first) {
        complain("%s and %s have as many CPUs, so they are of different weak series, and it is "
                 "unknown which runs belong to each; give each series a name or a tag of its own",
                 tags_text(study, rivals.first, TAG_VARIES),
                 tags_text(study, rivals.second, TAG_VARIES));
        return false;
    }
    rivals = find_rivals(study, differ_in_name);
    if (!rivals.first)
        return true;
    SCOPED_STRING both =
        new_string("runs named '%s' and '%s' are both on %s", name_of(rivals.first),
                   name_of(rivals.second), layout_text(rivals.first->runs[0]));
    if (by_name)
        complain("%s, so it is unknown which runs make a series; name the runs to compare, give "
                 "each series one name or a tag, or add --group-by none",
                 both);
    else
        keyset_add_text(&study->warnings, "%s, and have one baseline", both);
    return !by_name;
}

bool study_arrange(struct study *study, const char *group_by)
{
    join_repeats(study);
    if (!study->row_count) {
        complain("no run is whole, so there is nothing to compare");
        return false;
    }
    if (!choose_tags(study, group_by))
        return false;
    qsort(study->rows, study->row_count, sizeof *study->rows, fewest_cpus_first);
    if (!make_series(study, !group_by || !span_is(span_trim(span_of(group_by)), "none")))
        return false;
    for (struct study_row *row = study->rows; row < study->rows + study->row_count; row++) {
        take_medians(row);
        SCOPED_STRING own = tags_text(study, row, TAG_VARIES);
        const char *name = row->series ? "" : name_of(row);
        row->label = new_string("%s%s%s", name, *name && *own ? " " : "", own);
    }
    return true;
}
