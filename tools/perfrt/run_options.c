#include "tools/perfrt/run_options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/run.h"
#include "base/settings.h"
#include "tools/lib/program.h"
#include "tools/lib/strings.h"

struct setting_option {
    const char *name;
    const char *argument; /* its name in the help; null if the option stands for `value` */
    const char *value;
    const char *help;
    enum setting setting;
    char letter; /* 0 for none */
    bool adds;   /* when repeated, it adds to a list */
};

static const struct setting_option options[] = {
    {"pin", "CPUS", NULL, "pin threads to these CPUs, such as 0-3,8", SETTING_PIN, 'c', false},
    {"skip", "MASK", NULL, "hex mask of new threads to leave unpinned", SETTING_SKIP, 's', false},
    {"pin-main", "WHEN", NULL, "pin the main thread late (default), early or at a marker",
     SETTING_PIN_MAIN, 0, false},
    {"mem", "POLICY", NULL, "bind or interleave on the CPUs' NUMA nodes", SETTING_MEM, 0, false},
    {"group", "GROUPS", NULL, "count these groups; TIME only times", SETTING_GROUP, 'g', true},
    {"events", "EVENTS", NULL, "count these, named as in `perf stat -e`", SETTING_EVENTS, 'e',
     true},
    {"stacks", NULL, "1", "name the code that made each thread", SETTING_STACKS, 0, false},
    {"regions", "KINDS", NULL, "automatic regions: omp, mpi, omp,mpi, none", SETTING_REGIONS, 0,
     true},
    {"wrap", "PROTOTYPE", NULL, "measure this shared-library function", SETTING_WRAP, 0, true},
    {"timeline", "TIME", NULL, "sample each thread this often, as in 100ms", SETTING_TIMELINE, 0,
     false},
    {"output", "DIR", NULL, "result directory (" RUN_DEFAULT_OUT ")", SETTING_OUT, 'o', false},
    {"name", "NAME", NULL, "name the run", SETTING_RUN, 0, false},
    {"quiet", NULL, "quiet", "print no summary and no warnings", SETTING_LOG, 'q', false},
    {"verbose", NULL, "debug", "say what the runtime does", SETTING_LOG, 'v', false},
};

enum own_option { ALLOW_COUNTERS, ANY_USER, NO_SUMMARY, TARGET, ENV_FILE, EXEC, OWN_COUNT };

static const struct {
    const char *name, *argument, *help;
    int has_argument;
    bool in_run, in_env;
} own_options[OWN_COUNT] = {
    [ALLOW_COUNTERS] = {"allow-counters", "[=PROFILE]", "docker, podman: allow perf_event_open",
                        optional_argument, true, true},
    [ANY_USER] = {"any-user", "", "let any user in a container write results", no_argument, true,
                  true},
    [NO_SUMMARY] = {"no-summary", "", "print warnings, but no summary", no_argument, true, false},
    [TARGET] = {"for", " TARGET", "sh (default), apptainer, singularity, docker or podman",
                required_argument, false, true},
    [ENV_FILE] = {"env-file", " FILE", "docker, podman: put the variables into FILE",
                  required_argument, false, true},
    [EXEC] = {"exec", "", "docker, podman: for a running container", no_argument, false, true},
};

/* By setting: the option that set it, as it was spelled. */
static const char *set_by[SETTING_COUNT];

enum { OPTION_COUNT = COUNT_OF(options), FIRST_LONG_ONLY_KEY = 256, FIRST_OWN_KEY = 512 };

static bool is_offered(enum own_option which, const struct tool_options *own)
{
    return own->for_env ? own_options[which].in_env : own_options[which].in_run;
}

static void take_own(int which, const char *value, struct tool_options *own)
{
    own->allow_counters |= which == ALLOW_COUNTERS;
    own->any_user |= which == ANY_USER;
    own->no_summary |= which == NO_SUMMARY;
    own->exec |= which == EXEC;
    if (which == ALLOW_COUNTERS)
        own->profile = value;
    else if (which == TARGET)
        own->target = value;
    else if (which == ENV_FILE)
        own->env_file = value;
}

/* What getopt_long() returns for an option. */
static int key_of(size_t index)
{
    return options[index].letter ? options[index].letter : FIRST_LONG_ONLY_KEY + (int)index;
}

struct getopt_tables {
    char letters[2 * OPTION_COUNT + 8];
    struct option names[OPTION_COUNT + OWN_COUNT + 3];
};

