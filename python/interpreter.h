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
enum { SLOT_BASE = 48, SLOT_METHODS = 64 };
enum { TYPE_HAS_VERSION_TAG = 1 << 18, TYPE_IS_BASE = 1 << 10 };
enum { CODE_IS_GENERATOR = 0x20, CODE_IS_COROUTINE = 0x80, CODE_IS_ASYNC_GENERATOR = 0x200 };

void Py_IncRef(object *any);
void Py_DecRef(object *any);
int Py_GetRecursionLimit(void);
object *Py_BuildValue(const char *format, ...);
int PyArg_ParseTuple(object *tuple, const char *format, ...);
object *PyCFunction_NewEx(struct method *method, object *self, object *module);
object *PyDict_GetItemWithError(object *dict, object *key);
void PyErr_Clear(void);
object *PyEval_GetFrame(void);
object *PyFrame_GetCode(object *frame);
int PyList_Append(object *list, object *item);
object *PyList_GetItem(object *list, ssize_t index);
ssize_t PyList_Size(object *list);
long PyLong_AsLong(object *number);
object *PyObject_CallFunctionObjArgs(object *function, ...);
object *PyObject_GetAttr(object *any, object *name);
object *PyObject_GetItem(object *any, object *key);
int *PyThreadState_Get(void);
object *PyTuple_GetItem(object *tuple, ssize_t index);
object *PyType_FromSpec(struct type_spec *spec);
char *PyBytes_AsString(object *bytes);
int PyUnicode_CompareWithASCIIString(object *text, const char *other);
object *PyUnicode_InternFromString(const char *text);
