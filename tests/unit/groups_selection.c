#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/settings/settings.h"
#include "groups/selection.h"

static struct selection selection;
static struct problem problem;

static bool select_with(const char *groups, const char *events)
{
    setenv("PERFRT_GROUP", groups, 1);
    setenv("PERFRT_EVENTS", events, 1);
    unsetenv("PERFRT_GROUP_PATH");
    settings_load();
    return selection_read(&selection, &problem);
}

Test(groups_selection, the_default_is_four_events_and_the_bundle_for_cpi)
{
    cr_assert(select_with("", ""));
    cr_expect_str_eq(selection.events,
                     "instructions,cycles,task-clock,context-switches,{instructions,cycles}");
    cr_expect_eq(selection.group_count, 1);
    cr_expect_str_eq(selection.groups[0].name, "DEFAULT");
}

Test(groups_selection, events_replace_the_default_and_add_to_groups)
{
    cr_assert(select_with("", "faults"));
    cr_expect_str_eq(selection.events, "faults");
    cr_expect_eq(selection.group_count, 0);
    cr_assert(select_with(" cpi , time,CPI,", "faults"));
    cr_expect_str_eq(selection.events, "instructions,cycles,{instructions,cycles},faults");
    cr_expect_eq(selection.group_count, 2);
}

Test(groups_selection, a_fault_never_selects_something_else)
{
    cr_expect(!select_with("BRUNCH", ""));
    cr_expect(
        strstr(problem.text, "PERFRT_GROUP: there is no group 'BRUNCH'; did you mean BRANCH?"));
    cr_expect_str_eq(selection.events, "");
    cr_expect(!select_with("BRUNCH,CPI", ""));
    cr_expect_eq(selection.group_count, 1);
}

Test(groups_selection, paths_are_passed_on_absolute)
{
    cr_assert_eq(chdir("/dev"), 0);
    setenv("PERFRT_GROUP", "CPI, mine.txt,/a/b", 1);
    setenv("PERFRT_GROUP_PATH", "/a:b", 1);
    settings_load();
    selection_pass_on();
    cr_expect_str_eq(getenv("PERFRT_GROUP"), "CPI,/dev/mine.txt,/a/b");
    cr_expect_str_eq(getenv("PERFRT_GROUP_PATH"), "/a:/dev/b");
}
