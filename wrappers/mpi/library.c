#include "wrappers/mpi/library.h"

#include "base/elf/symbols.h"
#include "base/text/text.h"

struct mpi_library mpi;

static const char unknown[] = "perfrt does not know this MPI library";

static const struct mpi_constants open_mpi = {
    .handle_mask = UINTPTR_MAX,
    .handle_size = sizeof(void *),
    .status_size = 24,
    .error_at = 2,
    .in_place = 1,
    .any_source = -1,
    .proc_null = -2,
    .root = -4,
    .error_truncate = 15,
    .error_in_status = 18,
    .error_pending = 19,
    .thread_funneled = 1,
    .thread_serialized = 2,
    .cart = 1,
    .graph = 2,
    .has_exchange_status = true,
};

static const struct mpi_constants mpich = {
    .handle_mask = UINT32_MAX,
    .handle_size = sizeof(int),
    .status_size = 20,
    .source_at = 2,
    .error_at = 4,
    .status_ignore = 1,
    .in_place = UINTPTR_MAX,
    .any_source = -2,
    .proc_null = -1,
    .root = -3,
    .error_truncate = 14,
    .error_in_status = 17,
    .error_pending = 18,
    .thread_funneled = 1,
    .thread_serialized = 2,
    .cart = 2,
    .graph = 1,
    .world = 0x44000000,
    .byte = 0x4c00010d,
    .no_op = 0x5800000e,
    .no_message = 0x6c000000,
    .no_request = 0x2c000000,
};

static const struct mpi_constants standard_abi = {
    .handle_mask = UINTPTR_MAX,
    .handle_size = sizeof(void *),
    .status_size = 32,
    .error_at = 2,
    .in_place = 1,
    .any_source = -1,
    .proc_null = -3,
    .root = -4,
    .error_truncate = 15,
    .error_in_status = 19,
    .error_pending = 18,
    .thread_funneled = 1024,
    .thread_serialized = 2048,
    .cart = 211,
    .graph = 212,
    .world = 0x101,
    .byte = 0x247,
    .no_op = 0x3d,
    .no_message = 0x129,
    .no_request = 0x180,
};

/* Its drafts, with other constants, were libmpi_abi.so.0. */
static bool has_standard_abi(const void *library)
{
    int (*get_version)(int *, int *) = symbols_find_within("PMPI_Abi_get_version", library);
    struct span name = span_of(objects_name_of(library));
    int major = 0, minor = 0;
    return get_version && !span_skip(&name, "libmpi_abi.so.0") && !get_version(&major, &minor) &&
           major == 1;
}

/* The first definition counts, which may be the program's copy. */
static bool find_open_mpi_handles(struct mpi_constants *is)
{
    is->world = (mpi_handle)symbols_find("ompi_mpi_comm_world", NULL);
    is->byte = (mpi_handle)symbols_find("ompi_mpi_byte", NULL);
    is->no_op = (mpi_handle)symbols_find("ompi_mpi_op_no_op", NULL);
    is->no_message = (mpi_handle)symbols_find("ompi_message_no_proc", NULL);
    return is->world && is->byte && is->no_op && is->no_message;
}

static bool find_constants(const void *library)
{
    if (has_standard_abi(library)) {
        mpi.is = standard_abi;
        return true;
    }
    if (symbols_find_within("ompi_mpi_comm_world", library)) {
        mpi.is = open_mpi;
        return find_open_mpi_handles(&mpi.is);
    }
    mpi.is = mpich;
    return symbols_find_within("MPIR_Dup_fn", library) != NULL;
}

struct search {
    const void *target;
    bool imports_pmpi;
};

static void note_import(const char *name, void **entry, void *context)
{
    (void)entry;
    ((struct search *)context)->imports_pmpi |= !strncmp(name, "PMPI_", strlen("PMPI_"));
}

