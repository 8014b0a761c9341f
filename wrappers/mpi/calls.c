#include "wrappers/mpi/calls.h"

#include <string.h>

#include "markers/entering.h"
#include "wrappers/calls.h"
#include "wrappers/mpi/callers.h"
#include "wrappers/mpi/repeats.h"
#include "wrappers/mpi/sites.h"
#include "wrappers/mpi/spellings.h"
#include "wrappers/mpi/streaks.h"

/* Integers and pointers each take one register or stack word, and a function ignores those beyond
 * its own. So a few signatures serve all calls of all MPI libraries. */
typedef uintptr_t word;
#define FIRST_SIX word a, word b, word c, word d, word e, word f
enum { IN_REGISTERS = 6, FEW_MORE = 8 };
enum { SEND = BLOCKING(SEND, 5), RECV = BLOCKING(RECV, 5) };

ALWAYS_INLINE int pass_on(const struct mpi_entry *entry, const word *w)
{
    typedef int six(FIRST_SIX);
    typedef int eight(FIRST_SIX, word, word);
    typedef int all(FIRST_SIX, word, word, word, word, word, word, word);
    const uint32_t count = entry->argument_count;
    if (likely(count <= IN_REGISTERS))
        return ((six *)entry->target)(w[0], w[1], w[2], w[3], w[4], w[5]);
    // NOLINTBEGIN(clang-analyzer-core.CallAndMessage): the words beyond `count` are ignored
    if (count <= FEW_MORE)
        return ((eight *)entry->target)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]);
    return ((all *)entry->target)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10],
                                  w[11], w[12]);
    // NOLINTEND(clang-analyzer-core.CallAndMessage)
}

static NOINLINE int call_target(const struct mpi_entry *entry, const word *w)
{
    const int error = pass_on(entry, w);
    END_CALL_IF_UNWOUND();
    return error;
}

static NOINLINE int call_target_with_six(FIRST_SIX, double target)
{
    int (*function)(FIRST_SIX);
    memcpy(&function, &target, sizeof target);
    const int error = function(a, b, c, d, e, f);
    END_CALL_IF_UNWOUND();
    return error;
}

ALWAYS_INLINE int call_as(const struct mpi_entry *entry, mpi_shape shape, const word *w)
{
    if (!__builtin_constant_p(shape) || shape_argument_count(shape) > IN_REGISTERS)
        return call_target(entry, w);
    double target;
    memcpy(&target, &entry->target, sizeof target);
    return call_target_with_six(w[0], w[1], w[2], w[3], w[4], w[5], target);
}

ALWAYS_INLINE struct call_place place_of(const struct mpi_call *call)
{
    return (struct call_place){call->words + 1, call->words};
}

ALWAYS_INLINE const void *application_caller(const struct mpi_entry *entry, const void *caller)
{
    if (likely(!entry->is_for_binding))
        return caller;
    const struct mpi_fortran_call latest = mpi_fortran_call;
    mpi_fortran_call.entry = NULL;
    return latest.entry && latest.entry->function == entry->function ? latest.caller : NULL;
}

/* The site, with the thread busy, if this is an outermost call that has been here before. */
ALWAYS_INLINE struct mpi_site *known_site(struct thread *thread, intptr_t gate,
                                          const struct mpi_entry *entry, const void *caller)
{
    if (unlikely(!is_open(gate) || thread->call_count || !thread->calls || !thread->mpi_sites))
        return NULL;
    thread_set_busy(thread);
    struct mpi_site *site =
        mpi_site_known(thread->mpi_sites, thread->top->path, entry->function, caller);
    if (likely(site && thread->top != thread->last))
        return site;
    set_gate(thread, (enum gate)gate);
    return NULL;
}

/* The thread is busy, so no signal handler looks at the list meanwhile. */
ALWAYS_INLINE void note_outermost(struct thread *thread, const struct mpi_call *call,
                                  int32_t region)
{
    thread->calls[0] = (struct library_call){(uintptr_t)call->words, region, CALL_MPI};
    thread->call_count = 1;
}

ALWAYS_INLINE bool is_outermost(const struct thread *thread, const struct mpi_call *call)
{
    return likely(thread->call_count == 1) &&
           likely(thread->calls[0].stack == (uintptr_t)call->words);
}

