#include "tools/observer/process.h"

#include <stdarg.h>
#include <string.h>

#include "base/settings/log.h"
#include "base/system/file.h"

bool sample_file_create(struct sample_file *file)
{
    char *slash = strrchr(file->path, '/');
    *slash = '\0';
    directory_make(file->path, 1);
    *slash = '/';
    file->out = fopen(file->path, "wxe");
    if (file->out)
        fseek(file->out, sizeof(struct timeline_header), SEEK_SET);
    else if (errno != EEXIST)
        log_warn_once("no timeline: cannot write %s: %s; choose another directory with -o",
                      file->path, error_text(errno));
    return file->out;
}

void sample_file_put_header(const struct sample_file *file, const struct timeline_header *header)
{
    rewind(file->out);
    fwrite(header, sizeof *header, 1, file->out);
    fseek(file->out, 0, SEEK_END);
}

void sample_file_add_problem(const struct sample_file *file, const char *format, ...)
{
    struct {
        struct timeline_row row;
        char text[512];
    } problem = {.row.type = TIMELINE_PROBLEM};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem.text, sizeof problem.text, format, arguments);
    va_end(arguments);
    problem.row.size = (uint16_t)(sizeof problem.row + strlen(problem.text));
    fwrite(&problem, problem.row.size, 1, file->out);
}

void sample_file_close(struct sample_file *file)
{
    const bool failed = file->out && ferror(file->out);
    if (file->out && (fclose(file->out) != 0 || failed))
        log_warn_once("the timeline ends early, as %s cannot be written: %s; free some space, or "
                      "choose a longer interval",
                      file->path, error_text(errno));
    file->out = NULL;
}
