/* signal_count [leave]: at each SIGRTMIN+2, prints how many SIGUSR1 and SIGRTMIN have come since
 * the last. With an argument it leaves its process group first. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    sigset_t wanted;
    (void)argv;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    sigaddset(&wanted, SIGRTMIN);
    sigaddset(&wanted, SIGRTMIN + 2);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    if (argc > 1)
        setpgid(0, 0);
    for (int count = 0;;) {
        printf("%d\n", count);
        fflush(stdout);
        count = 0;
        for (int number; (number = sigwaitinfo(&wanted, NULL)) != SIGRTMIN + 2;)
            count += number > 0;
    }
}
