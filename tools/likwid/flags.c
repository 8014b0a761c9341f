#include "tools/likwid/flags.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/version.h"
#include "tools/lib/launcher_line.h"
#include "tools/likwid/commands.h"

static bool is_called(const char *word, const char *names)
{
    for (struct span rest = span_of(names), name; span_next(&rest, ' ', &name);) {
        char bare[32] = "";
        while (span_skip(&name, "-"))
            continue;
        text_append(bare, sizeof bare, "%.*s", SPAN_ARGS(name));
        if (launch_option_is(word, bare))
            return true;
    }
    return false;
}

static void print_flags(const struct flag flags[], bool refused)
{
    for (const struct flag *flag = flags; flag->names; flag++)
        if (flag->refused == refused)
            printf("  %s %-*s %s\n", flag->names, 26 - (int)strlen(flag->names),
                   flag->argument ? flag->argument : "", flag->help);
}

static void print_help(const char *command, const char *purpose, const struct flag flags[])
{
    printf("Usage: %s [OPTION...] COMMAND [ARGUMENT...]\n\n%s\nThis is perfrt's stand-in for "
           "LIKWID's command.\n\n",
           command, purpose);
    print_flags(flags, false);
    printf("  %-27s show this text\n  %-27s show the version\n\nRefused:\n", "-h --help",
           "-v --version");
    print_flags(flags, true);
}

/* Returns the last word that it used. */
static char **take(const char *command, const struct flag *flag, char **word)
{
    const char *equals = strchr(*word, '=');

    if (flag->refused)
        give_up("%s %s is not supported: %s", command, *word, flag->help);
    if (!flag->argument && equals)
        give_up("%.*s takes no value; see `%s --help`", (int)(equals - *word), *word, command);
    if (flag->argument && !equals && !word[1])
        give_up("%s needs a value; see `%s --help`", *word, command);

    const char *value = equals ? equals + 1 : flag->argument ? *++word : NULL;
    if (flag->given)
        *flag->given = true;
    if (flag->value)
        *flag->value = value;
    if (flag->values)
        words_add(flag->values, value);
    return word;
}

char **flags_read(const char *command, const char *purpose, const struct flag flags[], char **words)
{
    for (; *words && **words == '-'; words++) {
        if (!strcmp(*words, "--"))
            return words + 1;
        if (is_called(*words, "-h --help")) {
            print_help(command, purpose, flags);
            exit(EXIT_SUCCESS);
        }
        if (is_called(*words, "-v --version")) {
            printf("%s -- perfrt " PERFRT_VERSION "\n", command);
            exit(EXIT_SUCCESS);
        }
        const struct flag *flag = flags;
        while (flag->names && !is_called(*words, flag->names))
            flag++;
        if (!flag->names)
            give_up("unknown option %s; see `%s --help`", *words, command);
        words = take(command, flag, words);
    }
    return words;
}

uint32_t flag_count(const char *flag, const char *value)
{
    uint64_t count;

    if (!span_to_number(span_trim(span_of(value)), 10, &count) || !count || count > INT32_MAX)
        give_up("%s has '%s'; use a number from 1 up", flag, value);
    return (uint32_t)count;
}
