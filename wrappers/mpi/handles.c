#include "wrappers/mpi/handles.h"

#include "base/system/memory.h"

/* A rank takes the library a search of the world, so a larger group's id is from a sample. */
enum { TEAM_SAMPLES = 64, MOST_GRID_DIMENSIONS = 32 };

static void note_freed(mpi_handle handle)
{
    ledger_begin_era();
    ledger->freed[ledger->freed_count++ % COUNT_OF(ledger->freed)] =
        (struct map_slot){handle, mpi_clock_advance()};
}

/* By a callback or another thread, which may do that once the call has begun. */
static bool was_freed_during(const struct mpi_call *call, mpi_handle handle)
{
    for (uint32_t age = 1; age <= COUNT_OF(ledger->freed); age++) {
        const struct map_slot *freed =
            &ledger->freed[(ledger->freed_count - age) % COUNT_OF(ledger->freed)];
        if (freed->value <= call->began)
            return false;
        if (freed->key == handle)
            return true;
    }
    return false;
}

/* As the ledger keeps it, or 0. */
static uint64_t ask_size(mpi_handle type)
{
    LEDGER_PAUSED;
    int64_t size = -1, start = 0, extent = 0;
    if (mpi.Type_size_x(type, &size) || size < 0 || mpi.Type_get_extent_x(type, &start, &extent))
        return 0;
    return ((uint64_t)size + 1) | (size && extent != size ? TYPE_HAS_GAPS : 0);
}

uint64_t type_size_slowly(const struct mpi_call *call, mpi_handle type)
{
    uint64_t known = map_get(&ledger->types, type);
    if (!known && !was_freed_during(call, type) && (known = ask_size(type)) &&
        !was_freed_during(call, type))
        map_put(&ledger->types, type, known);
    if (known & TYPE_HAS_GAPS)
        mpi_site_packs(call->site);
    return (known & ~TYPE_HAS_GAPS) - 1;
}

void type_forget(mpi_handle type)
{
    map_remove(&ledger->types, type);
    note_freed(type);
}

static void move_to(struct comm **list, struct comm *comm)
{
    if (comm->link && (*comm->link = comm->next))
        comm->next->link = comm->link;
    comm->link = list;
    if (list && (comm->next = *list))
        comm->next->link = &comm->next;
    if (list)
        *list = comm;
}

/* The library fills the start of each of `groups`, which mpi_handle_at() reads. */
static bool ask_about(struct comm *comm)
{
    LEDGER_PAUSED;
    const mpi_handle handle = comm->handle;
    int is_inter = 0;
    if (mpi.Comm_test_inter(handle, &is_inter) || mpi.Comm_rank(handle, &comm->rank) ||
        mpi.Comm_size(handle, &comm->size))
        return false;
    comm->others = comm->size;
    comm->is_inter = is_inter;
    comm->is_world = handle == mpi.is.world;
    if (is_inter && mpi.Comm_remote_size(handle, &comm->others))
        return false;
    comm->has_groups = !comm->is_world && !mpi.Comm_group(handle, &comm->groups[0]) &&
                       (!is_inter || !mpi.Comm_remote_group(handle, &comm->groups[1]));
    return true;
}

struct comm *comm_slowly(const struct mpi_call *call, mpi_handle handle)
{
    struct comm *const comm = was_freed_during(call, handle) ? NULL : memory_take(sizeof *comm);
    if (!comm)
        return NULL;
    comm->handle = handle;
    comm->peers = map_empty();
    const bool is_known = ask_about(comm);
    const bool is_kept = is_known && !was_freed_during(call, handle) &&
                         !map_get(&ledger->comms, handle) &&
                         map_put(&ledger->comms, handle, (uintptr_t)comm);
    move_to(is_kept ? &ledger->live_comms : &ledger->freed_comms, comm);
    return is_known ? comm : NULL;
}

static bool translate(const struct comm *comm, bool is_remote, int count, const int *ranks,
                      int *in_world)
{
    uint64_t session = 0;
    const bool has_session = map_any(&ledger->sessions, &session);
    if (!comm->has_groups)
        return false;
    const mpi_handle group = mpi_handle_at(&comm->groups[is_remote], 0);
    LEDGER_PAUSED;
    mpi_handle world = 0;
    if (mpi_has_world()
            ? mpi.Comm_group(mpi.is.world, &world)
            : !has_session || mpi.Group_from_session_pset(session, "mpi://WORLD", &world))
        return false;
    const int error =
        mpi.Group_translate_ranks(group, count, ranks, mpi_handle_at(&world, 0), in_world);
    mpi.Group_free(&world);
    return !error;
}

