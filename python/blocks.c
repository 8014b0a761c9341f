#include "python/blocks.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "markers/instance.h"

/* More than the runtime measures. Further ones are passed on, for it to refuse. */
enum { MAX_BLOCKS = 1100 };

enum { KNOWN_CODES = 31 };

/* Of a Python function. */
enum kind { ORDINARY = 0, CAN_SUSPEND = 1, ENTERS_A_CONTEXT = 2 };

struct block {
    int32_t region;
    object *opener; /* a frame that can be suspended, a decorated call's list, or null */
    object *owner;  /* the frame whose suspension interrupts the block, or null */
};

struct blocks {
    uint32_t import;
    struct blocks *next; /* of the same thread */
    object *f_back;
    size_t count, owned, untracked;
    size_t discarded; /* whose ends are still to come */
    struct known_code {
        object *code;
        enum kind kind;
    } codes[KNOWN_CODES];
    struct block open[MAX_BLOCKS];
};

static const struct instance *runtime;
static object *none;
static pthread_key_t key;
static bool has_key;
static THREAD_LOCAL struct blocks *own;

/* Python has let go of the thread by now, so the references that are left cannot be dropped. */
static void end_thread(void *unused)
{
    (void)unused;
    while (own) {
        struct blocks *blocks = own;
        own = blocks->next;
        free(blocks);
    }
}

static void start_once(void)
{
    runtime = working_instance();
    has_key = pthread_key_create(&key, end_thread) == 0;
}

uint32_t blocks_start(object *python_none)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static uint32_t imports;
    none = python_none;
    pthread_once(&once, start_once);
    return __atomic_add_fetch(&imports, 1, __ATOMIC_RELAXED);
}

int32_t blocks_handle(const char *name)
{
    return runtime->region(name);
}

static struct blocks *new_blocks(uint32_t import)
{
    object *f_back = PyUnicode_InternFromString("f_back");
    struct blocks *blocks = f_back ? calloc(1, sizeof *blocks) : NULL;
    if (!blocks) {
        PyErr_Clear();
        return NULL;
    }
    blocks->import = import;
    blocks->f_back = f_back;
    if (has_key)
        pthread_setspecific(key, blocks);
    return blocks;
}

static COLD struct blocks *bring_to_front(uint32_t import)
{
    struct blocks **link = &own;
    while (*link && (*link)->import != import)
        link = &(*link)->next;
    if (!*link && !(*link = new_blocks(import)))
        return NULL;
    struct blocks *blocks = *link;
    *link = blocks->next;
    blocks->next = own;
    return own = blocks;
}

static struct blocks *own_blocks(uint32_t import)
{
    return likely(own && own->import == import) ? own : bring_to_front(import);
}

/* Borrowed from the running frames. It is null if the frame is the first, or suspended. */
static object *caller_of(const struct blocks *blocks, object *frame)
{
    object *caller = PyObject_GetAttr(frame, blocks->f_back);
    if (!caller)
        PyErr_Clear();
    Py_DecRef(caller);
    return caller == none ? NULL : caller;
}

static COLD enum kind examine(object *code)
{
    object *flags = PyObject_GetAttrString(code, "co_flags");
    object *name = flags ? PyObject_GetAttrString(code, "co_name") : NULL;
    if (!name)
        PyErr_Clear();
    enum kind kind = ORDINARY;
    if (name && (!PyUnicode_CompareWithASCIIString(name, "__enter__") ||
                 !PyUnicode_CompareWithASCIIString(name, "__aenter__")))
        kind = ENTERS_A_CONTEXT;
    if (flags &&
        (PyLong_AsLong(flags) & (CODE_IS_GENERATOR | CODE_IS_COROUTINE | CODE_IS_ASYNC_GENERATOR)))
        kind |= CAN_SUSPEND;
    Py_DecRef(flags);
    Py_DecRef(name);
    return kind;
}

static enum kind kind_of(struct blocks *blocks, object *frame)
{
    if (!frame)
        return ORDINARY;
    object *code = PyFrame_GetCode(frame), *spare = code;
    struct known_code *known = &blocks->codes[(uintptr_t)code / 16 % KNOWN_CODES];
    if (unlikely(known->code != code)) {
        const enum kind kind = examine(code);
        spare = known->code;
        *known = (struct known_code){code, kind};
    }
    const enum kind kind = known->kind;
    Py_DecRef(spare);
    return kind;
}

/* The generator of a @contextmanager yields in order to lend its block to the `with` statement that
 * uses it. The result is borrowed from the running frames. */
static object *owner_of(struct blocks *blocks, object *frame, enum kind kind)
{
    while (frame) {
        object *caller = caller_of(blocks, frame);
        const enum kind callers = kind_of(blocks, caller);
        if (!((kind | callers) & ENTERS_A_CONTEXT))
            return kind & CAN_SUSPEND ? frame : NULL;
        frame = caller;
        kind = callers;
    }
    return NULL;
}

