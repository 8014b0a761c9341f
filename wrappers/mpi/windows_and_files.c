/* The arguments of one-sided and file calls. A window or file has the team of its communicator. */
#include "wrappers/mpi/steps.h"

static void note_team(struct mpi_call *call, struct map *teams, mpi_handle handle)
{
    struct comm *const comm = comm_at(call, shape_at(call->shape));
    const struct team team = comm ? comm_team(comm) : (struct team){0};
    call_among(call, team);
    map_remove(teams, handle);
    if (team.size)
        map_put(teams, handle, (uint64_t)team.size << 32 | team.id);
}

static void among_packed(struct mpi_call *call, uint64_t team)
{
    call_among(call, (struct team){(uint32_t)(team >> 32), (uint32_t)team});
}

static struct transfer one_sided(const struct mpi_call *call)
{
    const uintptr_t *const words = call->words;
    const enum mpi_step step = shape_step(call->shape);
    const uint32_t target_at = step == STEP_GET_ACCUMULATE     ? 6
                               : step == STEP_COMPARE_AND_SWAP ? 4
                                                               : 3;
    const struct leg none = {0};
    if ((int)words[target_at] == mpi.is.proc_null)
        return (struct transfer){0};
    switch (step) {
    case STEP_PUT:
        return (struct transfer){.out = given(bytes_at(call, 1))};
    case STEP_GET:
        return (struct transfer){.in = given(bytes_at(call, 1))};
    case STEP_GET_ACCUMULATE:
        return (struct transfer){
            .out = mpi_handle_of(words[10]) == mpi.is.no_op ? none : given(bytes_at(call, 1)),
            .in = given(bytes_at(call, 4))};
    case STEP_FETCH_AND_OP: {
        const struct leg one = given(bytes_of(call, 1, words[2]));
        return (struct transfer){.out = mpi_handle_of(words[5]) == mpi.is.no_op ? none : one,
                                 .in = one};
    }
    default:
        return (struct transfer){.out = given(bytes_of(call, 2, words[3])),
                                 .in = given(bytes_of(call, 1, words[3]))};
    }
}

/* A file's handle is a pointer in every library. */
static void file_used(struct mpi_call *call)
{
    const enum mpi_step step = shape_step(call->shape);
    if (step != STEP_READ && step != STEP_WRITE)
        among_packed(call, map_get(&ledger->files, call->words[0]));
    if (step == STEP_AMONG_FILE || step == STEP_READ_BEGIN)
        return;
    const uint64_t bytes =
        step == STEP_READ_END ? UNKNOWN_BYTES - 1 : bytes_at(call, shape_at(call->shape) - 1);
    if (step == STEP_READ || step == STEP_READ_ALL || step == STEP_READ_END)
        bulk_transfer_made(call, &(struct transfer){.in = {bytes, NULL, MOVES_FROM_FILE}});
    else
        bulk_transfer_made(call, &(struct transfer){.out = given(bytes)});
}

void window_or_file_used(struct mpi_call *call)
{
    const uintptr_t *const at = &call->words[shape_at(call->shape)];
    switch (shape_step(call->shape)) {
    case STEP_PUT ... STEP_COMPARE_AND_SWAP: {
        const struct transfer moved = one_sided(call);
        bulk_transfer_made(call, &moved);
        break;
    }
    case STEP_WIN_CREATE:
        note_team(call, &ledger->windows, mpi_handle_at((const void *)at[1], 0));
        break;
    case STEP_WIN_ALLOCATE:
        note_team(call, &ledger->windows, mpi_handle_at((const void *)at[2], 0));
        break;
    case STEP_FILE_OPEN:
        note_team(call, &ledger->files, *(const mpi_handle *)at[4]);
        break;
    case STEP_AMONG_WIN:
        among_packed(call, map_get(&ledger->windows, mpi_handle_of(*at)));
        break;
    case STEP_WIN_FREE:
    case STEP_FILE_CLOSE:
        among_packed(call, call->space[0]);
        break;
    default:
        file_used(call);
    }
}
