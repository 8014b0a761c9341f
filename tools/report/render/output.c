#include "tools/report/render/output.h"

#include <errno.h>
#include <string.h>

#include "tools/lib/program.h"

bool report_output_open(struct output_file *file, const char *path)
{
    if (output_file_open(file, path && strcmp(path, "-") != 0 ? path : NULL))
        return true;
    complain("cannot write %s: %s; choose another --output", path, strerror(errno));
    return false;
}

bool report_output_close(struct output_file *file, bool has_results, const char *what)
{
    const bool is_written = has_results ? output_file_finish(file) : output_file_abandon(file);
    if (!is_written && file->has_earlier)
        complain("cannot replace %s: %s; choose another --output", file->path, strerror(errno));
    else if (!is_written)
        complain("cannot write %s: %s; the %s is incomplete",
                 file->path ? file->path : "to standard output", strerror(errno), what);
    else if (!has_results && file->has_earlier)
        complain("%s stays as it was", file->path);
    return is_written;
}