struct peer *comm_peer_slowly(struct comm *comm, int rank)
{
    int in_world = rank;
    if (rank < 0 || rank >= comm->others ||
        (!comm->is_world && !translate(comm, comm->is_inter, 1, &rank, &in_world)))
        return NULL;
    struct peer *const peer = ledger_peer(in_world < 0 ? MPI_NO_PEER : in_world);
    if (peer)
        map_put(&comm->peers, (uint32_t)rank, (uintptr_t)peer);
    return peer;
}

/* A sum, so that both sides of an inter-communicator agree. False if some are not of this world. */
static bool add_members(const struct comm *comm, bool is_remote, uint32_t *id)
{
    const int size = is_remote ? comm->others : comm->size;
    const int count = size < TEAM_SAMPLES ? size : TEAM_SAMPLES;
    int ranks[TEAM_SAMPLES] = {0}, in_world[TEAM_SAMPLES];
    for (int i = 0; i < count; i++)
        in_world[i] = ranks[i] = count > 1 ? (int)((int64_t)i * (size - 1) / (count - 1)) : 0;
    if (!comm->is_world && !translate(comm, is_remote, count, ranks, in_world))
        return false;
    for (int i = 0; i < count; i++) {
        if (in_world[i] < 0)
            return false;
        const uint64_t spread = ((uint64_t)in_world[i] + 1) * UINT64_C(0x9e3779b97f4a7c15);
        *id += (uint32_t)((spread ^ spread >> 29) * UINT64_C(0xbf58476d1ce4e5b9) >> 32);
    }
    return true;
}

void comm_find_team(struct comm *comm)
{
    uint32_t id = 0;
    if (add_members(comm, false, &id) && (!comm->is_inter || add_members(comm, true, &id)))
        comm->team = (struct team){comm->size + (comm->is_inter ? comm->others : 0), id ? id : 1};
    comm->has_team = true;
}

static bool ask_grid(mpi_handle handle, struct neighbours *found)
{
    int dimensions = 0;
    if (mpi.Cartdim_get(handle, &dimensions) || dimensions > MOST_GRID_DIMENSIONS)
        return false;
    found->in = found->out = 2 * dimensions;
    for (int i = 0; i < dimensions; i++) {
        int below = 0, above = 0;
        if (mpi.Cart_shift(handle, i, 1, &below, &above))
            return false;
        found->absent |= (uint64_t)((below == mpi.is.proc_null) | (above == mpi.is.proc_null) << 1)
                         << 2 * i;
    }
    return true;
}

static bool ask_neighbours(const struct comm *comm, struct neighbours *found)
{
    LEDGER_PAUSED;
    int kind = MPI_UNDEFINED_VALUE, is_weighted = 0;
    if (mpi.Topo_test(comm->handle, &kind) || kind == MPI_UNDEFINED_VALUE)
        return false;
    if (kind == mpi.is.cart)
        return ask_grid(comm->handle, found);
    if (kind != mpi.is.graph)
        return !mpi.Dist_graph_neighbors_count(comm->handle, &found->in, &found->out, &is_weighted);
    const int error = mpi.Graph_neighbors_count(comm->handle, comm->rank, &found->in);
    found->out = found->in;
    return !error;
}

const struct neighbours *comm_neighbours(const struct mpi_call *call, struct comm *comm)
{
    struct neighbours found = {0};
    if (!comm->has_neighbours && !was_freed_during(call, comm->handle) &&
        ask_neighbours(comm, &found)) {
        comm->neighbours = found;
        comm->has_neighbours = true;
    }
    return comm->has_neighbours ? &comm->neighbours : NULL;
}

static void give_back_groups(struct comm *comm)
{
    if (!comm->has_groups)
        return;
    comm->has_groups = false;
    LEDGER_PAUSED;
    for (int i = 0; i <= comm->is_inter; i++)
        mpi.Group_free(&comm->groups[i]);
}

/* A thread that has paused may still use any of them. */
static void discard_unused(void)
{
    struct comm *unused = NULL;
    for (struct comm *comm = ledger->freed_comms, *next; comm && !ledger->askers; comm = next) {
        next = comm->next;
        if (!comm->pending)
            move_to(&unused, comm);
    }
    while (unused) {
        struct comm *const comm = unused;
        move_to(NULL, comm);
        give_back_groups(comm);
        map_clear(&comm->peers);
        memory_give(comm, sizeof *comm);
    }
}

void comm_forget(mpi_handle handle)
{
    struct comm *const comm = (struct comm *)map_remove(&ledger->comms, handle);
    note_freed(handle);
    if (comm)
        move_to(&ledger->freed_comms, comm);
    discard_unused();
}

void handles_forget(void)
{
    ledger_begin_era();
    map_clear(&ledger->types);
    map_clear(&ledger->comms);
    while (ledger->live_comms)
        move_to(&ledger->freed_comms, ledger->live_comms);
    for (struct comm *comm = ledger->freed_comms; comm; comm = comm->next)
        give_back_groups(comm);
    discard_unused();
}
