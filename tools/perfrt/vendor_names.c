/* The other end of backends/event_vendor_outside.h. */
#include <stdio.h>
#include <string.h>

#include "backends/event_vendor_outside.h"
#include "base/settings.h"
#include "tools/perfrt/commands.h"

static void print_name(const char *name, const char *description, void *context)
{
    (void)context;
    printf("%s%c%s%c", name, '\0', description ? description : "", '\0');
}

int command_vendor_names(int argc, char **argv)
{
    uint64_t source = 0;
    if (argc < 3 || !span_to_number(span_of(argv[1]), 10, &source) || source >= VENDOR_SOURCES)
        return EXIT_USAGE;
    settings_load();
    const struct vendor_module *module = vendor_load((enum vendor_source)source);
    const char *trouble = vendor_trouble((enum vendor_source)source);
    static struct vendor_answer answer = {.size = sizeof answer};
    problem_set(&answer.trouble, "%s", trouble ? trouble : "");
    answer.found = module && (argc < 4 || module->find(argv[3], &answer.codes));
    fwrite(&answer, sizeof answer, 1, stdout);
    if (module && !strcmp(argv[2], "each"))
        module->each(print_name, NULL);
    return 0;
}
