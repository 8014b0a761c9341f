/* GCC records no checksum of a source. So a file must be older than the program, and agree with
 * what the debug information says of it. The latter also keeps out files that are no source at all,
 * whatever path a program names. */
#include "tools/report/render/html/source_text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/report/read/source_frames.h"

enum { MOST_MEGABYTES = 16 };

#define REMEDY "build and run again"

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* The time of the last change of status tells of an older file that was put in this one's place. */
static const char *problem_of_status(const struct stat *status,
                                     const struct sampled_library *library)
{
    struct stat built;
    if (!S_ISREG(status->st_mode))
        return "it is not a regular file";
    if (status->st_size > MOST_MEGABYTES * 1000000L)
        return new_string("it is larger than %d MB", MOST_MEGABYTES);
    if (stat(library->code->path, &built) != 0 ||
        nanoseconds(built.st_mtim) != library->modified_ns)
        return new_string("%s was moved or rebuilt after the run; run it again", library->name);
    if (nanoseconds(status->st_mtim) > library->modified_ns ||
        nanoseconds(status->st_ctim) > library->modified_ns)
        return new_string("it was changed or copied after %s was built; " REMEDY, library->name);
    return NULL;
}

/* Compilers end a line at LF, at CRLF and at a CR alone. */
void source_text_split(struct source_text *source, char *text)
{
    while (*text) {
        *APPEND(source->lines, source->line_count) = text;
        char *end = text + strcspn(text, "\r\n");
        text = end + (*end != 0) + (end[0] == '\r' && end[1] == '\n');
        *end = 0;
    }
}

static const char *read_lines(struct source_text *source, const char *path,
                              const struct sampled_library *library)
{
    struct stat status;
    if (*path != '/')
        return "the build recorded no whole path";
    if (stat(path, &status) != 0)
        return strerror(errno);
    /* Merely opening a device can act on it. */
    const char *problem = problem_of_status(&status, library);
    if (problem)
        return problem;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return strerror(errno);
    const size_t size = (size_t)status.st_size;
    char *text = new_array(size + 1, 1);
    const bool is_whole = read(descriptor, text, size) == (ssize_t)size &&
                          fstat(descriptor, &status) == 0 && (size_t)status.st_size == size;
    close(descriptor);
    problem = is_whole ? problem_of_status(&status, library) : "it could not be read whole";
    if (problem || strlen(text) < size)
        return problem ? problem : "it is not text";
    source_text_split(source, text);
    return NULL;
}

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* In any case, for Fortran. */
static bool has_word(const char *line, const char *word, bool before_parenthesis)
{
    for (const char *at = line; (at = strcasestr(at, word)); at++) {
        const char *after = at + strlen(word);
        if ((at == line || !is_in_word(at[-1])) && !is_in_word(*after) &&
            (!before_parenthesis || after[strspn(after, " \t")] == '('))
            return true;
    }
    return false;
}

/* A new string of a name without its scopes and arguments; empty if its source need not spell it.
 */
static char *own_name(const char *name)
{
    const char *start = name, *end = name;
    int depth = 0;
    if (strchr(name, '{'))
        return new_string("%s", "");
    if (has_word(name, "operator", false))
        return new_string("operator");
    for (const char *c = name; *c; c++) {
        depth += (strchr("<([", *c) != NULL) - (strchr(">)]", *c) != NULL);
        if (depth || !is_in_word(*c))
            continue;
        if (c == name || c[-1] == ':' || c[-1] == '~')
            start = end = c;
        end += end == c;
    }
    return new_string("%.*s", (int)(end - start), start);
}

static bool begins_with_macro(const char *line)
{
    line += strspn(line, " \t");
    const size_t length = strspn(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    return length > 2 && line[length] == '(';
}

/* Such as "Grid<T>::", or "Grid<T," before the rest of it. */
static bool ends_in_scope(const char *line)
{
    size_t length = strlen(line);
    while (length && isspace((unsigned char)line[length - 1]))
        length--;
    return length && strchr(":,>", line[length - 1]) && !strchr(line, '(');
}

/* A name that the file nowhere defines or calls was made by a macro or the compiler. */
const char *source_heading_problem(const struct source_text *source, const char *function,
                                   uint32_t number, bool *is_confirmed)
{
    SCOPED_STRING name = own_name(function);
    if (!*name || !number)
        return NULL;
    const char *line = number <= source->line_count ? source->lines[number - 1] : "";
    /* GCC gives the line on which a member's scopes begin. */
    bool is_there = has_word(line, name, false);
    for (uint32_t n = number;
         !is_there && n < source->line_count && ends_in_scope(source->lines[n - 1]); n++)
        is_there = has_word(source->lines[n], name, false);
    *is_confirmed |= is_there;
    /* A lambda is an operator too. */
    if (is_there || begins_with_macro(line) || strcmp(name, "operator") == 0)
        return NULL;
    for (uint32_t i = 0; i < source->line_count; i++)
        if (has_word(source->lines[i], name, true))
            return new_string("its line %u lacks %s, so it is not what was compiled; " REMEDY,
                              number, name);
    return NULL;
}

/* Functions that never ran tell of lines that have moved too, and inlined ones are only sampled. */
static const char *problem_of_headings(const struct source_text *source,
                                       const struct profile *profile, const char *path,
                                       uint32_t library)
{
    uint32_t count = 0;
    struct source_function *headings =
        source_headings(profile->libraries[library].code, path, &count);
    const char *problem = NULL;
    bool is_confirmed = false;
    for (uint32_t i = 0; !problem && i < count; i++)
        problem = source_heading_problem(source, headings[i].name, headings[i].line, &is_confirmed);
    for (uint32_t f = 0; !problem && f < profile->function_count; f++) {
        const struct sampled_function *function = &profile->functions[f];
        if (function->library == library && function->file && strcmp(function->file, path) == 0)
            problem = source_heading_problem(source, function->name, function->line, &is_confirmed);
    }
    return problem || is_confirmed ? problem : "it has no function's heading to check it by";
}

static const char *problem_of_lines(const struct source_text *source, const struct profile *profile,
                                    const struct sampled_line *first)
{
    for (const struct sampled_line *line = profile->lines;
         line < profile->lines + profile->line_count; line++)
        if (line->self.samples && lines_share_source(profile, line, first) &&
            (line->line > source->line_count || !*source->lines[line->line - 1]))
            return new_string("its line %u has no code, so it is not what was compiled; " REMEDY,
                              line->line);
    return NULL;
}

bool lines_share_source(const struct profile *profile, const struct sampled_line *a,
                        const struct sampled_line *b)
{
    return profile->functions[a->function].library == profile->functions[b->function].library &&
           strcmp(a->file, b->file) == 0;
}

struct source_text source_text_read(const struct profile *profile, const struct sampled_line *line)
{
    const uint32_t library = profile->functions[line->function].library;
    struct source_text source = {0};
    const char *problem = read_lines(&source, line->file, &profile->libraries[library]);
    if (!problem)
        problem = problem_of_headings(&source, profile, line->file, library);
    if (!problem)
        problem = problem_of_lines(&source, profile, line);
    return problem ? (struct source_text){.problem = problem} : source;
}
