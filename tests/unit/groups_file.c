#include <criterion/criterion.h>
#include <string.h>

#include "groups/file.h"

static struct group group;
static struct problem problem;

/* All that was read, or the fault. Blanks in formulas are left out. */
static const char *parsed(const char *text)
{
    static char result[1024];
    if (!group_parse(&group, "g.txt", span_of(text), &problem) || group.lost_metrics)
        return problem.text;
    result[0] = '\0';
    text_append(result, sizeof result, "%.*s;", SPAN_ARGS(group.summary));
    for (uint32_t i = 0; i < group.counter_count; i++)
        text_append(result, sizeof result, "%.*s=%.*s;", SPAN_ARGS(group.counters[i].variable),
                    SPAN_ARGS(group.counters[i].event));
    for (const struct group_metric *m = group.metrics; m < group.metrics + group.metric_count;
         m++) {
        text_append(result, sizeof result, "%.*s|%.*s|", SPAN_ARGS(m->name), SPAN_ARGS(m->unit));
        for (size_t i = 0; i < m->formula.length; i++)
            if (!strchr(" \t", m->formula.at[i]))
                text_append(result, sizeof result, "%c", m->formula.at[i]);
        text_append(result, sizeof result, ";");
    }
    text_append(result, sizeof result, "%.*s", SPAN_ARGS(group.description));
    return result;
}

Test(groups_file, an_untidy_file_reads_as_the_clean_one)
{
    const char *const files[] = {
        "SHORT Work\n\nEVENTSET\nA cycles\nB cpu/event=1,umask=2/\n\nMETRICS\nMy rate [1/s] "
        "(A+B)/time\n\nLONG\nText\n",
        "\xef\xbb\xbfSHORT Work\r\n\r\nEVENTSET\r\nA cycles\r\nB "
        "cpu/event=1,umask=2/\r\n\r\nMETRICS\r\nMy rate [1/s] (A+B)/time\r\n\r\nLONG\r\nText\r\n",
        "short\tWork \rEventSet \r\tA\t\tcycles \rB cpu/event=1,umask=2/\rmetrics\rMy rate[ 1/s ]( "
        "A + B )\t/ time \rlong\rText",
        "# note\n\nMETRICS\n\nMy rate [1/s] (A+B)/time\nEVENTSET\n\nA cycles # all\n\n # off\nB "
        "cpu/event=1,umask=2/\n\nSHORT Work\n\nLONG Text",
        "SHORT Work\nLONG\nText\nEVENTSET # all\nA cycles\nB cpu/event=1,umask=2/\nMETRICS#one\n"
        "My rate [1/s] (A+B)/time",
        "SHORT Work\nEVENTSET\nA cycles\nB cpu/event=1,umask=2/\nLONG\nText\n\nMETRICS\n"
        "My rate [1/s] (A+B)/time",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        cr_expect_str_eq(parsed(files[i]),
                         "Work;A=cycles;B=cpu/event=1,umask=2/;My rate|1/s|(A+B)/time;Text");
        cr_expect_eq(group.metrics[0].inputs.words[0], 3);
    }
}

