/* Built under several names and frame sizes, so that one's rules and names are wrong for another.
 */
#ifndef NAME
#define NAME first
#define FRAME 200
#endif

int enter(void (*callback)(void));

static __attribute__((noinline)) int NAME(void (*callback)(void))
{
    volatile char frame[FRAME];
    frame[0] = 1;
    callback();
    return frame[0];
}

int enter(void (*callback)(void))
{
    return NAME(callback) + 1;
}
