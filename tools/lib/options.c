#include "tools/lib/options.h"

#include <string.h>

#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/text/text.h"
#include "base/version.h"
#include "tools/lib/display.h"
#include "tools/lib/keyset.h"
#include "tools/lib/terminal.h"
#include "tools/lib/typed.h"

static const struct command *command;

/* The rows of its tables, and each of their names. */
static const struct option **rows;
static uint32_t row_count;
static struct spelling {
    const char *name, *bare; /* with and without dashes */
    const struct option *option;
} * spellings;
static uint32_t spelling_count;

void bad_usage(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain("%s; see `%s --help`", display_message(format, arguments), command->name);
    va_end(arguments);
    exit(command->bad_usage ? command->bad_usage : EXIT_USAGE);
}

static void print_row(const struct option *option)
{
    enum { HELP_COLUMN = 28 };
    const char *argument = option->argument ? option->argument : "";
    SCOPED_STRING left =
        new_string("  %s%s%s%s", option->names[1] == '-' ? "    " : "", option->names,
                   *argument && *argument != '[' ? " " : "", argument);
    const bool fits = strlen(left) + 2 <= HELP_COLUMN;
    SCOPED_STRING label = new_string("%-*s", HELP_COLUMN, fits ? left : "");

    if (!fits)
        puts(left);
    display_paragraph(stdout, terminal_width(stdout), label, "%s", option->help);
}

static void print_help(void)
{
    printf("Usage: %s %s\nOptions:\n", command->name, command->usage);
    for (uint32_t i = 0; i < row_count; i++) {
        if (rows[i]->names)
            print_row(rows[i]);
        else
            printf("\n%s:\n", rows[i]->help);
    }
    if (command->notes)
        printf("\n%s", command->notes);
}

static void answer(const struct option_use *use)
{
    if (use->option->number == 'h')
        print_help();
    else
        printf("%s " PERFRT_VERSION "\n", command->product ? command->product : "perfrt");
    exit(flush_output(EXIT_SUCCESS));
}

static void add_table(const struct option *option)
{
    for (; option && option->help; option++) {
        *APPEND(rows, row_count) = option;
        for (struct span rest = span_of(option->names), word;
             option->names && span_next(&rest, ',', &word);) {
            const char *name = text_of_span(word);
            *APPEND(spellings, spelling_count) =
                (struct spelling){name, name + strspn(name, "-"), option};
        }
    }
}

uint32_t option_count(const char *name, const char *value)
{
    uint64_t count;

    if (!span_to_number(span_trim(span_of(value)), 10, &count) || !count || count > INT32_MAX)
        bad_usage("%s is '%s'; use a number from 1 up", name, value);
    return (uint32_t)count;
}

void option_refuse_blank(const struct option_use *use)
{
    if (!span_trim(span_of(use->value)).length)
        bad_usage("%s needs a value", use->name);
}

void option_refuse(const struct option_use *use)
{
    give_up("%s %s is not supported: %s", command->name, use->name, use->option->help);
}

const char *option_choices(const struct option *option)
{
    const char *all = option->argument, *last = strrchr(all, '|');
    return new_string(
        "%s or %s", text_replace(new_string("%.*s", (int)(last - all), all), "|", ", "), last + 1);
}

static uint32_t place_of_choice(const struct option *option, const char *name, const char *value)
{
    uint32_t place = 0;

    for (struct span rest = span_of(option->argument), word; span_next(&rest, '|', &word); place++)
        if (spans_match(span_trim(span_of(value)), word))
            return place;
    bad_usage("%s is '%s'; use %s", name, value, option_choices(option));
}

static void refuse_second(const struct option *option, const char *name, const char *value)
{
    static struct keyset names, values;

    if (keyset_add(&names, 0, option->names)->uses !=
        keyset_add_text(&values, "%s %s", option->names, value)->uses)
        bad_usage("%s is given twice, but only one can count; give it once", name);
}

