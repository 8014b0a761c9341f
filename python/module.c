/* The calls of the Python package that must be quick. perfrt/_native.py loads this library through
 * ctypes and not as an extension module, whose definition would fix the layout of objects. */
#include "base/compiler.h"
#include "markers/instance.h"
#include "python/blocks.h"
#include "python/depth.h"
#include "python/stack.h"

/* These are the same in all interpreters. No other object may be kept here. */
static object *none;
static size_t object_size;

/* The fields of a region. They are 0 until the first use, so that a decorator does not start the
 * runtime as its module is imported. */
struct region {
    struct marker marker;
    object *ticket_type; /* borrowed from the region's type */
};

/* They follow the header that every object has. */
static void *fields_of(object *any)
{
    return (char *)any + object_size;
}

static COLD struct region look_up(object *region)
{
    struct region found = {{0, 0}, NULL}, *fields = fields_of(region);
    object *import = PyObject_GetAttrString(region, "_import");
    object *name = import ? PyObject_GetAttrString(region, "_encoded") : NULL;
    const char *text = name ? PyBytes_AsString(name) : NULL;
    if (!import || !PyArg_ParseTuple(import, "IO", &found.marker.import, &found.ticket_type) ||
        !text)
        PyErr_Clear();
    found.marker.region = blocks_handle(text);
    Py_DecRef(import);
    Py_DecRef(name);
    __atomic_store_n(&fields->ticket_type, found.ticket_type, __ATOMIC_RELAXED);
    __atomic_store_n(&fields->marker.import, found.marker.import, __ATOMIC_RELAXED);
    __atomic_store_n(&fields->marker.region, found.marker.region, __ATOMIC_RELEASE);
    return found;
}

ALWAYS_INLINE struct region ready(object *region)
{
    const struct region *fields = fields_of(region);
    return likely(__atomic_load_n(&fields->marker.region, __ATOMIC_ACQUIRE) > 0) ? *fields
                                                                                 : look_up(region);
}

static object *nothing(void)
{
    Py_IncRef(none);
    return none;
}

static object *enter_region(object *region, object *unused)
{
    (void)unused;
    blocks_enter(ready(region).marker, PyEval_GetFrame());
    return nothing();
}

static object *leave_region(object *region, object *const *exception, ssize_t count)
{
    (void)exception, (void)count;
    blocks_leave(ready(region).marker);
    return nothing();
}

/* A decorated call, or a stretch of one, lasts as long as its ticket, which the wrapper keeps among
 * its operands. Python drops those on every way out, whereas a `with` statement has gaps in which
 * a signal's or trace function's exception skips __exit__. The type is not one for the garbage
 * collector, as Python may put off freeing those. */
struct ticket {
    struct region region;
    object *paused; /* borrowed from the wrapper; null for a plain function */
    int levels;
    bool goes_on; /* after a StopIteration */
};

static void end_call(object *self)
{
    const struct ticket ticket = *(struct ticket *)fields_of(self);
    PyObject_Free(self);
    object *error = PyErr_Occurred(), *value = NULL, *traceback = NULL;
    const bool has_ended = error && !(ticket.goes_on && error == PyExc_StopIteration);
    if (error)
        PyErr_Fetch(&error, &value, &traceback);
    if (ticket.paused)
        blocks_suspend(ticket.region.marker, ticket.paused, has_ended);
    else
        blocks_leave(ticket.region.marker);
    depth_put_back(ticket.levels);
    Py_DecRef(ticket.region.ticket_type);
    if (error)
        PyErr_Restore(error, value, traceback);
}

static object *begin_call(object *region, object *levels, object *paused, bool goes_on)
{
    if (stack_is_nearly_full()) {
        PyErr_SetString(PyExc_RecursionError,
                        "maximum recursion depth exceeded: the thread's stack is nearly full");
        return NULL;
    }
    const struct region fields = ready(region);
    object *ticket = fields.ticket_type ? PyType_GenericAlloc(fields.ticket_type, 0) : NULL;
    if (unlikely(!ticket))
        return PyErr_NoMemory();
    *(struct ticket *)fields_of(ticket) =
        (struct ticket){fields, paused, depth_leave_out((int)PyLong_AsLong(levels)), goes_on};
    if (paused)
        blocks_resume(fields.marker, paused);
    else
        blocks_enter(fields.marker, NULL);
    return ticket;
}