/* Makes a call whose region is open. All counting follows it, so a message leaves first. */
ALWAYS_INLINE int call_in_region(struct mpi_call *call, const struct mpi_entry *entry,
                                 mpi_shape shape, const struct path *path)
{
    struct mpi_site *const site = call->site;
    const struct record_region *const region = path->region;
    const int32_t id = path->id;
    if (likely(site && site->block))
        site->block->latest_call = (uint16_t)(region->calls + 1);
    mpi_traffic_before(call, shape);
    const int error = call_as(entry, shape, call->words);
    struct thread *thread = current_thread;
    if (unlikely(!is_outermost(thread, call)) && !call_has_returned(place_of(call)))
        return error;
    const uint64_t ticks_before = region->ticks;
    thread->call_count--;
    perfrt_leave(id);
    const uint64_t ticks = region->ticks - ticks_before;
    if (__builtin_constant_p(shape) && (shape == SEND || shape == RECV) && likely(!error) &&
        likely(repeat_count(call, shape == SEND, ticks)))
        return 0;
    mpi_traffic_after(call, shape, error);
    if (shape & SHAPE_POLLS)
        streak_count_timed(site, call, ticks);
    else
        mpi_site_count(call->site, call, ticks);
    return error;
}

static NOINLINE int measure_carefully(struct mpi_call *call, struct mpi_entry *entry,
                                      const void *caller)
{
    const bool is_timed = shape_is_timed(entry->shape);
    if (is_timed && call_begin(call_region(&entry->region, RECORD_KIND_MPI, entry->function->name),
                               CALL_MPI, place_of(call))) {
        struct thread *thread = current_thread;
        const struct path *path = thread->top->path;
        call->site = mpi_site_of_open_call(thread, entry->function, caller);
        return call_in_region(call, entry, entry->shape, path);
    }
    const bool is_nested = call_is_within(CALL_MPI, place_of(call));
    if (is_timed && !is_nested)
        mpi_sites_miss_calls("some MPI calls were past a limit, or interrupted a marker");
    mpi_traffic_of_untimed(entry->shape, call->words, is_nested);
    return pass_on(entry, call->words);
}

ALWAYS_INLINE int measure_at(struct thread *thread, intptr_t gate, struct mpi_call *call,
                             const struct mpi_entry *entry, mpi_shape shape)
{
    struct path *const path = call->site->path;
    note_outermost(thread, call, path->id);
    enter(thread, (enum gate)gate, thread->top, path);
    return call_in_region(call, entry, shape, path);
}

ALWAYS_INLINE int measure_as(struct mpi_call *call, struct mpi_entry *entry, mpi_shape shape,
                             const void *caller)
{
    struct thread *const thread = current_thread;
    const intptr_t gate = thread->gate;
    caller = application_caller(entry, caller);
    if (unlikely(!(call->site = known_site(thread, gate, entry, caller))))
        return measure_carefully(call, entry, caller);
    return measure_at(thread, gate, call, entry, shape);
}

static NOINLINE int measure(struct mpi_call *call, struct mpi_entry *entry, const void *caller)
{
    return measure_as(call, entry, entry->shape, caller);
}

static NOINLINE int finish_untimed(struct mpi_call *call, int error)
{
    if (!is_outermost(current_thread, call) && !call_has_returned(place_of(call)))
        return error;
    struct thread *thread = current_thread;
    struct mpi_site *const site = call->site;
    thread->call_count--;
    const bool is_counted = !error && mpi_poll_was_empty(call, call->shape) &&
                            !streak_is_disturbed(thread, thread->gate);
    const uint64_t now = is_counted ? 0 : cpu_ticks();
    mpi_traffic_after(call, call->shape, error);
    if (is_counted)
        streak_count_untimed(site);
    else
        streak_time_afterwards(call, site, now);
    return error;
}

static NOINLINE int measure_poll(struct mpi_call *call, struct mpi_entry *entry, const void *caller)
{
    struct thread *thread = current_thread;
    const intptr_t gate = thread->gate;
    caller = application_caller(entry, caller);
    if (unlikely(!(call->site = known_site(thread, gate, entry, caller))))
        return measure_carefully(call, entry, caller);
    if (!streak_goes_on(thread, gate, &call->site->polls))
        return measure_at(thread, gate, call, entry, entry->shape);
    note_outermost(thread, call, CALL_WITHOUT_REGION);
    set_gate(thread, (enum gate)gate);
    mpi_traffic_before(call, entry->shape);
    return finish_untimed(call, call_target(entry, call->words));
}

