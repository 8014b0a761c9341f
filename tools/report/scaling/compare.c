/* Sets each row against its group's baseline, as far as the two are comparable. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lib/display.h"
#include "tools/report/scaling/study.h"

#define SAME_WORK_REMEDY "tag what differs, or add --same-work if it does not change the work"

static char *command_of(const struct study_run *run)
{
    return display_shell_words((const char *const *)run->command.items,
                               (uint32_t)run->command.count);
}

static char *row_text(const struct study *study, const struct study_row *row)
{
    const char *group = study->groups[row->group].label;
    char *text = layout_text(row->runs[0]);
    if (*row->label || *group)
        string_append(&text, " ", "(%s%s%s)", row->label, *row->label && *group ? " " : "", group);
    return text;
}

static const char *program_of(const struct study_run *run)
{
    return run->command.count ? path_file_name(run->command.items[0]) : "";
}

/* In a script, the busiest program may change with the CPUs. */
static bool has_program_of(const struct study_run *run, const struct study_run *other)
{
    for (size_t i = 0; i < run->programs.count; i++)
        if (!strcmp(run->programs.items[i], program_of(other)))
            return true;
    return !strcmp(program_of(run), program_of(other));
}

static bool counts_cpus(double of_a, double of_b, const struct study_run *a,
                        const struct study_run *b)
{
    return (of_a == a->ranks && of_b == b->ranks) || (of_a == a->threads && of_b == b->threads) ||
           (of_a == run_cpus(a) && of_b == run_cpus(b));
}

enum likeness { ALIKE, ALIKE_BUT_FOR_CPUS, UNLIKE };

static enum likeness compare_arguments(const struct study_run *a, const struct study_run *b)
{
    if (strcmp(program_of(a), program_of(b)) != 0)
        return ALIKE;
    SCOPED_STRING first = command_of(a);
    SCOPED_STRING second = command_of(b);
    enum likeness likeness = ALIKE;
    for (char *left = first, *right = second; *left || *right;) {
        if (isdigit((unsigned char)*left) && isdigit((unsigned char)*right)) {
            const size_t digits = strspn(left, "0123456789");
            const bool same =
                digits == strspn(right, "0123456789") && !strncmp(left, right, digits);
            const double of_a = (double)strtoull(left, &left, 10);
            const double of_b = (double)strtoull(right, &right, 10);
            if (!same && (of_a == of_b || !counts_cpus(of_a, of_b, a, b)))
                return UNLIKE;
            likeness = same ? likeness : ALIKE_BUT_FOR_CPUS;
        } else if (*left++ != *right++) {
            return UNLIKE;
        }
    }
    return likeness;
}

static bool check_run(struct study *study, const struct study_row *row, const struct study_run *run)
{
    const struct study_run *first = row->runs[0];
    const struct study_run *baseline = study->groups[row->group].baseline->runs[0];
    if (!study->is_same_work &&
        (!has_program_of(run, baseline) || !has_program_of(baseline, run))) {
        complain("runs %s and %s are of different programs, %s and %s; name the runs to compare, "
                 "or " SAME_WORK_REMEDY,
                 baseline->run->id, run->run->id, program_of(baseline), program_of(run));
        return false;
    }
    if (!study->is_same_work && compare_arguments(first, run) != ALIKE) {
        complain("runs %s and %s would be repeats on %s, but have different arguments: `%s` and "
                 "`%s`; " SAME_WORK_REMEDY,
                 first->run->id, run->run->id, row_text(study, row), command_of(first),
                 command_of(run));
        return false;
    }
    if (strcmp(run->settings, baseline->settings) != 0)
        keyset_add_text(&study->warnings,
                        "%s: measured with other settings than the baseline (%s, against %s), "
                        "whose cost is in the speed-up",
                        row_text(study, row), run->settings, baseline->settings);
    return true;
}

/* Null if there are none. */
static const char *rows_that(const struct study *study, typeof(row_lacked_cpus) *is_so)
{
    enum { MOST_NAMED = 4 };
    struct keyset rows = {0};
    for (const struct study_row *row = study->rows; row < study->rows + study->row_count; row++)
        if (is_so(row))
            keyset_add_text(&rows, "%s", row_text(study, row));
    return rows.count ? keyset_joined(&rows, MOST_NAMED) : NULL;
}