static object *enter_call(object *region, object *levels)
{
    return begin_call(region, levels, NULL, false);
}

/* The arguments are the levels, a list and a bool. */
static object *resume(object *region, object *const *arguments, ssize_t count)
{
    if (count != 3 || PyList_Size(arguments[1]) < 0) {
        PyErr_BadArgument();
        return NULL;
    }
    return begin_call(region, arguments[0], arguments[1], PyObject_IsTrue(arguments[2]));
}

static object *start(object *region, object *unused)
{
    (void)unused;
    ready(region);
    return nothing();
}

static object *begin(object *regions, object *name)
{
    object *region = PyObject_GetItem(regions, name);
    object *result = region ? enter_region(region, NULL) : NULL;
    Py_DecRef(region);
    return result;
}

static object *end(object *regions, object *name)
{
    object *region = PyObject_GetItem(regions, name);
    object *result = region ? leave_region(region, NULL, 0) : NULL;
    Py_DecRef(region);
    return result;
}

/* `tables` is a pair: the regions by name, and a function for whatever is not among them. */
static object *find_region(object *tables, object *name)
{
    object *region = PyDict_GetItemWithError(PyTuple_GetItem(tables, 0), name);
    if (likely(region != NULL)) {
        Py_IncRef(region);
        return region;
    }
    PyErr_Clear();
    return PyObject_CallFunctionObjArgs(PyTuple_GetItem(tables, 1), name, NULL);
}

static struct method methods[] = {
    {"__enter__", enter_region, METH_NOARGS, NULL}, {"__exit__", leave_region, METH_FASTCALL, NULL},
    {"_enter_call", enter_call, METH_O, NULL},      {"_resume", resume, METH_FASTCALL, NULL},
    {"_start", start, METH_NOARGS, NULL},           {NULL, NULL, 0, NULL},
};

static struct method functions[] = {
    {"region", find_region, METH_O,
     "region(name, /)\n--\n\nA context manager and decorator that measures the named region."},
    {"begin", begin, METH_O, "begin(name, /)\n--\n\nEnters a region on this thread."},
    {"end", end, METH_O, "end(name, /)\n--\n\nLeaves a region that this thread has entered."},
};

EXPORT object *perfrt_python_type(object *python_none, size_t header_size, size_t depth_index,
                                  int depth_step);
EXPORT object *perfrt_python_functions(object *regions, object *otherwise);
EXPORT void perfrt_python_join(const char *run, int32_t first_pid);

void perfrt_python_join(const char *run, int32_t first_pid)
{
    const struct instance *runtime = working_instance();
    if (INSTANCE_HAS(runtime, propose_run))
        runtime->propose_run(run, first_pid);
}

static object *make_type(const char *name, size_t size, unsigned flags, struct type_slot slot)
{
    struct type_slot slots[] = {slot, {0, NULL}};
    struct type_spec spec = {name, (int)(object_size + size), 0, TYPE_HAS_VERSION_TAG | flags,
                             slots};
    return PyType_FromSpec(&spec);
}

/* Returns the type, and its `_import`: this import's number and type of tickets. */
object *perfrt_python_type(object *python_none, size_t header_size, size_t depth_index,
                           int depth_step)
{
    none = python_none;
    object_size = header_size;
    depth_start(depth_index, depth_step);
    object *marker = make_type("perfrt._native.Marker", sizeof(struct region), TYPE_IS_BASE,
                               (struct type_slot){SLOT_METHODS, methods});
    object *ticket = marker ? make_type("perfrt._native.Ticket", sizeof(struct ticket), 0,
                                        (struct type_slot){SLOT_DEALLOC, end_call})
                            : NULL;
    return Py_BuildValue("N(IN)", marker, blocks_start(none), ticket);
}

object *perfrt_python_functions(object *regions, object *otherwise)
{
    object *tables = Py_BuildValue("OO", regions, otherwise);
    if (!tables)
        return NULL;
    object *result = Py_BuildValue("NNN", PyCFunction_NewEx(&functions[0], tables, NULL),
                                   PyCFunction_NewEx(&functions[1], regions, NULL),
                                   PyCFunction_NewEx(&functions[2], regions, NULL));
    Py_DecRef(tables);
    return result;
}
