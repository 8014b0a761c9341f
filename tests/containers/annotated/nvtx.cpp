// nvtx MODE: checks what NVTX returns. With -DLIBRARY it is a library with its own copy of NVTX. It
// is C as well as C++.
#include <assert.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int push_in_library(void);

static nvtxEventAttributes_t named(const char *text)
{
    nvtxEventAttributes_t event;
    memset(&event, 0, sizeof event);
    event.version = NVTX_VERSION;
    event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
    event.messageType = NVTX_MESSAGE_TYPE_ASCII;
    event.message.ascii = text;
    return event;
}

#ifdef LIBRARY
int push_in_library(void)
{
    const nvtxEventAttributes_t event = named("library");
    return nvtxDomainRangePushEx(nvtxDomainCreateA("one"), &event);
}
#else
static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void *end_range(void *id)
{
    nvtxRangeEnd(*(nvtxRangeId_t *)id);
    return NULL;
}

static void *stay_in_range(void *unused)
{
    nvtxRangePushA("abandoned");
    return unused;
}

static void on_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    assert(!pthread_create(&thread, NULL, function, argument) && !pthread_join(thread, NULL));
}

static void forms(void)
{
    nvtxEventAttributes_t event = named("same");
    nvtxDomainHandle_t one = nvtxDomainCreateA("one"), two = nvtxDomainCreateW(L"two");
    assert(nvtxRangePushA("outer") == 0 && nvtxRangePushW(L"w\u00e9\u20ac\U0001f600") == 1);
    assert(nvtxRangePop() == 1 && nvtxRangePushEx(&event) == 1 && nvtxRangePop() == 1);
    assert(nvtxDomainRangePushEx(one, &event) == 0 && push_in_library() == 1);
    assert(nvtxDomainRangePop(one) == 1);
    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    event.message.registered = nvtxDomainRegisterStringA(two, "same");
    assert(nvtxDomainRangePushEx(two, &event) == 0 && nvtxDomainRangePop(one) == 0);
    assert(nvtxDomainRangePop(two) == 0 && nvtxRangePop() == 0);
    nvtxDomainRangeEnd(two, nvtxDomainRangeStartEx(two, &event));
    nvtxMarkA("mark");
    nvtxNameOsThreadA(1, "thread");
    nvtxDomainDestroy(one);

    const double start = now();
    nvtxRangeId_t first = nvtxRangeStartA("handed over"), second = nvtxRangeStartW(L"overlaps");
    assert(first && second && first != second);
    usleep(50000);
    on_thread(end_range, &first);
    printf("%f\n", now() - start + 1e-4);
    nvtxRangeEnd(second);
}

static void mistakes(void)
{
    static char huge[100000];
    assert(nvtxRangePop() < 0);
    assert(nvtxRangePushA(NULL) == 0 && nvtxRangePushEx(NULL) == 1 && nvtxRangePushW(NULL) == 2);
    assert(nvtxRangePop() == 2 && nvtxRangePop() == 1 && nvtxRangePop() == 0);
    for (size_t length = sizeof huge - 2; length < sizeof huge; length++) {
        memset(huge, 'x', length);
        assert(nvtxRangePushA(huge) == 0 && nvtxRangePop() == 0);
    }
    nvtxRangeId_t id = nvtxRangeStartA("ended twice");
    nvtxRangePushA("forks");
    if (fork() == 0) {
        nvtxRangeEnd(id);
        nvtxRangePop();
        exit(nvtxRangePushA("child") || nvtxRangePop());
    }
    int status = 1;
    assert(wait(&status) > 0 && status == 0 && nvtxRangePop() == 0);
    nvtxRangeEnd(id);
    nvtxRangeEnd(id);
    nvtxRangeEnd(0);
    nvtxRangeStartA("never ended");
    on_thread(stay_in_range, NULL);
}

static void limits(void)
{
    enum { DEEP = 5000, MANY = 200000 };
    nvtxRangePushA("whole");
    for (int level = 1; level <= DEEP; level++)
        assert(nvtxRangePushA("deep") == level);
    for (int level = DEEP; level; level--)
        assert(nvtxRangePop() == level);
    for (int i = 0; i < MANY; i++) {
        char name[32];
        snprintf(name, sizeof name, "step %d", i);
        assert(nvtxRangePushA(name) == 1 && nvtxRangePop() == 1 && nvtxRangeStartA(name));
    }
    assert(nvtxRangePop() == 0);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    if (!strcmp(mode, "forms"))
        forms();
    else if (!strcmp(mode, "mistakes"))
        mistakes();
    else if (!strcmp(mode, "limits"))
        limits();
    else
        printf("%d\n", nvtxRangePushA("any"));
}
#endif
