/* A command declares its options once, in a table. The parser and --help read that table; bash
 * completion and the man pages (docs/man/update-options) read --help. */
#pragma once

#include "tools/lib/program.h"
#include "tools/lib/strings.h"

struct option_use {
    const struct option *option;
    const char *name;  /* the spelling that was used */
    const char *value; /* null if there is none */
};

struct option {
    const char *names;    /* such as "-o, --output"; without any, `help` is a heading */
    const char *argument; /* such as "FILE", "table|json" or "[=FILE]", or null; see typed.h */
    const char *help;

    /* Where it goes. An option with none of these has no effect. */
    bool *flag;
    const char **text;
    const char **list;     /* those of each use, with commas between */
    struct strings *texts; /* those of each use */
    uint32_t *count;       /* from 1 up */
    uint64_t *ns;          /* a time, in seconds unless it has a unit */
    uint32_t *choice;      /* `number`, plus the word's place in the argument's "a|b" */
    void (*take)(const struct option_use *use); /* called after those */
    uint32_t number;
    bool once; /* it seems to add up but cannot, so a second value is bad usage */
};

enum { ANY_NUMBER = -1 };

struct command {
    const char *name;                            /* as typed: "perfrt run" */
    const char *usage;                           /* what --help prints before the options */
    const char *notes;                           /* and after them; may be null */
    const struct option *options, *more_options; /* each ends with {0}, or is null */

    /* Operands are the words that are no options. The list ends with a null. */
    int (*run)(char **operands);
    int most_operands;
    const char *if_too_many; /* what to do instead */
    bool takes_command;      /* options end at the first operand, and any number may follow */

    /* LIKWID's way: "-np" is one option, dashes count for nothing, and nothing is abbreviated. */
    bool whole_words;
    const char *product;        /* for --version; "perfrt" if null */
    int bad_usage, own_failure; /* exit statuses, unless they are the usual 2 and 1 */
};

/* Reads the words after the command's name, runs it, and returns its exit status. It ends the
 * program after --help or --version, and for bad usage. */
int command_main(const struct command *command, char **words);

/* Complains, points to --help, and ends the program. */
PRINTF(1, 2) _Noreturn void bad_usage(const char *format, ...);

/* A number from 1 to INT32_MAX, or else bad usage of the option `name`. */
uint32_t option_count(const char *name, const char *value);

/* "a, b or c" for an argument "a|b|c". */
const char *option_choices(const struct option *option);

/* For `take`. */
void option_refuse_blank(const struct option_use *use);
void option_refuse(const struct option_use *use);

enum output_format { TABLE_FORMAT, JSON_FORMAT };

/* Two rows, for a command that prints a table or JSON. */
#define FORMAT_OPTIONS(format)                                                                     \
    {"--format", "table|json", "the output's format; table by default", .choice = (format)},       \
    {                                                                                              \
        "--json", NULL, "the same as --format json", .choice = (format), .number = JSON_FORMAT     \
    }