static void push(struct blocks *blocks, struct block block)
{
    if (unlikely(blocks->count == MAX_BLOCKS)) {
        blocks->untracked++;
    } else {
        if (block.opener) {
            Py_IncRef(block.opener);
            Py_IncRef(block.owner);
            blocks->owned += block.owner != NULL;
        }
        blocks->open[blocks->count++] = block;
    }
    runtime->enter(block.region);
}

/* Dropping a reference may run any Python code, markers too, so that comes last. */
static void take_off(struct blocks *blocks, size_t index)
{
    const struct block block = blocks->open[index];
    if (index != --blocks->count)
        memmove(&blocks->open[index], &blocks->open[index + 1],
                (blocks->count - index) * sizeof block);
    if (block.opener) {
        blocks->owned -= block.owner != NULL;
        Py_DecRef(block.opener);
        Py_DecRef(block.owner);
    }
}

/* Python does not tell when a frame is suspended. Once other code's marker finds it so, neither the
 * block's own time is known nor may that marker nest in it. */
static void discard_interrupted(struct blocks *blocks)
{
    object *const running = PyEval_GetFrame();
    for (size_t index = blocks->count; index-- > 0;) {
        object *owner = index < blocks->count ? blocks->open[index].owner : NULL;
        if (!owner || owner == running)
            continue;
        if (caller_of(blocks, owner))
            return;
        if (index >= blocks->count || blocks->open[index].owner != owner)
            continue;
        const int32_t region = blocks->open[index].region;
        if (INSTANCE_HAS(runtime, discard))
            runtime->discard(region);
        else
            runtime->leave(region);
        blocks->discarded++;
        take_off(blocks, index);
    }
}

void blocks_enter(struct marker marker, object *frame)
{
    const int32_t region = marker.region;
    struct blocks *blocks = own_blocks(marker.import);
    if (unlikely(!blocks)) {
        runtime->enter(region);
        return;
    }
    struct block block = {.region = region};
    const enum kind kind = kind_of(blocks, frame);
    if (kind & CAN_SUSPEND) {
        block.opener = frame;
        block.owner = owner_of(blocks, frame, kind);
    }
    if (blocks->owned)
        discard_interrupted(blocks);
    push(blocks, block);
}

/* One more than the index of the region's innermost block, or 0. A null `opener` stands for any. */
static size_t find(const struct blocks *blocks, int32_t region, const object *opener)
{
    size_t place = blocks->count;
    while (place && (blocks->open[place - 1].region != region ||
                     (opener && blocks->open[place - 1].opener != opener)))
        place--;
    return place;
}

void blocks_leave(struct marker marker)
{
    const int32_t region = marker.region;
    struct blocks *blocks = own_blocks(marker.import);
    if (unlikely(!blocks || blocks->untracked)) {
        if (blocks)
            blocks->untracked--;
        runtime->leave(region);
        return;
    }
    if (blocks->owned)
        discard_interrupted(blocks);
    if (unlikely(blocks->discarded)) {
        object *frame = PyEval_GetFrame();
        if ((kind_of(blocks, frame) & CAN_SUSPEND) && !find(blocks, region, frame)) {
            blocks->discarded--;
            return;
        }
    }
    runtime->leave(region);
    const size_t place = find(blocks, region, NULL);
    if (place)
        take_off(blocks, place - 1);
}

void blocks_resume(struct marker marker, object *paused)
{
    const int32_t region = marker.region;
    struct blocks *blocks = own_blocks(marker.import);
    if (!blocks)
        return;
    if (blocks->owned)
        discard_interrupted(blocks);
    const ssize_t count = PyList_Size(paused);
    if (blocks->count + (size_t)count >= MAX_BLOCKS) {
        /* Too deep to be measured: this has the runtime count the loss. */
        runtime->enter(region);
        runtime->leave(region);
        return;
    }
    push(blocks, (struct block){region, paused, NULL});
    for (ssize_t index = count; index-- > 0;) {
        struct block block;
        if (!PyArg_ParseTuple(PyList_GetItem(paused, index), "iOO", &block.region, &block.opener,
                              &block.owner)) {
            PyErr_Clear();
            continue;
        }
        push(blocks, (struct block){block.region, block.opener == none ? NULL : block.opener,
                                    block.owner == none ? NULL : block.owner});
    }
    if (count && PyList_SetSlice(paused, 0, count, NULL))
        PyErr_Clear();
}

void blocks_suspend(struct marker marker, object *paused, bool has_ended)
{
    struct blocks *blocks = own_blocks(marker.import);
    if (blocks && has_ended && blocks->owned)
        discard_interrupted(blocks);
    size_t place = blocks ? blocks->count : 0;
    while (place && blocks->open[place - 1].opener != paused)
        place--;
    if (!place)
        return;
    while (!has_ended && blocks->count > place) {
        const struct block block = blocks->open[blocks->count - 1];
        runtime->leave(block.region);
        object *kept = Py_BuildValue("iOO", block.region, block.opener ? block.opener : none,
                                     block.owner ? block.owner : none);
        if (!kept || PyList_Append(paused, kept))
            PyErr_Clear();
        take_off(blocks, blocks->count - 1);
        Py_DecRef(kept);
    }
    runtime->leave(blocks->open[place - 1].region);
    take_off(blocks, place - 1);
}
