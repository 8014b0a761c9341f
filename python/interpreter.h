/* The part of Python's stable ABI that the package uses, so that it builds without Python's
 * headers. No object's layout is known here: that is what differs in a free-threaded Python. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

typedef struct object object;

struct method {
    const char *name;
    void *function;
    int flags;
    const char *doc;
};

struct type_slot {
    int slot;
    void *value;
};

struct type_spec {
    const char *name;
    int size, item_size;
    unsigned flags;
    struct type_slot *slots;
};

/* Python 3.9 has METH_FASTCALL and PyFrame_GetCode() too, though it did not yet promise them. */
enum { METH_NOARGS = 4, METH_O = 8, METH_FASTCALL = 0x80 };
enum { SLOT_DEALLOC = 52, SLOT_METHODS = 64 };
enum { TYPE_HAS_VERSION_TAG = 1 << 18, TYPE_IS_BASE = 1 << 10 };
enum { CODE_IS_GENERATOR = 0x20, CODE_IS_COROUTINE = 0x80, CODE_IS_ASYNC_GENERATOR = 0x200 };

extern object *PyExc_RecursionError, *PyExc_StopIteration;

void Py_IncRef(object *any);
void Py_DecRef(object *any);
int Py_GetRecursionLimit(void);
object *Py_BuildValue(const char *format, ...);
int PyArg_ParseTuple(object *tuple, const char *format, ...);
object *PyCFunction_NewEx(struct method *method, object *self, object *module);
object *PyDict_GetItemWithError(object *dict, object *key);
int PyErr_BadArgument(void);
void PyErr_Clear(void);
void PyErr_Fetch(object **type, object **value, object **traceback);
object *PyErr_NoMemory(void);
object *PyErr_Occurred(void);
void PyErr_Restore(object *type, object *value, object *traceback);
void PyErr_SetString(object *type, const char *message);
object *PyEval_GetFrame(void);
object *PyFrame_GetCode(object *frame);
int PyList_Append(object *list, object *item);
object *PyList_GetItem(object *list, ssize_t index);
int PyList_SetSlice(object *list, ssize_t low, ssize_t high, object *items);
ssize_t PyList_Size(object *list);
long PyLong_AsLong(object *number);
object *PyObject_CallFunctionObjArgs(object *function, ...);
void PyObject_Free(void *memory);
object *PyObject_GetAttr(object *any, object *name);
object *PyObject_GetAttrString(object *any, const char *name);
object *PyObject_GetItem(object *any, object *key);
int PyObject_IsTrue(object *any);
int *PyThreadState_Get(void);
object *PyTuple_GetItem(object *tuple, ssize_t index);
object *PyType_FromSpec(struct type_spec *spec);
object *PyType_GenericAlloc(object *type, ssize_t items);
char *PyBytes_AsString(object *bytes);
int PyUnicode_CompareWithASCIIString(object *text, const char *other);
object *PyUnicode_InternFromString(const char *text);
