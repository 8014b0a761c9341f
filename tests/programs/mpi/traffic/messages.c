/* Point to point. Most messages go round the ring, with sizes that depend on the sender. */
#include "known.h"

#define WORLD MPI_COMM_WORLD
#define HAS_MPI_4 (MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5)

static void ring(const char *send, const char *receive, int bytes)
{
    sent(send, next, bytes + rank);
    received(receive, previous, bytes + previous);
}

static void send_next(int bytes, int tag)
{
    MPI_Send(out, bytes + rank, MPI_BYTE, next, tag, WORLD);
}

static void blocking(void)
{
    MPI_Status status;
    send_next(10, 0);
    MPI_Recv(in, ROOM, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    told("source", status.MPI_SOURCE);
    ring("Send", "Recv", 10);
    MPI_Barrier(WORLD);

    MPI_Send(out, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(in, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, 3, MPI_DOUBLE, rank ? MPI_PROC_NULL : 1, 0, in, 9, MPI_DOUBLE,
                 rank == 1 ? 0 : MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank < 2)
        (rank ? received : sent)("Sendrecv", !rank, 24);
    MPI_Sendrecv_replace(in, 6, MPI_SHORT, next, 1, MPI_ANY_SOURCE, 1, WORLD, MPI_STATUS_IGNORE);
    sent("Sendrecv_replace", next, 12);
    received("Sendrecv_replace", previous, 12);

    MPI_Message message;
    MPI_Request request;
    int found = 0;
    send_next(20, 2);
    send_next(30, 3);
    MPI_Probe(MPI_ANY_SOURCE, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Mprobe(MPI_ANY_SOURCE, 2, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, ROOM, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    ring("Send", "Mrecv", 20);
    while (!found)
        MPI_Improbe(MPI_ANY_SOURCE, 3, WORLD, &found, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in, ROOM, MPI_BYTE, &message, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    ring("Send", "Imrecv", 30);
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, ROOM, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    for (int i = 0; i < 7; i++)
        MPI_Iprobe(MPI_ANY_SOURCE, 999, WORLD, &found, MPI_STATUS_IGNORE);
}

enum { PENDING = 5, WAYS = MPI_VERSION >= 5 ? 12 : 9 };

/* Returns how many of them it has completed. */
static int complete_some(int way, MPI_Request *requests, MPI_Status *statuses, int done)
{
    MPI_Status *const status = statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : statuses;
    int flag = 1, count = 1, indices[PENDING + 1];
    const int all = PENDING + 1;
    switch (way) {
    case 0:
        return !MPI_Wait(&requests[done], status);
    case 1:
        return !MPI_Test(&requests[done], &flag, status) && flag;
    case 2:
        return !MPI_Waitany(all, requests, indices, status);
    case 3:
        return !MPI_Testany(all, requests, indices, &flag, status) && flag;
    case 4:
        return MPI_Waitall(all, requests, statuses) ? 0 : PENDING;
    case 5:
        return MPI_Testall(all, requests, &flag, statuses) || !flag ? 0 : PENDING;
    case 6:
        return MPI_Waitsome(all, requests, &count, indices, statuses) ? 0 : count;
    case 7:
        return MPI_Testsome(all, requests, &count, indices, statuses) ? 0 : count;
#if MPI_VERSION >= 5
    case 9:
        MPI_Request_get_status_any(all, requests, indices, &flag, status);
        return flag && !MPI_Request_free(&requests[indices[0]]);
    case 10:
        MPI_Request_get_status_all(all, requests, &flag, statuses);
        return flag && !MPI_Request_free(&requests[done]);
    case 11:
        MPI_Request_get_status_some(all, requests, &count, indices, statuses);
        return count > 0 && !MPI_Request_free(&requests[indices[count - 1]]);
#endif
    default:
        MPI_Request_get_status(requests[done], &flag, status);
        return flag &&
               !(done % 2 ? MPI_Request_free(&requests[done]) : MPI_Wait(&requests[done], status));
    }
}

/* All are posted first, so that ranks seldom wait for each other. */
static void every_wait_and_test(void)
{
    static char buffers[2 * WAYS][2][256];
    MPI_Request all[2 * WAYS][PENDING + 1];
    for (int tag = 0; tag < 2 * WAYS; tag++) {
        MPI_Request *const requests = all[tag];
        MPI_Irecv(buffers[tag][0], 256, MPI_BYTE, previous, 100 + tag, WORLD, &requests[0]);
        MPI_Irecv(buffers[tag][1], 256, MPI_BYTE, MPI_ANY_SOURCE, 200 + tag, WORLD, &requests[1]);
        MPI_Isend(out, tag + rank, MPI_BYTE, next, 100 + tag, WORLD, &requests[2]);
        MPI_Issend(out, 100 + tag + rank, MPI_BYTE, next, 200 + tag, WORLD, &requests[3]);
        MPI_Irecv(in, 9, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, &requests[4]);
        requests[PENDING] = MPI_REQUEST_NULL;
        ring("Isend", "Irecv", tag);
        ring("Issend", "Irecv", 100 + tag);
    }
    MPI_Status statuses[PENDING + 1];
    for (int tag = 0; tag < 2 * WAYS; tag++)
        for (int done = 0; done < PENDING;)
            done +=
                complete_some(tag / 2, all[tag], tag % 2 ? statuses : MPI_STATUSES_IGNORE, done);
}

static void persistent(void)
{
    static char attached[1 << 20], large[2][100000];
    MPI_Request requests[5];
    MPI_Buffer_attach(attached, sizeof attached);
    MPI_Recv_init(in, ROOM, MPI_BYTE, MPI_ANY_SOURCE, 4, WORLD, &requests[0]);
    MPI_Send_init(out, 40 + rank, MPI_BYTE, next, 4, WORLD, &requests[1]);
    MPI_Send_init(out, 1, MPI_BYTE, MPI_PROC_NULL, 4, WORLD, &requests[2]);
    MPI_Ssend_init(out, 1, MPI_BYTE, next, 5, WORLD, &requests[3]); /* never started */
    MPI_Bsend_init(large[0], 90000 + rank, MPI_BYTE, next, 6, WORLD, &requests[4]);
    for (int i = 0; i < 3; i++) {
        MPI_Startall(3, requests);
        MPI_Start(&requests[4]);
        MPI_Waitall(5, requests, MPI_STATUSES_IGNORE);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
        ring("Startall", "Startall", 40);
    }
    for (int i = 0; i < 3; i++) {
        MPI_Recv(large[1], 100000, MPI_BYTE, previous, 6, WORLD, MPI_STATUS_IGNORE);
        ring("Start", "Recv", 90000);
    }
    for (int i = 0; i < 5; i++)
        MPI_Request_free(&requests[i]);
    void *address;
    int size;
    MPI_Buffer_detach(&address, &size);
}

static void newer_calls(void)
{
#if HAS_MPI_4
    MPI_Request requests[2];
    MPI_Psend_init(out, 4, 3, MPI_INT, next, 7, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(in, 4, 3, MPI_INT, previous, 7, WORLD, MPI_INFO_NULL, &requests[1]);
    for (int i = 0; i < 2; i++) {
        MPI_Startall(2, requests);
        MPI_Pready_range(0, 3, requests[0]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        sent("Startall", next, 48);
        received("Startall", previous, 48);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
#endif
#if OMPI_MAJOR_VERSION >= 5
    MPI_Isendrecv(out, 50 + rank, MPI_BYTE, next, 8, in, 99, MPI_BYTE, previous, 8, WORLD,
                  requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    ring("Isendrecv", "Isendrecv", 50);
#endif
#if MPI_VERSION >= 4
    MPI_Send_c(out, 60 + rank, MPI_BYTE, next, 9, WORLD);
    MPI_Recv_c(in, (MPI_Count)1 << 32, MPI_BYTE, previous, 9, WORLD, MPI_STATUS_IGNORE);
    ring("Send", "Recv", 60);
#endif
}

static int free_attached_type(MPI_Comm comm, int key, void *type, void *extra)
{
    (void)comm, (void)key, (void)extra;
    return MPI_Type_free(type);
}

/* Each type and communicator is likely to get the handle of the last. */
static void reused_handles(void)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_attached_type, &key, NULL);
    for (int turn = 1; turn <= 3; turn++) {
        MPI_Datatype spread, wide;
        MPI_Comm turned;
        MPI_Request request;
        MPI_Comm_split(WORLD, 0, (rank + turn) % RANKS, &turned);
        MPI_Type_vector(turn, 1, 2, MPI_INT, &spread);
        MPI_Type_contiguous(100, MPI_INT, &wide);
        MPI_Type_commit(&spread);
        MPI_Type_commit(&wide);
        MPI_Irecv(in, 1, wide, MPI_ANY_SOURCE, 0, turned, &request);
        MPI_Type_free(&wide);
        MPI_Send(out, 2, spread, (next + turn) % RANKS, 0, turned);
        MPI_Comm_set_attr(MPI_COMM_SELF, key, &spread);
        if (turn == 1) { /* inside another call */
            MPI_Comm owner;
            MPI_Comm_dup(MPI_COMM_SELF, &owner);
            MPI_Comm_set_attr(owner, key, &spread);
            MPI_Comm_free(&owner);
            MPI_Type_dup(MPI_INT, &spread);
        }
        MPI_Comm_delete_attr(MPI_COMM_SELF, key);
        MPI_Comm_free(&turned);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        sent("Send", next, 8L * turn);
        received("Irecv", previous, 8L * turn);
    }
}

static void between_groups(void)
{
    MPI_Comm half, inter;
    MPI_Comm_split(WORLD, rank > 0, -rank, &half);
    MPI_Intercomm_create(half, 0, WORLD, rank ? 0 : 2, 10, &inter);
    if (rank) {
        MPI_Send(out, 70 + rank, MPI_BYTE, 0, 0, inter);
        sent("Send", 0, 70 + rank);
    }
    for (int peer = 1; !rank && peer < RANKS; peer++) {
        MPI_Recv(in, 99, MPI_BYTE, peer == 1 ? 1 : MPI_ANY_SOURCE, 0, inter, MPI_STATUS_IGNORE);
        received("Recv", peer, 70 + peer);
    }
    const int root = rank == 0 ? 0 : rank == 2 ? MPI_ROOT : MPI_PROC_NULL;
    MPI_Bcast(in, 11, MPI_BYTE, root, inter);
    moved("Bcast", rank == 2 ? 11 : NONE, rank == 0 ? 11 : NONE);
    MPI_Gather(out, 2, MPI_INT, in, 2, MPI_INT, rank ? 0 : MPI_ROOT, inter);
    moved("Gather", rank ? 8 : NONE, rank ? NONE : 16);
    MPI_Allgather(out, 3, MPI_BYTE, in, 3, MPI_BYTE, inter);
    moved("Allgather", 3, rank ? 3 : 6);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

static void failures(void)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    told_error("rank", MPI_Send(out, 1, MPI_BYTE, 77, 0, WORLD));
    told_error("type", MPI_Send(out, 1, MPI_DATATYPE_NULL, next, 0, WORLD));
    told_error("comm", MPI_Bcast(out, 1, MPI_BYTE, 0, MPI_COMM_NULL));
    told_error("count", MPI_Recv(in, -1, MPI_BYTE, next, 0, WORLD, MPI_STATUS_IGNORE));

    MPI_Irecv(in, 9, MPI_BYTE, MPI_ANY_SOURCE, 999, WORLD, requests);
    MPI_Cancel(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);

    for (int tag = 20; tag < 26; tag++) {
        send_next(80, tag);
        sent("Send", next, 80 + rank);
    }
    /* Errors depend on whether a message or its receive comes first. */
    MPI_Probe(previous, 25, WORLD, MPI_STATUS_IGNORE);
    told_error("recv", MPI_Recv(in, 8, MPI_BYTE, previous, 20, WORLD, MPI_STATUS_IGNORE));
    received("Recv", previous, 8);
    MPI_Irecv(in, 7, MPI_BYTE, MPI_ANY_SOURCE, 21, WORLD, requests);
    told_error("wait", MPI_Wait(requests, MPI_STATUS_IGNORE));
    received("Irecv", previous, 7);
    /* Without statuses, MPICH for MPI 4.1 frees the second receive, so its bytes are not known. */
    const int frees_second = 10 * MPI_VERSION + MPI_SUBVERSION >= 41;
    for (int tag = 22; tag < 26; tag += 2) {
        MPI_Status *const wanted = tag == 22 || frees_second ? statuses : MPI_STATUSES_IGNORE;
        MPI_Irecv(in, 6, MPI_BYTE, previous, tag, WORLD, &requests[0]);
        MPI_Irecv(in + 100, 99, MPI_BYTE, previous, tag + 1, WORLD, &requests[1]);
        told_error("all", MPI_Waitall(2, requests, wanted));
        told("left", requests[1] != MPI_REQUEST_NULL);
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
        received("Irecv", previous, 6);
        received("Irecv", previous, 80 + previous);
    }
    told_error("first", statuses[0].MPI_ERROR);
    told_error("second", statuses[1].MPI_ERROR);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
}

void point_to_point(void)
{
    blocking();
    every_wait_and_test();
    persistent();
    newer_calls();
    reused_handles();
    between_groups();
    failures();
}
