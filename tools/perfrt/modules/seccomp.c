#include "tools/perfrt/modules/seccomp.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define CALL "perf_event_open"
#define ALLOW "SCMP_ACT_ALLOW"
/* A rule's arguments go up to 2^64, and jansson's integers to 2^63. Larger ones pass as strings
 * that start with this. */
#define LARGE "\"perfrt-large-integer:"

static json_t *load(const char *profile, struct problem *problem)
{
    char *text = strdup(profile);
    json_error_t error = {.text = "out of memory"};
    json_t *root = NULL;

    while (text && !(root = json_loads(text, JSON_ALLOW_NUL, &error)) &&
           strstr(error.text, "too big integer")) {
        char *before = text;
        int start = error.position;

        while (start > 0 && strchr("0123456789", before[start - 1]))
            start--;
        if (start == error.position ||
            asprintf(&text, "%.*s" LARGE "%.*s\"%s", start, before, error.position - start,
                     before + start, before + error.position) < 0)
            text = NULL;
        free(before);
    }
    free(text);
    if (!json_is_object(root))
        problem_set(problem, "line %d: %s", root ? 1 : error.line, root ? "no object" : error.text);
    return root;
}

static char *dump(const json_t *root)
{
    char *text = json_dumps(root, JSON_INDENT(1));

    for (char *at = text; at && (at = strstr(at, LARGE)); at++) {
        char *end = strchr(at + 1, '"');
        memset(at, ' ', strlen(LARGE));
        if (end)
            *end = ' ';
    }
    return text;
}

/* The engines ignore the case of a member's name, and take the last that fits. */
static const char *key_for(json_t *object, const char *name)
{
    const char *found = name;

    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!strcasecmp(json_object_iter_key(at), name))
            found = json_object_iter_key(at);
    return found;
}

static json_t *member(json_t *object, const char *name)
{
    return json_object_get(object, key_for(object, name));
}

static bool is_text(const json_t *value, const char *text)
{
    return json_is_string(value) && !strcmp(json_string_value(value), text);
}

/* Podman's profile refuses the call by name, which would win over a new rule. Runtimes pass over
 * names that they do not know, so renaming it there leaves every other rule as it is. */
static void rename_call(json_t *name)
{
    if (is_text(name, CALL))
        json_string_set(name, CALL "_moved");
}

static bool edit(json_t *root, struct problem *problem)
{
    json_t *rules = member(root, "syscalls");

    if (!rules || json_is_null(rules))
        json_object_set_new(root, key_for(root, "syscalls"), json_array());
    rules = member(root, "syscalls");
    if (!json_is_array(rules) || !json_is_string(member(root, "defaultAction")))
        return problem_set(problem,
                           "it needs a \"defaultAction\", and \"syscalls\" must be a list");
    for (size_t i = 0; i < json_array_size(rules); i++) {
        json_t *rule = json_array_get(rules, i), *names = member(rule, "names");

        rename_call(member(rule, "name"));
        for (size_t n = 0; n < json_array_size(names); n++)
            rename_call(json_array_get(names, n));
    }
    /* libseccomp refuses a rule that says what the default does. */
    if (!is_text(member(root, "defaultAction"), ALLOW))
        json_array_insert_new(rules, 0, json_pack("{s[s] ss}", "names", CALL, "action", ALLOW));
    return true;
}

static char *allow_counters(const char *profile, struct problem *problem)
{
    problem_set(problem, "out of memory");
    json_t *root = load(profile, problem);
    char *text = json_is_object(root) && edit(root, problem) ? dump(root) : NULL;

    json_decref(root);
    return text;
}

const struct seccomp_module perfrt_module_seccomp = {allow_counters};
