/* One rank leaves MPI's usual ways, as its argument says. */
#define MPICH_SKIP_MPICXX 1
#include <csetjmp>
#include <cstdlib>
#include <dlfcn.h>
#include <mpi.h>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

enum { POLLS = 1000, NO_RANK = 99 };

static std::jmp_buf back;
static bool throws;

static void escape(MPI_Comm *, int *, ...)
{
    if (throws)
        throw 1;
    std::longjmp(back, 1);
}

__attribute__((noinline)) static void poll(int times, int last_source)
{
    int flag;
    for (int i = 1; i <= times; i++)
        MPI_Iprobe(i < times ? 0 : last_source, 1, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
}

__attribute__((noinline)) static void exchange(int count, MPI_Datatype type)
{
    static char out[64], in[64];
    MPI_Request request;
    MPI_Irecv(in, sizeof in, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
    MPI_Send(out, count, type, 0, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void fail_in_a_poll()
{
    try {
        if (!setjmp(back))
            poll(POLLS, NO_RANK);
    } catch (int) {
    }
}

static void leave_by_handler()
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(escape, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    for (int i = 0; i < 3; i++)
        fail_in_a_poll();
    try {
        if (!setjmp(back))
            MPI_Ssend(&handler, 1, MPI_BYTE, NO_RANK, 0, MPI_COMM_WORLD);
    } catch (int) {
    }
    MPI_Barrier(MPI_COMM_WORLD);
    exchange(1, MPI_INT);
}

static void fork_in_a_streak(int childs_polls)
{
    for (int i = 0; i < 2; i++) {
        poll(POLLS, 0);
        exchange(1, MPI_INT);
        if (i == 0 && fork() == 0) {
            poll(childs_polls, 0);
            _exit(0);
        }
        wait(nullptr);
    }
}

/* The library gives the second type the first one's handle. */
static void change_messages()
{
    for (int length = 2; length <= 3; length++) {
        MPI_Datatype type;
        MPI_Type_contiguous(length, MPI_INT, &type);
        MPI_Type_commit(&type);
        for (int i = 0; i < 10; i++)
            exchange(1, type);
        MPI_Type_free(&type);
    }
    for (int i = 0; i < 40; i++)
        exchange(4 + i / 10 % 2, i < 15 ? MPI_SHORT : MPI_CHAR);
}

static void replace_libraries(char **names)
{
    for (; *names; names++) {
        void *library = dlopen(*names, RTLD_NOW);
        if (!library)
            std::exit(EXIT_FAILURE);
        reinterpret_cast<void (*)()>(dlsym(library, "step"))();
        dlclose(library);
    }
}

int main(int argc, char **argv)
{
    const std::string mode = argv[1];
    MPI_Init(&argc, &argv);
    throws = mode == "throw";
    if (throws || mode == "jump")
        leave_by_handler();
    else if (mode == "fork")
        fork_in_a_streak(std::stoi(argv[2]));
    else if (mode == "poll")
        poll(std::stoi(argv[2]), 0);
    else if (mode == "change")
        change_messages();
    else
        replace_libraries(argv + 2);
    return MPI_Finalize();
}
