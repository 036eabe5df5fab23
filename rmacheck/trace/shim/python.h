/* What the shim knows of CPython and NumPy.

   Functions are found by name at run time, so one shim serves every CPython from 3.9 on, without its headers. */
#ifndef RMACHECK_PYTHON_H
#define RMACHECK_PYTHON_H

#include "shim.h"

typedef struct object {
    word references;
    struct object *type;
} object;

struct view { /* Py_buffer */
    void *data;
    object *owner;
    word size, item_size;
    int is_read_only, dimensions;
    const char *format;
    word *shape, *strides, rest[2];
};

struct ndarray {
    object head;
    void *data;
    int dimensions;
    word *shape, *strides;
    object *base, *dtype;
    int flags;
};

#define API(X) \
    X(void *, PyGILState_GetThisThreadState, void) \
    X(int, PyGILState_Ensure, void) \
    X(void, PyGILState_Release, int) \
    X(int, Py_IsInitialized, void) \
    X(void, PyErr_Fetch, object **, object **, object **) \
    X(void, PyErr_Restore, object *, object *, object *) \
    X(void, PyErr_GetExcInfo, object **, object **, object **) \
    X(object *, PyObject_Str, object *) \
    X(void, PyErr_Clear, void) \
    X(void, Py_IncRef, object *) \
    X(void, Py_DecRef, object *) \
    X(object *, PyEval_GetFrame, void) \
    X(object *, PyFrame_GetBack, object *) \
    X(object *, PyFrame_GetCode, object *) \
    X(int, PyFrame_GetLineNumber, object *) \
    X(object *, PyObject_GetAttrString, object *, const char *) \
    X(object *, PyObject_CallMethod, object *, const char *, const char *, ...) \
    X(int, PyObject_GetBuffer, object *, struct view *, int) \
    X(void, PyBuffer_Release, struct view *) \
    X(object *, PyUnicode_EncodeFSDefault, object *) \
    X(char *, PyBytes_AsString, object *) \
    X(int, PyObject_IsTrue, object *) \
    X(object *, PyBool_FromLong, long) \
    X(object *, PySys_GetObject, const char *) \
    X(object *, PyDict_GetItemString, object *, const char *) \
    X(object *, PyImport_ImportModule, const char *) \
    X(object *, PyCFunction_NewEx, void *, object *, object *) \
    X(object *, PyErr_Occurred, void) \
    X(int, PyErr_ExceptionMatches, object *) \
    X(object *, PyEval_EvalCode, object *, object *, object *) \
    X(object *, PyImport_AddModule, const char *) \
    X(object *, PyModule_GetDict, object *) \
    X(object *, PyModuleDef_Init, void *) \
    X(object *, PyType_FromSpec, void *) \
    X(object *, PyType_GenericAlloc, object *, word) \
    X(object *, PyInstanceMethod_New, object *) \
    X(void, PyObject_Free, void *) \
    X(int, PyObject_CheckBuffer, object *) \
    X(object *, PyObject_Call, object *, object *, object *) \
    X(object *, PyObject_CallFunctionObjArgs, object *, ...) \
    X(object *, PyObject_GetAttr, object *, object *) \
    X(int, PyObject_SetAttr, object *, object *, object *) \
    X(object *, PyObject_GetItem, object *, object *) \
    X(int, PyObject_SetItem, object *, object *, object *) \
    X(object *, PyObject_RichCompare, object *, object *, int) \
    X(object *, PySeqIter_New, object *) \
    X(word, PySequence_Size, object *) \
    X(object *, PySequence_GetItem, object *, word) \
    X(object *, PyTuple_New, word) \
    X(word, PyTuple_Size, object *) \
    X(object *, PyTuple_GetItem, object *, word) \
    X(int, PyTuple_SetItem, object *, word, object *) \
    X(word, PyDict_Size, object *) \
    X(object *, PyDict_GetItem, object *, object *) \
    X(int, PyDict_Next, object *, word *, object **, object **) \
    X(object *, PyLong_FromSsize_t, word) \
    X(word, PyNumber_AsSsize_t, object *, object *) \
    X(object *, PyCFunction_GetSelf, object *) \
    X(object *, PyFunction_GetCode, object *) \
    X(object *, PyMethod_Function, object *) \
    X(object *, Py_BuildValue, const char *, ...) \
    X(void *, PyType_GetSlot, object *, int)

struct method { /* PyMethodDef */
    const char *name;
    void *function;
    int flags;
    const char *doc;
};

enum { METH_VARARGS = 1, METH_NOARGS = 4, METH_O = 8, METH_FASTCALL = 0x80, TP_DEALLOC = 52 };

#define DECLARE(result, name, ...) extern result (*name)(__VA_ARGS__);
API(DECLARE)

static inline object *retained(object *value) { return Py_IncRef(value), value; }

/* python.c */

bool has_python_api(void);

/* python_hooks.c */

extern object *transparent; /* by `id`: instrumented code, and the built-in functions that touch no array unseen */
extern object *checksums;   /* by path: of each instrumented source, as it was read */

bool is_known(object *value);
bool is_listed(object *by_id, object *value);

/* python_arrays.c */

extern object *none, *observer; /* the latter says which bytes an operation has touched: see python/observer.py */

bool has_type(object *value, const char *name);
bool is_array(object *value);
bool is_flat(object *value);
word size_of_array(object *value); /* in bytes, or NONE */
void foresee(object *value);
void foresee_call(object *function, object *arguments);
bool is_watched_array(object *value);
bool is_watched_vector(object *value);
void note_foreign(object *value);
object *layout_of(object *module, object *value);

/* Each follows an operation that has succeeded, and returns false with an exception such as KeyboardInterrupt set. */
bool note_load(object *array, object *index, object *result);
bool note_store(object *array, object *index, object *value);
bool note_call(object *function, object *arguments, object *keywords, object *result);
bool record_ranges(object *ranges);

/* python_operators.c */

/* Each by the name of its `PyNumber_` function, with the number of its in-place slot. */
#define BINARY_OPERATORS(X) \
    X(Add, 14) X(Subtract, 23) X(Multiply, 18) X(MatrixMultiply, 76) X(TrueDivide, 24) X(FloorDivide, 16) \
    X(Remainder, 21) X(Lshift, 17) X(Rshift, 22) X(And, 15) X(Or, 19) X(Xor, 25)

/* In the order of python/operators.py. The comparisons come first. */
#define CODE(name, slot) OPERATOR_##name,
#define IN_PLACE_CODE(name, slot) IN_PLACE_##name,
enum { NEGATIVE = 6, POSITIVE, INVERT, POWER, BINARY_OPERATORS(CODE) IN_PLACE_POWER, BINARY_OPERATORS(IN_PLACE_CODE) };

void find_operators(void);
object *operate(int code, object *left, object *right);

#endif
