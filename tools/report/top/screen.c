#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "tools/lib/terminal.h"
#include "tools/report/top/top.h"

/* The other screen, without a cursor and without wrapping; and back. */
#define TAKE_TERMINAL "\033[?1049h\033[?25l\033[?7l"
#define RESTORE_TERMINAL "\033[?7h\033[?25h\033[?1049l"

static struct {
    bool redraws, taken, reads_keys, has_shown;
    struct termios modes;
    int signals;
} screen = {.signals = -1};

static void take_terminal(void)
{
    screen.reads_keys =
        tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &screen.modes) == 0;
    struct termios keys = screen.modes;
    keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    keys.c_cc[VMIN] = 1;
    keys.c_cc[VTIME] = 0;
    if (screen.reads_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &keys);
    fputs(TAKE_TERMINAL, stdout);
    screen.taken = true;
}

void top_screen_close(void)
{
    if (!screen.taken)
        return;
    screen.taken = false;
    if (screen.reads_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &screen.modes);
    fputs(RESTORE_TERMINAL, stdout);
    fflush(stdout);
}

void top_screen_open(void)
{
    const char *type = getenv("TERM");
    if (!isatty(STDOUT_FILENO) || (type && !strcmp(type, "dumb")))
        return;
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGTTIN);
    sigdelset(&signals, SIGTTOU);
    screen.signals = signalfd(-1, &signals, SFD_CLOEXEC);
    screen.redraws = screen.signals >= 0;
    if (!screen.redraws)
        return;
    sigprocmask(SIG_BLOCK, &signals, NULL);
    atexit(top_screen_close);
    take_terminal();
}

struct screen_size top_screen_size(void)
{
    enum { USUAL_HEIGHT = 24 };
    struct winsize window = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    const uint32_t height = window.ws_row ? window.ws_row : USUAL_HEIGHT;
    return (struct screen_size){terminal_width(stdout), screen.redraws ? height : UINT32_MAX};
}

bool top_screen_show(const char *frame)
{
    if (screen.redraws) {
        fputs("\033[H", stdout);
        for (uint32_t lines = top_screen_size().height; *frame && lines > 1; lines--) {
            const size_t length = strcspn(frame, "\n");
            printf("\033[K%.*s\n", (int)length, frame);
            frame += length + (frame[length] != '\0');
        }
        fputs(screen.reads_keys ? "\033[Jq quits" : "\033[J", stdout);
    } else {
        printf("%s%s", screen.has_shown ? "\n" : "", frame);
    }
    screen.has_shown = true;
    return fflush(stdout) == 0;
}

/* Lets the signal have its usual effect, with the terminal restored meanwhile. */
static void take_signal(void)
{
    struct signalfd_siginfo info;
    if (read(screen.signals, &info, sizeof info) != sizeof info || info.ssi_signo == SIGWINCH ||
        info.ssi_signo == SIGCHLD)
        return;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, (int)info.ssi_signo);
    top_screen_close();
    raise((int)info.ssi_signo);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
    take_terminal();
}

enum screen_wake top_screen_wait(uint64_t deadline_ns)
{
    enum { NS_PER_MS = 1000000 };
    for (;;) {
        const uint64_t now = clock_ns(CLOCK_MONOTONIC);
        const uint64_t left = deadline_ns > now ? deadline_ns - now + NS_PER_MS - 1 : 0;
        struct pollfd sources[] = {{screen.signals, POLLIN, 0},
                                   {screen.reads_keys ? STDIN_FILENO : -1, POLLIN, 0}};
        if (poll(sources, COUNT_OF(sources), (int)(left / NS_PER_MS)) == 0)
            return WAKE_DUE;
        if (sources[0].revents) {
            take_signal();
            return WAKE_REDRAW;
        }
        char key = 0;
        if (sources[1].revents && (read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q'))
            return WAKE_QUIT;
    }
}