/* `attached` is the value within the option's own word, or null. Returns the last word used. */
static char **take(const struct spelling *spelling, const char *attached, char **word)
{
    const struct option *option = spelling->option;
    const char *name = spelling->name, *value = attached;
    const char *full = strrchr(option->names, ' ') ? strrchr(option->names, ' ') + 1 : name;
    struct problem problem;

    if (attached && !option->argument)
        bad_usage("%s takes no value", name);
    if (!attached && option->argument && *option->argument != '[' && !(value = *++word))
        bad_usage("%s needs a value", name);
    const char *typed = value;
    if (typed && !(value = typed_value(option->argument, typed, &problem)))
        bad_usage("%s is '%s': %s", name, typed, problem.text);
    if (option->once)
        refuse_second(option, full, value);
    if (option->flag)
        *option->flag = true;
    if (option->text)
        *option->text = value;
    if (option->list)
        *option->list = *option->list ? new_string("%s,%s", *option->list, value) : value;
    if (option->texts)
        strings_add(option->texts, value);
    if (option->count)
        *option->count = option_count(full, value);
    if (option->ns && !interval_read(full, value, true, option->ns, &problem))
        bad_usage("%s", problem.text);
    if (option->choice)
        *option->choice = option->number + (value ? place_of_choice(option, full, value) : 0);
    if (option->take)
        option->take(&(struct option_use){option, name, value});
    return word;
}

static _Noreturn void refuse_word(const char *word)
{
    bad_usage("unexpected '%s'; %s", word, command->if_too_many);
}

/* "--name" or "--name=VALUE". Any beginning will do that fits only one option. */
static char **take_word(char **word)
{
    const char *bare = *word + (command->whole_words ? strspn(*word, "-") : 2);
    const size_t length = strcspn(bare, "=");
    const char *attached = bare[length] ? bare + length + 1 : NULL;
    const struct spelling *first = NULL, *other = NULL;
    struct nearest nearest = {.typed = {bare, length}};

    for (const struct spelling *known = spellings; known < spellings + spelling_count; known++) {
        if (!command->whole_words && known->name[1] != '-')
            continue;
        nearest_offer(&nearest, known->bare);
        if ((command->whole_words ? strncmp : strncasecmp)(known->bare, bare, length) != 0)
            continue;
        if (!known->bare[length])
            return take(known, attached, word);
        if (!first)
            first = known;
        else if (known->option != first->option)
            other = known;
    }
    if (command->whole_words)
        bad_usage("unknown option %s", *word);
    if (other)
        bad_usage("--%.*s may mean %s or %s", (int)length, bare, first->name, other->name);
    if (!first && !command->options)
        refuse_word(*word);
    if (!first)
        bad_usage("unknown option --%.*s; the nearest is --%s", (int)length, bare, nearest.best);
    return take(first, attached, word);
}

/* "-ab", "-abVALUE" or "-ab VALUE". */
static char **take_letters(char **word)
{
    for (const char *letter = *word + 1; *letter; letter++) {
        const char name[] = {'-', *letter, '\0'};
        const struct spelling *known = spellings;

        while (strcmp(known->name, name) != 0)
            if (++known == spellings + spelling_count)
                bad_usage("unknown option %s", (uint8_t)*letter < 0x80 ? name : *word);
        if (known->option->argument)
            return take(known, letter[1] ? letter + 1 : NULL, word);
        take(known, NULL, word);
    }
    return word;
}

static int run(char **operands)
{
    settings_load(); /* options may have set some */
    if (settings_fault())
        give_up("%s", settings_fault());
    settings_pass_on();
    log_start(&(struct problem){0});
    settings_warn_of_paths();
    return command->run(operands);
}

int command_main(const struct command *chosen, char **words)
{
    static struct option common[] = {
        {"-h, --help", NULL, "show this text", .take = answer, .number = 'h'},
        {"-V, --version", NULL, "show the version", .take = answer},
        {0}};
    static struct strings operands;
    bool among_options = true;

    command = chosen;
    if (command->own_failure)
        failure_status = command->own_failure;
    if (command->whole_words)
        common[1].names = "-v, --version";
    typed_start();
    add_table(common);
    add_table(command->options);
    add_table(command->more_options);

    for (char **word = words; *word; word++) {
        if (among_options && !strcmp(*word, "--")) {
            among_options = false;
        } else if (among_options && (*word)[0] == '-' && (*word)[1]) {
            word = (*word)[1] == '-' || command->whole_words ? take_word(word) : take_letters(word);
        } else if (command->takes_command) {
            return run(word);
        } else if ((int)operands.count == command->most_operands) {
            refuse_word(*word);
        } else {
            strings_add(&operands, typed_operand(*word));
        }
    }
    return run(operands.items ? operands.items : (char *[]){NULL});
}
