/* signal-witness: runs beside a command, and reports each signal that a program sends it. Nobody
 * has a reason to signal it alone, so such a signal went to the whole process group or job.
 *
 * It is a file of its own, without "perfrt" in its name, so that pkill, killall and pidof do not
 * take it for its parent. It must be started with all signals blocked. */
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tools/lib/signal_witness/report.h"

int main(void)
{
    const char *given = getenv("PARENT");
    const pid_t parent = getppid();
    sigset_t all;
    siginfo_t info;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!given || strtol(given, NULL, 10) != parent || getppid() != parent)
        return EXIT_FAILURE;
    sigfillset(&all);
    for (;;)
        if (sigwaitinfo(&all, &info) > 0 && info.si_code <= 0)
            sigqueue(parent, WITNESS_SIGNAL,
                     (union sigval){.sival_int = witness_report(info.si_signo, info.si_pid)});
}