static void check_cpus(struct study *study)
{
    const char *const crowded = rows_that(study, row_lacked_cpus);
    const char *const guessed = rows_that(study, row_guesses_threads);
    if (crowded)
        keyset_add_text(&study->warnings,
                        "CPUs were oversubscribed or busy, so the speed-up is not the program's: "
                        "threads waited for one, or shared one, on %s",
                        crowded);
    if (guessed)
        keyset_add_text(&study->warnings,
                        "the number of threads is a guess for %s, as the records do not show how "
                        "many worked at once; give each run --tag threads=N",
                        guessed);
}

/* Why the row may have done other work than it should, or no reason. */
static struct excuse check_work(struct study *study, const struct study_row *row,
                                const struct study_row *baseline)
{
    const struct study_run *run = row->runs[0], *first = baseline->runs[0];
    const enum likeness likeness = compare_arguments(first, run);
    if (study->is_weak && likeness == ALIKE && run_cpus(run) != run_cpus(first) &&
        !strcmp(catalog_run_tags_text(run->run), catalog_run_tags_text(first->run)))
        keyset_add_text(&study->warnings,
                        "rows have their baseline's arguments and tags; unless the program makes "
                        "more work for more CPUs by itself, leave out --weak");
    if (study->is_same_work || likeness == ALIKE ||
        (study->is_weak && run_cpus(run) != run_cpus(first)))
        return (struct excuse){0};
    if (likeness == ALIKE_BUT_FOR_CPUS) {
        keyset_add_text(&study->warnings,
                        "the arguments differ by the number of ranks or threads, which is taken "
                        "not to change the work%s",
                        study->is_weak ? "" : "; if it does, add --weak");
        return (struct excuse){0};
    }
    return (struct excuse){
        new_string("the arguments differ from the baseline's: `%s` against `%s`", command_of(run),
                   command_of(first)),
        study->is_weak ? SAME_WORK_REMEDY
                       : "add --weak if the work grows with the CPUs; otherwise " SAME_WORK_REMEDY};
}

static void set_against_baseline(struct study *study, struct study_row *row)
{
    struct study_group *group = &study->groups[row->group];
    const struct study_row *baseline = group->baseline;
    const struct excuse problem = check_work(study, row, baseline);
    const double time = row->figures[FIGURE_TIME].number;
    row->ideal = run_cpus(row->runs[0]) / run_cpus(baseline->runs[0]);
    row->speedup = problem.reason ? value_unavailable(problem)
                                  : value_of(baseline->figures[FIGURE_TIME].number / time *
                                             (study->is_weak ? row->ideal : 1));
    row->speedup.estimated =
        !problem.reason && row != baseline && (row_lacked_cpus(row) || row_lacked_cpus(baseline));
    row->efficiency = row->speedup;
    row->efficiency.number /= row->ideal;
    /* Only one of the two depends on the number of CPUs. */
    const bool is_guess = !problem.reason && row != baseline &&
                          (row_guesses_threads(row) || row_guesses_threads(baseline));
    row->efficiency.estimated |= is_guess && !study->is_weak;
    row->speedup.estimated |= is_guess && study->is_weak;
    const struct study_row *largest = group->largest;
    if (!problem.reason && row->ideal > 1 &&
        (!largest || row->ideal > largest->ideal || time < largest->figures[FIGURE_TIME].number))
        group->largest = row;
}

static bool has_something_to_compare(const struct study *study)
{
    const struct study_row *last = &study->rows[study->row_count - 1];
    if (study->row_count == 1)
        complain("there is only one configuration, %s, with %s; a study needs runs that differ in "
                 "ranks, threads or tags. If the threads were miscounted, give each run "
                 "--tag threads=N",
                 row_text(study, last), quantity_of(last->count, "run", "runs").text);
    else if (study->group_count == study->row_count &&
             run_cpus(last->runs[0]) > run_cpus(study->rows->runs[0]))
        complain("the tags change with the CPUs, from %s to %s, so each group has only one "
                 "configuration; %schoose the tags "
                 "that tell problems apart with --group-by, which also takes none",
                 row_text(study, study->rows), row_text(study, last),
                 study->is_weak ? "" : "add --weak if the work grows with the CPUs, or ");
    else
        return true;
    return false;
}

bool study_compare(struct study *study)
{
    for (struct study_row *row = study->rows; row < study->rows + study->row_count; row++) {
        for (uint32_t i = 0; i < row->count; i++)
            if (!check_run(study, row, row->runs[i]))
                return false;
        set_against_baseline(study, row);
    }
    check_cpus(study);
    return has_something_to_compare(study);
}
