#include "wrappers/mpi/spellings.h"

#include <string.h>

#include "base/mpi/table.h"
#include "base/text/text.h"

/* Without pointers, which would be relocated in every process that is preloaded. */
#define PLAIN(name, shape) {"MPI_" #name, sizeof #name - 1, false, shape},
#define LARGE(name, shape) {"MPI_" #name, sizeof #name - 1, true, shape},
static const struct mpi_function functions[] = {MPI_CALLS(PLAIN, LARGE)};
const uint32_t mpi_function_count = COUNT_OF(functions);

enum { PREFIX = sizeof "MPI_" - 1 };

const struct mpi_function *mpi_function_at(uint32_t number)
{
    return &functions[number];
}

static char lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter | 0x20 : letter);
}

static bool same_letters(const char *a, const char *b, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (lower(a[i]) != lower(b[i]))
            return false;
    return true;
}

static bool drop_ending(struct span *name, const char *ending)
{
    const size_t length = strlen(ending);
    if (name->length <= length || !same_letters(name->at + name->length - length, ending, length))
        return false;
    name->length -= length;
    return true;
}

/* Compilers add underscores. The rest tells `use mpi_f08`, arrays by descriptor, large counts and
 * memory by C pointer, as the standard and MPICH spell them. */
static bool drop_fortran_endings(struct span *name)
{
    static const char endings[][7] = {"_", "_", "_large", "_f08ts", "_f08", "_fts", "_f", "_cptr"};
    bool has_any = false;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        has_any |= drop_ending(name, endings[i]);
    return has_any;
}

struct mpi_spelling mpi_spelling_of(const char *symbol)
{
    struct mpi_spelling spelling = {.is_profiling = lower(symbol[0]) == 'p'};
    symbol += spelling.is_profiling;
    if (!same_letters(symbol, "mpi", strlen("mpi")))
        return spelling;
    struct span name = span_of(symbol);
    spelling.is_fortran = !span_skip(&name, "MPI_");
    if (spelling.is_fortran && !span_skip(&name, "mpi_") && !span_skip(&name, "mpir_"))
        return spelling;
    spelling.is_fortran |= drop_fortran_endings(&name);
    spelling.is_large = drop_ending(&name, "_c");
    for (; spelling.number < COUNT_OF(functions); spelling.number++) {
        const struct mpi_function *function = &functions[spelling.number];
        if (function->length != name.length ||
            !same_letters(function->name + PREFIX, name.at, name.length))
            continue;
        spelling.is_fortran |= memcmp(function->name + PREFIX, name.at, name.length) != 0;
        spelling.function = !spelling.is_large || function->has_large_form ? function : NULL;
        break;
    }
    return spelling;
}

bool mpi_is_binding(const object *loaded, const struct mpi_function *function)
{
    static const char endings[][8] = {"_", "_f08_", "_f08ts_", "__", ""};
    char symbol[sizeof function->name + sizeof *endings];
    const size_t length = PREFIX + function->length;
    for (size_t i = 0; i < length; i++)
        symbol[i] = lower(function->name[i]);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        memcpy(symbol + length, endings[i], sizeof *endings);
        if (symbols_entry_in(loaded, symbol))
            return true;
    }
    return false;
}