static int search_imports(object *loaded, size_t size, void *context)
{
    (void)size;
    if (!object_holds(loaded, ((const struct search *)context)->target))
        return 0;
    symbols_each_import(loaded, note_import, context);
    return 1;
}

/* A function of the last stub that was imported. */
static const void *stub;

bool mpi_library_has_rival_at(const void *target)
{
    const void *const library = symbols_find_within("PMPI_Comm_rank", target);
    if (library)
        return mpi.is_known && library != mpi.Comm_rank;
    struct search search = {.target = target};
    if (!symbols_find_within("MPI_Comm_rank", target) ||
        !dl_iterate_phdr(search_imports, &search) || search.imports_pmpi)
        return false;
    stub = target;
    return mpi.is_known;
}

const char *mpi_library_recognise(void)
{
    const void *const library = symbols_find("PMPI_Comm_rank", NULL);
    if (!library)
        return unknown;
    /* The handles that the program passes may be either's. */
    if (symbols_find("PMPI_Comm_rank", library) || (stub && objects_path_of(stub)))
        return MPI_HAS_RIVAL;
    bool has_all = true;
#define QUESTION(name, ...)                                                                        \
    has_all &= (mpi.name = symbols_find_within("PMPI_" #name, library)) != 0;
    MPI_QUESTIONS(QUESTION)
#undef QUESTION
    mpi.Group_from_session_pset = symbols_find_within("PMPI_Group_from_session_pset", library);
    /* MPICH began to with the rewrite that brought this call. */
    mpi.waitall_frees_pending = symbols_find_within("PMPI_Request_get_status_all", library) &&
                                !symbols_find("ompi_mpi_comm_world", NULL);
    return has_all && find_constants(library) ? NULL : unknown;
}

enum { STATUS_INTS = MPI_LARGEST_STATUS / sizeof(int) };

static bool find_int(const int *status, int value, uint32_t *at)
{
    for (*at = 0; *at < mpi.is.status_size / sizeof(int); ++*at)
        if (status[*at] == value)
            return true;
    return false;
}

static int note_status(void *noted, void *status)
{
    *(void **)noted = status;
    return 0;
}

static int succeed(void)
{
    return 0;
}

/* Open MPI shows a generalized request the status that lies in its own object. */
static void find_status_in_request(void)
{
    enum { FARTHEST = 256 };
    mpi_handle request = 0;
    uintptr_t status = 0;
    if (mpi.Grequest_start(note_status, succeed, succeed, &status, &request))
        return;
    const uintptr_t start = request;
    mpi.Grequest_complete(request);
    mpi.Test(&request, &(int){0}, NULL);
    mpi.status_in_request = status - start < FARTHEST ? (uint32_t)(status - start) : 0;
}

/* The library fills in a status, and so shows where it keeps what. */
const char *mpi_library_learn_status(void)
{
    enum { LOW = 0x1234, HIGH = 0x56 };
    _Alignas(8) int sized[2 * STATUS_INTS] = {0}, cancelled[2 * STATUS_INTS] = {0};
    if (mpi.Status_set_elements_x(sized, mpi.is.byte, (int64_t)HIGH << 32 | LOW) ||
        mpi.Status_set_cancelled(cancelled, 1))
        return unknown;
    if (mpi.is.status_size == open_mpi.status_size)
        find_status_in_request();
    mpi.high_bytes_shift = !find_int(sized, HIGH, &mpi.high_bytes_at);
    return find_int(sized, HIGH << mpi.high_bytes_shift, &mpi.high_bytes_at) &&
                   find_int(sized, LOW, &mpi.low_bytes_at) &&
                   find_int(cancelled, 1, &mpi.cancelled_at)
               ? NULL
               : unknown;
}

bool mpi_has_world(void)
{
    int has_begun = 0, has_ended = 0;
    return !mpi.Initialized(&has_begun) && has_begun && !mpi.Finalized(&has_ended) && !has_ended;
}
