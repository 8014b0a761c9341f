/* The calls of the Python package that must be quick. perfrt/_native.py loads this library through
 * ctypes and not as an extension module, whose definition would fix the layout of objects. */
#include "base/compiler.h"
#include "markers/instance.h"
#include "python/blocks.h"
#include "python/depth.h"

static object *none, *encoded;
static size_t object_size;

/* A region's only field follows the header that every object has. It is 0 until the first use, so
 * that a decorator does not start the runtime as its module is imported. */
static int32_t handle_of(object *region)
{
    int32_t *field = (int32_t *)((char *)region + object_size);
    int32_t handle = __atomic_load_n(field, __ATOMIC_RELAXED);
    if (likely(handle > 0))
        return handle;
    object *name = PyObject_GetAttr(region, encoded);
    const char *text = name ? PyBytes_AsString(name) : NULL;
    if (!text)
        PyErr_Clear();
    handle = blocks_handle(text);
    Py_DecRef(name);
    __atomic_store_n(field, handle, __ATOMIC_RELAXED);
    return handle;
}

static object *nothing(void)
{
    Py_IncRef(none);
    return none;
}

static object *enter_region(object *region, object *unused)
{
    (void)unused;
    blocks_enter(handle_of(region), PyEval_GetFrame());
    return nothing();
}

static object *leave_region(object *region, object *const *exception, ssize_t count)
{
    (void)exception, (void)count;
    blocks_leave(handle_of(region));
    return nothing();
}

static object *enter_call(object *region, object *unused)
{
    (void)unused;
    depth_leave_out(1);
    blocks_enter(handle_of(region), NULL);
    return nothing();
}

static object *leave_call(object *region, object *const *exception, ssize_t count)
{
    depth_put_back(1);
    return leave_region(region, exception, count);
}

static object *leave_out(object *levels, object *unused)
{
    (void)unused;
    depth_leave_out((int)PyLong_AsLong(levels));
    return nothing();
}

static object *put_back(object *levels, object *const *exception, ssize_t count)
{
    (void)exception, (void)count;
    depth_put_back((int)PyLong_AsLong(levels));
    return nothing();
}

static object *start(object *region, object *unused)
{
    (void)unused;
    handle_of(region);
    return nothing();
}

static object *resume(object *region, object *paused)
{
    if (PyList_Size(paused) < 0)
        return NULL;
    blocks_resume(handle_of(region), paused);
    return nothing();
}

static object *suspend(object *region, object *paused)
{
    (void)region;
    blocks_suspend(paused, false);
    return nothing();
}

static object *finish(object *region, object *paused)
{
    (void)region;
    blocks_suspend(paused, true);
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
    {"__enter__", enter_region, METH_NOARGS, NULL},
    {"__exit__", leave_region, METH_FASTCALL, NULL},
    {"_enter_call", enter_call, METH_NOARGS, NULL},
    {"_exit_call", leave_call, METH_FASTCALL, NULL},
    {"_start", start, METH_NOARGS, NULL},
    {"_resume", resume, METH_O, NULL},
    {"_suspend", suspend, METH_O, NULL},
    {"_finish", finish, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

static struct method methods_of_levels[] = {
    {"__enter__", leave_out, METH_NOARGS, NULL},
    {"__exit__", put_back, METH_FASTCALL, NULL},
    {NULL, NULL, 0, NULL},
};

static struct method functions[] = {
    {"region", find_region, METH_O,
     "region(name, /)\n--\n\nA context manager and decorator that measures the named region."},
    {"begin", begin, METH_O, "begin(name, /)\n--\n\nEnters a region on this thread."},
    {"end", end, METH_O, "end(name, /)\n--\n\nLeaves a region that this thread has entered."},
};

EXPORT object *perfrt_python_type(object *python_none, size_t header_size);
EXPORT object *perfrt_python_levels(object *int_type, size_t index, int step);
EXPORT object *perfrt_python_functions(object *regions, object *otherwise);
EXPORT void perfrt_python_join(const char *run, int32_t first_pid);

void perfrt_python_join(const char *run, int32_t first_pid)
{
    const struct instance *runtime = working_instance();
    if (INSTANCE_HAS(runtime, propose_run))
        runtime->propose_run(run, first_pid);
}

object *perfrt_python_type(object *python_none, size_t header_size)
{
    none = python_none;
    object_size = header_size;
    encoded = PyUnicode_InternFromString("_encoded");
    blocks_start(none);
    struct type_slot slots[] = {{SLOT_METHODS, methods}, {0, NULL}};
    struct type_spec spec = {"perfrt._native.Marker", (int)(header_size + sizeof(void *)), 0,
                             TYPE_HAS_VERSION_TAG | TYPE_IS_BASE, slots};
    return PyType_FromSpec(&spec);
}

object *perfrt_python_levels(object *int_type, size_t index, int step)
{
    depth_start(index, step);
    struct type_slot slots[] = {
        {SLOT_BASE, int_type}, {SLOT_METHODS, methods_of_levels}, {0, NULL}};
    struct type_spec spec = {"perfrt._native.Uncounted", 0, 0, TYPE_HAS_VERSION_TAG, slots};
    return PyType_FromSpec(&spec);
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