static NOINLINE int finish_common_poll(struct mpi_call *call, mpi_shape shape, int error)
{
    mpi_traffic_clear(call, shape);
    call->is_prepared = true;
    call->saved = call->space;
    return finish_untimed(call, error);
}

/* The same for a probe, or a test of one request, with only what it takes to find nothing. */
ALWAYS_INLINE int measure_common_poll(struct mpi_call *call, struct mpi_entry *entry,
                                      mpi_shape shape, const void *caller)
{
    struct thread *thread = current_thread;
    const intptr_t gate = thread->gate;
    const enum mpi_step step = shape_step(shape);
    const void *const request = (const void *)call->words[step == STEP_ANY];
    struct mpi_site *site =
        likely(thread->mpi_sites) ? *mpi_sites_streak(thread->mpi_sites, caller) : NULL;
    if (unlikely(!site) || unlikely(site->code != caller) ||
        unlikely(site->function != entry->function) || unlikely(!mpi_site_is_current(site)) ||
        unlikely(gate != site->polls.gate) || unlikely(thread->call_count) ||
        (step == STEP_ANY && unlikely((int)call->words[0] != 1)) ||
        (step != STEP_FLAG && unlikely(!request)))
        return measure_poll(call, entry, caller);
    thread_set_busy(thread);
    if (unlikely(thread->top->path != site->parent) ||
        unlikely(!streak_goes_on(thread, gate, &site->polls))) {
        set_gate(thread, (enum gate)gate);
        return measure_poll(call, entry, caller);
    }
    note_outermost(thread, call, CALL_WITHOUT_REGION);
    set_gate(thread, (enum gate)gate);
    call->site = site;
    mpi_traffic_note_begin(call, shape);
    if (step != STEP_FLAG) {
        call_needs_status(call, shape);
        mpi_handle_store(call->space, mpi_handle_at(request, 0));
    }

    const int error = call_as(entry, shape, call->words);
    thread = current_thread;
    if (unlikely(error) || unlikely(!is_outermost(thread, call)) ||
        unlikely(*(const int *)call->words[shape_flag_at(shape)]) ||
        streak_is_disturbed(thread, thread->gate))
        return finish_common_poll(call, shape, error);
    thread->call_count = 0;
    streak_count_untimed(call->site);
    return 0;
}

ALWAYS_INLINE struct mpi_entry *entry_in(double bits)
{
    struct mpi_entry *entry;
    memcpy(&entry, &bits, sizeof bits);
    return entry;
}

ALWAYS_INLINE void take_six(struct mpi_call *call, FIRST_SIX)
{
    call->words[0] = a, call->words[1] = b, call->words[2] = c;
    call->words[3] = d, call->words[4] = e, call->words[5] = f;
}

