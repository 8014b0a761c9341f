#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "known.h"

int rank, next, previous;
char out[ROOM], in[ROOM];
static FILE *expected, *answers;

void moved(const char *call, long sent_bytes, long received_bytes)
{
    if (sent_bytes != NONE)
        fprintf(expected, "%d MPI_%s 1 %ld 0 0\n", rank, call, sent_bytes);
    if (received_bytes != NONE)
        fprintf(expected, "%d MPI_%s 0 0 1 %ld\n", rank, call, received_bytes);
}

void sent(const char *call, int peer, long bytes)
{
    moved(call, bytes, NONE);
    fprintf(expected, "%d peer:%d 1 %ld 0 0\n", rank, peer, bytes);
}

void received(const char *call, int peer, long bytes)
{
    moved(call, NONE, bytes);
    fprintf(expected, "%d peer:%d 0 0 1 %ld\n", rank, peer, bytes);
}

void told(const char *what, long number)
{
    fprintf(answers, "%s %ld\n", what, number);
}

void told_error(const char *what, int error)
{
    int class;
    MPI_Error_class(error, &class);
    told(what, class);
}

static void begin(MPI_Comm world)
{
    char name[32];
    MPI_Comm_rank(world, &rank);
    next = (rank + 1) % RANKS;
    previous = (rank + RANKS - 1) % RANKS;
    snprintf(name, sizeof name, "expected.%d", (int)getpid());
    expected = fopen(name, "w");
    snprintf(name, sizeof name, "told.%d", rank);
    answers = fopen(name, "w");
    fprintf(expected, "%d whole 1\n", rank);
}

/* Each thread has sizes of its own, and all take handles from one stock. */
static void *talk_to_self(void *argument)
{
    const int tag = (int)(long)argument;
    char mine[64] = {0}, theirs[64];
    for (int i = 0; i < 2000; i++) {
        MPI_Datatype type;
        MPI_Request requests[2];
        const int bytes = 1 + 8 * tag + i % 5;
        MPI_Type_contiguous(bytes, MPI_BYTE, &type);
        MPI_Type_commit(&type);
        if (tag % 2)
            MPI_Irecv(theirs, 1, type, MPI_ANY_SOURCE, tag, MPI_COMM_SELF, &requests[0]);
        MPI_Isend(mine, 1, type, 0, tag, MPI_COMM_SELF, &requests[1]);
        MPI_Type_free(&type);
        if (tag % 2 == 0) {
            MPI_Message message;
            MPI_Mprobe(0, tag, MPI_COMM_SELF, &message, MPI_STATUS_IGNORE);
            MPI_Imrecv(theirs, 64, MPI_BYTE, &message, &requests[0]);
        }
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        sent("Isend", rank, bytes);
        received(tag % 2 ? "Irecv" : "Imrecv", rank, bytes);
    }
    return NULL;
}

static void *wait_for(void *request)
{
    MPI_Wait(request, MPI_STATUS_IGNORE);
    return NULL;
}

static void threads(void)
{
    pthread_t team[4];
    for (long i = 0; i < 4; i++)
        pthread_create(&team[i], NULL, talk_to_self, (void *)i);
    for (int i = 0; i < 4; i++)
        pthread_join(team[i], NULL);

    MPI_Request request;
    MPI_Irecv(in, 99, MPI_BYTE, 0, 0, MPI_COMM_SELF, &request);
    /* Before the wait begins: MPICH 4.0 over UCX may otherwise never end that. */
    MPI_Send(out, 7, MPI_BYTE, 0, 0, MPI_COMM_SELF);
    pthread_create(&team[0], NULL, wait_for, &request);
    pthread_join(team[0], NULL);
    sent("Send", rank, 7);
    received("Irecv", rank, 7);
}

static void many_pending(int count)
{
    MPI_Request *requests = calloc(count, sizeof(MPI_Request));
    char *bytes = calloc(count, 1);
    for (int i = 0; i < count; i++)
        MPI_Irecv(bytes + i, 1, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_SELF, &requests[i]);
    for (int i = 0; i < count; i++) {
        MPI_Send(out, i % 2, MPI_BYTE, 0, 0, MPI_COMM_SELF);
        sent("Send", rank, i % 2);
        received("Irecv", rank, i % 2);
    }
    for (int i = 0; i < count; i += 3)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    free(bytes);
    free(requests);
}

static int in_a_session(void)
{
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    MPI_Session session;
    MPI_Group group;
    MPI_Comm world, reversed;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "traffic", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &world);
    MPI_Group_free(&group);
    begin(world);
    MPI_Comm_split(world, 0, -rank, &reversed);
    MPI_Sendrecv(out, 10 + rank, MPI_BYTE, RANKS - 1 - next, 0, in, 99, MPI_BYTE, MPI_ANY_SOURCE, 0,
                 reversed, MPI_STATUS_IGNORE);
    sent("Sendrecv", next, 10 + rank);
    received("Sendrecv", previous, 10 + previous);
    MPI_Comm_free(&reversed);
    MPI_Comm_free(&world);
    return MPI_Session_finalize(&session);
#else
    return 1;
#endif
}

static void with_a_child(char *program)
{
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL)
        MPI_Comm_spawn(program, (char *[]){"spawn", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD,
                       &other, MPI_ERRCODES_IGNORE);
    MPI_Sendrecv(out, 5, MPI_BYTE, 0, 0, in, 99, MPI_BYTE, MPI_ANY_SOURCE, 0, other,
                 MPI_STATUS_IGNORE);
    sent("Sendrecv", NONE, 5);
    received("Sendrecv", NONE, 5);
    MPI_Comm_disconnect(&other);
}

static int send_from_callback(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)value, (void)extra;
    return MPI_Sendrecv(out, 1, MPI_BYTE, rank, 0, in, 1, MPI_BYTE, rank, 0, MPI_COMM_WORLD,
                        MPI_STATUS_IGNORE);
}

/* Each rank loses count in another way. */
static void uncountable(void)
{
    MPI_Request request;
    int key;
#if MPI_VERSION >= 4 && !defined(OPEN_MPI)
    if (rank == 1) {
        MPI_Isendrecv(out, 4, MPI_BYTE, 0, 0, in, 9, MPI_BYTE, 0, 0, MPI_COMM_SELF, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        return;
    }
#endif
    if (rank == 2) {
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, send_from_callback, &key, NULL);
        MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
        return;
    }
    MPI_Irecv(in, 9, MPI_BYTE, 0, 0, MPI_COMM_SELF, &request);
    if (rank == 0)
        MPI_Request_free(&request);
    MPI_Send(out, 4, MPI_BYTE, 0, 0, MPI_COMM_SELF);
}

int main(int count, char **words)
{
    const char *mode = count > 1 ? words[1] : "";
    if (!strcmp(mode, "session"))
        return in_a_session();
    int level;
    MPI_Init_thread(NULL, NULL, strcmp(mode, "threads") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE,
                    &level);
    begin(MPI_COMM_WORLD);
    if (!strcmp(mode, "threads")) {
        threads();
        many_pending(count > 2 ? atoi(words[2]) : 1000);
    } else if (!strcmp(mode, "spawn")) {
        with_a_child(words[0]);
    } else if (!strcmp(mode, "uncountable")) {
        uncountable();
    } else {
        point_to_point();
        many_pending(1000);
        collectives();
        windows_and_files();
    }
    return MPI_Finalize();
}
