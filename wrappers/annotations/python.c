#include "wrappers/annotations/python.h"

#include "base/elf/symbols.h"
#include "base/settings/log.h"
#include "base/system/lock.h"

typedef struct python_object python_object;

enum { CODE_CAN_SUSPEND = 0x20 | 0x80 | 0x200 }; /* a generator, a coroutine, or both in one */

/* Between a `with` statement and NVTX lie only a context manager and its helpers. */
enum { MOST_HELPER_FRAMES = 6 };

bool python_is_here;

/* The interpreter's functions, from 3.9 on. */
static struct {
    int (*is_initialized)(void);
    void *(*own_thread)(void), *(*running_thread)(void);
    python_object *(*pending_error)(void);
    python_object *(*frame_of)(void *thread), *(*caller_of)(python_object *frame),
        *(*code_of)(python_object *frame);
    python_object *(*attribute)(python_object *any, python_object *name),
        *(*string)(const char *text);
    long (*number)(python_object *any);
    int (*compare)(python_object *string, const char *text);
    void (*release)(python_object *any), (*clear_error)(void);
    int (*stop_collecting)(void), (*collect_again)(void); /* null in 3.9, which needs neither */
} python;

static python_object *co_flags, *co_name;

#define FIND(member, name) (python.member = symbols_find(name, NULL))

void python_find(void)
{
    LOCKED;
    if (python_is_here || !FIND(caller_of, "PyFrame_GetBack"))
        return;
    FIND(stop_collecting, "PyGC_Disable");
    FIND(collect_again, "PyGC_Enable");
    const bool has_all = (FIND(running_thread, "PyThreadState_GetUnchecked") ||
                          FIND(running_thread, "_PyThreadState_UncheckedGet")) &&
                         FIND(is_initialized, "Py_IsInitialized") &&
                         FIND(own_thread, "PyGILState_GetThisThreadState") &&
                         FIND(pending_error, "PyErr_Occurred") &&
                         FIND(frame_of, "PyThreadState_GetFrame") &&
                         FIND(code_of, "PyFrame_GetCode") && FIND(attribute, "PyObject_GetAttr") &&
                         FIND(string, "PyUnicode_FromString") && FIND(number, "PyLong_AsLong") &&
                         FIND(compare, "PyUnicode_CompareWithASCIIString") &&
                         FIND(release, "Py_DecRef") && FIND(clear_error, "PyErr_Clear");
    __atomic_store_n(&python_is_here, has_all, __ATOMIC_RELEASE);
}

/* The running frames keep the result alive. */
static python_object *borrowed(python_object *any)
{
    python.release(any);
    return any;
}

static python_object *code_attribute(python_object *frame, python_object **name, const char *text)
{
    python_object *known = __atomic_load_n(name, __ATOMIC_ACQUIRE);
    if (!known && (known = python.string(text)))
        __atomic_store_n(name, known, __ATOMIC_RELEASE);
    return known ? python.attribute(borrowed(python.code_of(frame)), known) : NULL;
}

static bool can_suspend(python_object *frame)
{
    python_object *flags = code_attribute(frame, &co_flags, "co_flags");
    const long bits = flags ? python.number(flags) : 0;
    python.release(flags);
    return bits & CODE_CAN_SUSPEND;
}

static bool enters_a_context(python_object *frame)
{
    python_object *name = frame ? borrowed(code_attribute(frame, &co_name, "co_name")) : NULL;
    return name && (!python.compare(name, "__enter__") || !python.compare(name, "__aenter__"));
}

/* The generator of a @contextmanager lends its range to the `with` statement that uses it. */
static uintptr_t owner_from(python_object *frame)
{
    for (int depth = 0; frame && depth < MOST_HELPER_FRAMES; depth++) {
        python_object *caller = borrowed(python.caller_of(frame));
        if (can_suspend(frame)) {
            if (!enters_a_context(frame) && !enters_a_context(caller))
                return (uintptr_t)frame;
            depth = 0;
        }
        frame = caller;
    }
    return 0;
}

/* An owner may be gone, so it is only compared. */
static bool is_running(uintptr_t owner, python_object *frame)
{
    while (frame && (uintptr_t)frame != owner)
        frame = borrowed(python.caller_of(frame));
    return frame != NULL;
}

/* Gives the innermost range of `stack` that is not suspended. Null stands for no stack. */
static struct annotation *drop_suspended(python_object *frame, const void *const *stack)
{
    struct annotation *own = NULL;
    uintptr_t running = 0;
    ANNOTATIONS_FROM_TOP(entry) {
        if (!entry->owner || entry->owner == running || is_running(entry->owner, frame)) {
            running = entry->owner ? entry->owner : running;
            own = !own && stack && entry->stack == *stack ? entry : own;
            /* What is measured below it was running when it began. */
            if (entry->region > 0 && (own || !stack))
                break;
        } else if (entry->region > 0) {
            log_warn_once("NVTX range '%.40s' was suspended by await or yield while other code "
                          "pushed or popped, and such calls are not measured; use start_range and "
                          "end_range around a suspension",
                          annotation_name(entry));
            annotation_drop(entry, true);
        }
    }
    return own;
}

/* Looks only from a thread that holds the interpreter. Making a frame's object could start a
 * collection, and so run any code within the library that has called NVTX. */
static struct annotation *look(const void *const *popped, uintptr_t *owner)
{
    KEEP_ERRNO;
    void *thread = python.is_initialized() ? python.running_thread() : NULL;
    if (!thread || thread != python.own_thread() || python.pending_error())
        return NULL;
    const bool was_collecting = python.stop_collecting && python.stop_collecting();
    python_object *frame = borrowed(python.frame_of(thread));
    struct annotation *own = drop_suspended(frame, popped);
    if (owner)
        *owner = owner_from(frame);
    python.clear_error();
    if (was_collecting)
        python.collect_again();
    return own;
}

uintptr_t python_before_push(void)
{
    uintptr_t owner = 0;
    look(NULL, &owner);
    return owner;
}

struct annotation *python_before_pop(const void *stack)
{
    const struct annotation *top = annotation_before(NULL);
    if (!top || current_thread->annotations_refused)
        return NULL;
    return top->stack == stack && !top->owner ? NULL : look(&stack, NULL);
}