/* What the stubs jump to. None reads the stack beyond the call's last argument. */
#define DEFINE_WRAPPER(name, take, ...)                                                            \
    static int name(double entry, FIRST_SIX, ##__VA_ARGS__)                                        \
    {                                                                                              \
        struct mpi_call call;                                                                      \
        take_six(&call, a, b, c, d, e, f);                                                         \
        word *const w = call.words;                                                                \
        (void)(take);                                                                              \
        return measure(&call, entry_in(entry), __builtin_return_address(0));                       \
    }
#define TAKE_8 w[6] = g, w[7] = h
#define TAKE_10 TAKE_8, w[8] = i, w[9] = j
#define TAKE_12 TAKE_10, w[10] = k, w[11] = l
DEFINE_WRAPPER(wrap_6, w)
DEFINE_WRAPPER(wrap_7, w[6] = g, word g)
DEFINE_WRAPPER(wrap_8, (TAKE_8), word g, word h)
DEFINE_WRAPPER(wrap_9, (TAKE_8, w[8] = i), word g, word h, word i)
DEFINE_WRAPPER(wrap_10, (TAKE_10), word g, word h, word i, word j)
DEFINE_WRAPPER(wrap_11, (TAKE_10, w[10] = k), word g, word h, word i, word j, word k)
DEFINE_WRAPPER(wrap_12, (TAKE_12), word g, word h, word i, word j, word k, word l)
DEFINE_WRAPPER(wrap_13, (TAKE_12, w[12] = m), word g, word h, word i, word j, word k, word l,
               word m)

/* The commonest calls are compiled for their own shape. */
#define DEFINE_SHAPED(name, how, shape, take, ...)                                                 \
    static int name(double entry, FIRST_SIX, ##__VA_ARGS__)                                        \
    {                                                                                              \
        struct mpi_call call;                                                                      \
        take_six(&call, a, b, c, d, e, f);                                                         \
        (void)(take);                                                                              \
        return how(&call, entry_in(entry), shape, __builtin_return_address(0));                    \
    }
enum { ISEND = POSTED(SEND, 5), IRECV = POSTED(RECV, 5) };
enum { WAIT = BLOCKING(ONE, 0), WAITALL = BLOCKING(ALL, 1), ALLREDUCE = BLOCKING(ALLREDUCE, 5) };
enum { TEST = POLLING(ONE, 1), TESTANY = POLLING(ANY, 3), IPROBE = POLLING(FLAG, 3) };
DEFINE_SHAPED(wrap_send, measure_as, SEND, 0)
DEFINE_SHAPED(wrap_recv, measure_as, RECV, call.words[6] = g, word g)
DEFINE_SHAPED(wrap_isend, measure_as, ISEND, call.words[6] = g, word g)
DEFINE_SHAPED(wrap_irecv, measure_as, IRECV, call.words[6] = g, word g)
DEFINE_SHAPED(wrap_wait, measure_as, WAIT, 0)
DEFINE_SHAPED(wrap_waitall, measure_as, WAITALL, 0)
DEFINE_SHAPED(wrap_allreduce, measure_as, ALLREDUCE, 0)
DEFINE_SHAPED(wrap_test, measure_common_poll, TEST, 0)
DEFINE_SHAPED(wrap_testany, measure_common_poll, TESTANY, 0)
DEFINE_SHAPED(wrap_iprobe, measure_common_poll, IPROBE, 0)

static int wrap_poll(double entry, FIRST_SIX)
{
    struct mpi_call call;
    take_six(&call, a, b, c, d, e, f);
    return measure_poll(&call, entry_in(entry), __builtin_return_address(0));
}

static void *wrapper_for(mpi_shape shape)
{
    switch (shape) {
    case SEND:
        return wrap_send;
    case RECV:
        return wrap_recv;
    case ISEND:
        return wrap_isend;
    case IRECV:
        return wrap_irecv;
    case WAIT:
        return wrap_wait;
    case WAITALL:
        return wrap_waitall;
    case ALLREDUCE:
        return wrap_allreduce;
    case TEST:
        return wrap_test;
    case TESTANY:
        return wrap_testany;
    case IPROBE:
        return wrap_iprobe;
    default:
        if (shape & SHAPE_POLLS)
            return wrap_poll;
    }
    const uint32_t count = shape_argument_count(shape);
    void *const wrappers[] = {wrap_6, wrap_7, wrap_8, wrap_9, wrap_10, wrap_11, wrap_12, wrap_13};
    return wrappers[count > IN_REGISTERS ? count - IN_REGISTERS : 0];
}

void mpi_call_prepare(struct mpi_entry *entry, bool is_large)
{
    entry->shape = entry->function->shape | (is_large ? SHAPE_IS_LARGE : 0);
    entry->argument_count = (uint8_t)shape_argument_count(entry->shape);
    entry->next = wrapper_for(entry->shape);
}

int mpi_call_from_hook(const char *symbol, void *target, const void *caller,
                       const uintptr_t arguments[4])
{
    struct mpi_entry entry = {.target = target, .function = mpi_spelling_of(symbol).function};
    struct mpi_call call;
    take_six(&call, arguments[0], arguments[1], arguments[2], arguments[3], 0, 0);
    if (call_is_within(CALL_MPI, place_of(&call)))
        return pass_on(&entry, call.words);
    mpi_call_prepare(&entry, false);
    return measure_carefully(&call, &entry, mpi_caller_of_hook(caller, entry.function));
}