Test(groups_file, a_name_without_a_unit_ends_where_the_formula_begins)
{
    const char *const cases[][2] = {
        {"L2 miss ratio A/B", "L2 miss ratio||A/B"},
        {"Level 2 A / B", "Level 2||A/B"},
        {"Gap A - B", "Gap||A-B"},
        {"Gap A -B", "Gap||A-B"},
        {"Gap A- B", "Gap||A-B"},
        {"Net loss -A", "Net loss||-A"},
        {"Loads - stores A-B", "Loads - stores||A-B"},
        {"Share (all) ( A + B ) * 2", "Share (all)||(A+B)*2"},
        {"Root sqrt ( A )", "Root||sqrt(A)"},
        {"Most max (A , B)", "Most||max(A,B)"},
        {"Latency max (A+B)/2", "Latency max||(A+B)/2"},
        {"L2 miss % 100*A/B", "L2 miss %||100*A/B"},
        {"Miss% A/B", "Miss%||A/B"},
        {"Port 0 % A/B", "Port 0 %||A/B"},
        {"Rest A % B", "Rest||A%B"},
        {"[1/s] A/time", "[1/s]||A/time"},
        {"Rate [1/s] (at best) (A+B)/2", "Rate [1/s] (at best)||(A+B)/2"},
        {"Rate [1/s] (A) * 2", "Rate|1/s|(A)*2"},
        {"L2  miss ratio A/B", "L2  miss ratio||A/B"},
        {"Port  0   A", "Port  0||A"},
        {"Share of A A/B", "Share of A||A/B"},
        {"Misses  4K pages A", "Misses  4K pages||A"},
        {"Along x A", "Along x||A"},
        {"All A\n- of which loads B", "All||A;- of which loads||B"},
        {"Long loads A", "Long loads||A"},
        {"Short loops A", "Short loops||A"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char file[200] = "", expected[200] = "";
        text_append(file, sizeof file, "EVENTSET\nA a\nB b\nMETRICS\n\n%s", cases[i][0]);
        text_append(expected, sizeof expected, ";A=a;B=b;%s;", cases[i][1]);
        cr_expect_str_eq(parsed(file), expected);
    }
}

Test(groups_file, a_fault_has_file_line_and_cause)
{
#define LOST "g.txt:5: the metric is left out: "
#define HEAD "EVENTSET\r\nPMC0 cycles\r\n\r\nMETRICS\r\n"
    const char *const cases[][2] = {
        {"", "g.txt:1: there is no EVENTSET"},
        {"SHORT x\n\nEVENTSETS\n", "g.txt:3: 'EVENTSETS' is no keyword; did you mean EVENTSET?"},
        {"EVENTSET\nA a\n\nMETRIC\n", "g.txt:4: 'METRIC' is no keyword; did you mean METRICS?"},
        {"EVENTSET\ncycles\n", "g.txt:2: 'cycles' is not a variable and an event"},
        {"EVENTSET\nA-1 cycles\n", "g.txt:2: 'A-1' cannot name a variable"},
        {"EVENTSET\nTime cycles\n", "g.txt:2: the variable 'Time' is predefined"},
        {"EVENTSET\nA a\na b\n", "g.txt:3: the variable 'a' already stands for a"},
        {"EVENTSET\nA a,b\n", "g.txt:2: 'a,b' is not one event"},
        {"EVENTSET\nA cpu/event=1\n", "g.txt:2: 'cpu/event=1' is not one event"},
        {HEAD "X PMCO / 2", LOST "there is no variable 'PMCO'; did you mean PMC0?"},
        {HEAD "X PMCO - 2", LOST "there is no variable 'PMCO'"},
        {HEAD "X PMC0 /", LOST "the formula ends"},
        {HEAD "X ( PMC0 + 1", LOST "the formula ends where it needs ')'"},
        {HEAD "X [s] PMC0 2", LOST "the formula needs an operator"},
        {HEAD "X PMC0 \u2212 2", LOST "the formula has a character that is not ASCII"},
        {HEAD "X   4096 x PMC0", LOST "the formula needs an operator at 'x PMC0'"},
        {HEAD "X 4096 x PMC0", LOST "the formula needs an operator at 'x PMC0'"},
        {HEAD "X\t4096 (PMC0 + 1)", LOST "the formula needs an operator at '(PMC0 + 1)'"},
        {HEAD "X  2 PMC0", LOST "the formula needs an operator at 'PMC0'; if 'X  2' is the name"},
        {HEAD "X PMC0 per time", LOST "the formula needs an operator at 'per time'"},
        {HEAD "X PMC0*2 # a\r\n  + PMC0 # b", LOST "its formula goes on below"},
        {HEAD "X [s] PMC0\n/ time\n* 2\nY 1\nZ B", "others are too: line 9)"},
        {HEAD "// Old  PMC0*3", LOST "comments start with #"},
        {"EVENTSET\nLONG\nText\nMETRICS\nX A", LOST "there is no variable 'A'"},
        {HEAD "X [s]", LOST "a metric is a name"},
        {HEAD "PMC0/2", LOST "a metric is a name"},
        {HEAD "PMC0 / 2", LOST "the formula 'PMC0 / 2' has no name"},
        {HEAD "PMC0 - 2", LOST "the formula 'PMC0 - 2' has no name"},
        {HEAD "X A\nY 1\nZ B\nW C", "others are too: line 7, 8)"},
        {HEAD "X PMC9 # was PMC0", LOST "there is no variable 'PMC9'"},
        {HEAD "X PMC9*2 #was PMC0", LOST "there is no variable 'PMC9'"},
        {HEAD "X [s] (PMC0) 2", LOST "the formula needs an operator"},
        {HEAD "X [s] (PMCO) -2", LOST "there is no variable 'PMCO'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect(strstr(parsed(cases[i][0]), cases[i][1]), "%s", parsed(cases[i][0]));
    cr_expect(!group_parse(&group, "g.txt", (struct span){"\xff\xfeS\0H\0", 6}, &problem));
    cr_expect(strstr(problem.text, "UTF-8"));
}

Test(groups_file, prose_may_have_headings)
{
    cr_expect_str_eq(parsed("EVENTSET\nA a\nLONG\nMetrics\nMETRICS are few"),
                     ";A=a;Metrics\nMETRICS are few");
}

Test(groups_file, limits_are_faults)
{
    char events[4000] = "EVENTSET\n", metrics[2000] = "EVENTSET\nMETRICS\n";
    for (int i = 0; i <= GROUP_MAX_COUNTERS; i++)
        text_append(events, sizeof events, "V%d e\n", i);
    for (int i = 0; i <= GROUP_MAX_METRICS; i++)
        text_append(metrics, sizeof metrics, "M%d 1\n", i);
    cr_expect_str_eq(parsed(events), "g.txt:258: a group has at most 256 events");
    cr_expect_str_eq(parsed(metrics), "g.txt:67: a group has at most 64 metrics");
}

Test(groups_file, a_comment_may_follow_a_metric_whose_name_may_hold_its_sign)
{
    const char *const cases[][2] = {{"F A*2 # was B", "F||A*2;"},
                                    {"F A*2#B", "F||A*2;"},
                                    {"F [x] A*2 # was [y] B", "F|x|A*2;"},
                                    {"F A # times 2", "F||A;"},
                                    {"F time # not B", "F||time;"},
                                    {"Port #0 A # B", "Port #0||A;"},
                                    {"Port 0 #1 A", "Port 0 #1||A;"},
                                    {"L2 #misses A", "L2 #misses||A;"},
                                    {"All loads # per call [#] A", "All loads # per call|#|A;"},
                                    {"F A\nF B", "F||A;F||B;"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[200] = "", expected[200] = "";
        text_append(text, sizeof text, "EVENTSET\nA a\nB b\nMETRICS\n%s\n", cases[i][0]);
        text_append(expected, sizeof expected, ";A=a;B=b;%s", cases[i][1]);
        cr_expect_str_eq(parsed(text), expected);
    }
}