static void fill_tables(struct getopt_tables *tables, const struct tool_options *own)
{
    *tables = (struct getopt_tables){.letters = "+:hV"};
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const struct setting_option *option = &options[i];

        tables->names[i] = (struct option){
            option->name, option->argument ? required_argument : no_argument, NULL, key_of(i)};
        if (option->letter)
            text_append(tables->letters, sizeof tables->letters, "%c%s", option->letter,
                        option->argument ? ":" : "");
    }
    tables->names[OPTION_COUNT] = (struct option){"help", no_argument, NULL, 'h'};
    tables->names[OPTION_COUNT + 1] = (struct option){"version", no_argument, NULL, 'V'};

    struct option *next = &tables->names[OPTION_COUNT + 2];
    for (enum own_option which = 0; which < OWN_COUNT; which++)
        if (is_offered(which, own))
            *next++ = (struct option){own_options[which].name, own_options[which].has_argument,
                                      NULL, FIRST_OWN_KEY + (int)which};
}

static void print_help(const char *usage, const struct tool_options *own)
{
    printf("%s\nOptions, and the variables that they set:\n", usage);
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const struct setting_option *option = &options[i];
        char letter[4] = "", name[40] = "";

        if (option->letter)
            text_append(letter, sizeof letter, "-%c,", option->letter);
        text_append(name, sizeof name, "--%s %s", option->name,
                    option->argument ? option->argument : "");
        printf("  %-3s %-16s %-43s %s\n", letter, name, option->help,
               setting_name(option->setting));
    }
    puts("\nOther options:");
    for (enum own_option which = 0; which < OWN_COUNT; which++)
        if (is_offered(which, own))
            printf("      --%s%-*s %s\n", own_options[which].name,
                   25 - (int)strlen(own_options[which].name), own_options[which].argument,
                   own_options[which].help);
    puts("  -h, --help                      show this text\n"
         "  -V, --version                   show the version");
}

static bool set_variable(const struct setting_option *option, const char *value, bool repeated)
{
    const char *name = setting_name(option->setting);
    char *joined;

    if (!repeated || !option->adds)
        return setenv(name, value, 1) == 0;
    if (asprintf(&joined, "%s%c%s", getenv(name), option->setting == SETTING_WRAP ? ';' : ',',
                 value) < 0)
        return false;
    const bool done = setenv(name, joined, 1) == 0;
    free(joined);
    return done;
}

static void note_spelling(const struct setting_option *option, bool is_long)
{
    set_by[option->setting] =
        is_long ? text_format("--%s", option->name) : text_format("-%c", option->letter);
}

static void explain_unknown(const struct getopt_tables *tables, const char *word,
                            struct problem *problem)
{
    if (strncmp(word, "--", 2) != 0) {
        problem_set(problem, "unknown option -%c", optopt);
        return;
    }

    struct nearest nearest = {.typed = {word + 2, strcspn(word + 2, "=")}};
    for (const struct option *known = tables->names; known->name; known++)
        nearest_offer(&nearest, known->name);
    if (optopt)
        problem_set(problem, "--%.*s takes no value", SPAN_ARGS(nearest.typed));
    else
        problem_set(problem, "unknown option --%.*s; the nearest is --%s", SPAN_ARGS(nearest.typed),
                    nearest.best);
}

enum options_result options_apply(int argc, char **argv, const char *usage,
                                  struct tool_options *own, int *rest, struct problem *problem)
{
    struct getopt_tables tables;
    bool seen[OPTION_COUNT] = {false};

    fill_tables(&tables, own);
    for (;;) {
        const char *word = argv[optind];
        int long_index = -1;
        const int key = getopt_long(argc, argv, tables.letters, tables.names, &long_index);

        switch (key) {
        case -1:
            *rest = optind;
            return OPTIONS_READ;
        case 'h':
            print_help(usage, own);
            return OPTIONS_ANSWERED;
        case 'V':
            print_version();
            return OPTIONS_ANSWERED;
        case ':':
            problem_set(problem, "%s needs a value", word);
            return OPTIONS_BAD;
        case '?':
            explain_unknown(&tables, word, problem);
            return OPTIONS_BAD;
        default:
            take_own(key - FIRST_OWN_KEY, optarg, own);
            break;
        }
        for (size_t i = 0; i < OPTION_COUNT; i++) {
            if (key != key_of(i))
                continue;
            if (!set_variable(&options[i], options[i].argument ? optarg : options[i].value,
                              seen[i])) {
                problem_set(problem, "no memory for %s", word);
                return OPTIONS_BAD;
            }
            seen[i] = true;
            note_spelling(&options[i], long_index >= 0);
        }
    }
}

const char *options_reworded(const struct problem *problem)
{
    const struct span first = {problem->text, strcspn(problem->text, " :")};

    for (enum setting which = 0; which < SETTING_COUNT; which++)
        if (set_by[which] && span_is(first, setting_name(which)))
            return text_format("%s%s", set_by[which], problem->text + first.length);
    return problem->text;
}
