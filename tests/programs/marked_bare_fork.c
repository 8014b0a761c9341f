/* A signal interrupts a marker, its handler calls _Fork(), and both processes return. The signal is
 * a fault on the region's name, so it comes at the same place each time. */
#include <perfrt.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Younger than the oldest glibc that this builds on. */
extern pid_t bare_fork(void) __asm__("_Fork") __attribute__((weak));

enum { NAME_SIZE = 8, NO_BARE_FORK = 77 };

static char *name;
static volatile pid_t child = -1;

static void on_fault(int signal)
{
    (void)signal;
    mprotect(name, NAME_SIZE, PROT_READ);
    child = bare_fork();
}

int main(void)
{
    if (!bare_fork)
        return NO_BARE_FORK;
    name = mmap(NULL, NAME_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(name, "work", sizeof "work");
    perfrt_begin(name);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_RESETHAND}, NULL);
    mprotect(name, NAME_SIZE, PROT_NONE);
    perfrt_end(name);
    if (perfrt_begin("after") || perfrt_end("after"))
        return 1;
    if (child == 0)
        _exit(0);
    int status;
    return child < 0 ? NO_BARE_FORK : waitpid(child, &status, 0) != child || status != 0;
}
