/* The other end of backends/events/vendor_outside.c. */
#include <stdio.h>
#include <string.h>

#include "backends/events/vendor.h"
#include "tools/lib/options.h"

static void print_name(const char *name, const char *description, void *context)
{
    (void)context;
    printf("%s%c%s%c", name, '\0', description ? description : "", '\0');
}

static int run(char **words)
{
    uint64_t source = 0;
    if (strings_count(words) < 2 || !span_to_number(span_of(words[0]), 10, &source) ||
        source >= VENDOR_SOURCES)
        return EXIT_USAGE;
    const struct vendor_module *module = vendor_load((enum vendor_source)source);
    const char *trouble = vendor_trouble((enum vendor_source)source);
    static struct vendor_answer answer = {.size = sizeof answer};
    problem_set(&answer.trouble, "%s", trouble ? trouble : "");
    answer.found = module && (!words[2] || module->find(words[2], &answer.codes));
    fwrite(&answer, sizeof answer, 1, stdout);
    if (module && !strcmp(words[1], "each"))
        module->each(print_name, NULL);
    return 0;
}

const struct command vendor_names_command = {
    .name = "perfrt " VENDOR_COMMAND,
    .usage = "SOURCE ACTION [NAME]\n\nOnly the runtime starts this.\n",
    .run = run,
    .takes_command = true,
};
