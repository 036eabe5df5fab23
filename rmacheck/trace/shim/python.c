/* Asks the interpreter above mpi4py where it is, and has it tell when buffers die or an exception goes uncaught. */
#include "python.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

enum { MAX_FRAMES = 16, MAX_TEXT = 120 };
enum { DEALLOC_WORD = 6, NUMPY_OWNS_DATA = 4, PYMALLOC_LIMIT = 512 };

#define DEFINE(result, name, ...) result (*name)(__VA_ARGS__);
API(DEFINE)
static int (*position_in)(object *frame), (*PyGC_Disable)(void), (*PyGC_Enable)(void);
static bool has_api;

static void find_api(void) {
#define FIND(result, name, ...) &&(name = dlsym(RTLD_DEFAULT, #name))
    has_api = true API(FIND);
    PyGC_Disable = dlsym(RTLD_DEFAULT, "PyGC_Disable"), PyGC_Enable = dlsym(RTLD_DEFAULT, "PyGC_Enable");
    /* The offset of the instruction is at hand since 3.11, whereas the line must be searched for. */
    if (!(position_in = dlsym(RTLD_DEFAULT, "PyFrame_GetLasti"))) position_in = PyFrame_GetLineNumber;
}

bool has_python_api(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_api);
    return has_api;
}

/* NumPy and Python keep small blocks for reuse, so `free` never sees them: the types' destructors are wrapped. */
typedef void destructor(object *);
enum { NDARRAY, BYTES, BYTEARRAY, ARRAY, SYSTEM_EXIT };
static destructor destroy_ndarray, destroy_bytes, destroy_bytearray, destroy_array, destroy_system_exit;
static struct owner {
    const char *module, *name;
    destructor *wrapper, *original;
    object *type;
} owners[] = {
    [NDARRAY] = {"numpy", "ndarray", destroy_ndarray},
    [BYTES] = {"builtins", "bytes", destroy_bytes},
    [BYTEARRAY] = {"builtins", "bytearray", destroy_bytearray},
    [ARRAY] = {"array", "array", destroy_array},
    [SYSTEM_EXIT] = {"builtins", "SystemExit", destroy_system_exit},
};

static void note_death(void *data, word size, bool is_whole) {
    if (!recording || !unwatch((word)data, size) || depth) return;
    depth++;
    record_release(python_site(), (word)data, size, CAUSE_COLLECTED, is_whole);
    depth--;
}

static void destroy_ndarray(object *dying) {
    struct ndarray *array = (struct ndarray *)dying;
    if (array->flags & NUMPY_OWNS_DATA && array->data) {
        word size = 0;
        for (int axis = 0; axis < array->dimensions; axis++) {
            word span = array->shape[axis] * array->strides[axis];
            if (span > size) size = span;
        }
        note_death(array->data, size ? size : 1, size > 0);
    }
    owners[NDARRAY].original(dying);
}

static void destroy_buffer(struct owner *owner, object *dying) {
    struct view view;
    if (dying->type == owner->type) {
        dying->references++; /* or releasing the view would destroy it again */
        if (PyObject_GetBuffer(dying, &view, 0) == 0) {
            /* An object of another type may have had this small block before, and died unseen. */
            note_death(view.data, view.size, view.size > PYMALLOC_LIMIT);
            PyBuffer_Release(&view);
        }
        dying->references--;
    }
    owner->original(dying);
}

static void destroy_bytes(object *dying) { destroy_buffer(&owners[BYTES], dying); }
static void destroy_bytearray(object *dying) { destroy_buffer(&owners[BYTEARRAY], dying); }
static void destroy_array(object *dying) { destroy_buffer(&owners[ARRAY], dying); }

static void put_text_of(object *text) {
    object *bytes = text ? PyUnicode_EncodeFSDefault(text) : NULL;
    char shortened[MAX_TEXT];
    snprintf(shortened, sizeof shortened, "%s", bytes ? PyBytes_AsString(bytes) : "");
    put_text(shortened);
    Py_DecRef(bytes), Py_DecRef(text);
    PyErr_Clear();
}

/* mpi4py finalizes at exit even after a failure, which must not pass for the program's proper end. */
static void note_failure(enum failure failure, object *exception) {
    depth++;
    object *name = PyObject_GetAttrString(exception->type, "__name__"), *message = name ? PyObject_Str(exception) : NULL;
    put(failure), put_text_of(name), put_text_of(message);
    commit(KIND_EXCEPTION, 0, 0, NULL);
    save_records(NULL, false);
    depth--;
}

/* A `finally` or `__exit__` that waits for the other ranks keeps the exception from ever being shown. */
void note_pending_exception(void) {
    if (!has_python_api() || !PyGILState_GetThisThreadState() || !Py_IsInitialized()) return;
    int gil = PyGILState_Ensure();
    object *type, *value, *traceback;
    PyErr_GetExcInfo(&type, &value, &traceback);
    if (value && traceback && value != traceback /* as None is */ && !PyErr_Occurred()) note_failure(FAILURE_PENDING, value);
    Py_DecRef(type), Py_DecRef(value), Py_DecRef(traceback);
    PyGILState_Release(gil);
}

/* With no frame left, it is the interpreter that has caught the exception, in order to exit. */
static void destroy_system_exit(object *dying) {
    if (dying->type == owners[SYSTEM_EXIT].type && Py_IsInitialized()) {
        object *type, *value, *traceback;
        dying->references++;
        PyErr_Fetch(&type, &value, &traceback);
        object *status = PyEval_GetFrame() ? NULL : PyObject_GetAttrString(dying, "code");
        if (status && PyObject_IsTrue(status) > 0) note_failure(FAILURE_EXIT, dying);
        Py_DecRef(status);
        PyErr_Restore(type, value, traceback);
        dying->references--;
    }
    owners[SYSTEM_EXIT].original(dying);
}

static void wrap_destructors(void) {
    object *modules = PySys_GetObject("modules");
    for (struct owner *owner = owners; modules && owner < owners + LENGTH(owners); owner++) {
        object *module = owner->type ? NULL : PyDict_GetItemString(modules, owner->module);
        if (module && (owner->type = PyObject_GetAttrString(module, owner->name))) {
            destructor **slot = (destructor **)owner->type + DEALLOC_WORD;
            /* They differ in builds with another object layout, such as the free-threaded one. */
            if (*slot && *slot == PyType_GetSlot(owner->type, TP_DEALLOC)) {
                owner->original = *slot;
                *slot = owner->wrapper;
            }
        }
        PyErr_Clear();
    }
}

static object *note_exception(object *self, object *unused) {
    object *uncaught = PySys_GetObject("last_value");
    if (uncaught) note_failure(FAILURE_UNCAUGHT, uncaught);
    return PyBool_FromLong(0);
}

static void register_at_exit(void) {
    static struct method method = {"rmacheck", note_exception, METH_NOARGS};
    static bool is_registered;
    if (is_registered) return;
    is_registered = true;
    object *atexit = PyImport_ImportModule("atexit");
    if (atexit) Py_DecRef(PyObject_CallMethod(atexit, "register", "N", PyCFunction_NewEx(&method, NULL, NULL)));
    Py_DecRef(atexit);
    PyErr_Clear();
}

static void record_python(struct site *site, object **frames) {
    word fingerprints[MAX_FRAMES];
    site->is_python = true;
    begin_site(LANGUAGE_PYTHON);
    put(site->length);
    for (int index = 0; index < site->length; index++) {
        object *code = (object *)site->frames[index].code;
        Py_IncRef(code); /* for good: its address is the key */
        object *name = PyObject_GetAttrString(code, "co_filename");
        object *path = name ? PyUnicode_EncodeFSDefault(name) : NULL;
        put_path(path ? PyBytes_AsString(path) : "");
        put(PyFrame_GetLineNumber(frames[index]));
        object *checksum = checksums && name ? PyDict_GetItem(checksums, name) : NULL;
        fingerprints[index] = checksum ? PyNumber_AsSsize_t(checksum, NULL) : path ? stamp_of(PyBytes_AsString(path)) : 0;
        Py_DecRef(path), Py_DecRef(name);
        PyErr_Clear();
    }
    for (int index = 0; index < site->length; index++) {
        put(fingerprints[index]);
        put(is_listed(transparent, (object *)site->frames[index].code) ? SIGHT_INSTRUMENTED : SIGHT_PLAIN);
    }
    commit_site(site);
}

static object *label;

/* From now on every site ends in this frame, by which a test runner tells its tests apart. */
EXPORTED void rmacheck_label_sites(object *frame) {
    if (!has_python_api()) return;
    Py_IncRef(frame), Py_DecRef(label);
    label = frame;
}

static struct site *current_site(void) {
    object *frames[MAX_FRAMES], *frame = PyEval_GetFrame();
    struct frame path[MAX_FRAMES];
    int length = 0;
    uint64_t key = 0;
    for (Py_IncRef(frame); frame && length < MAX_FRAMES - !!label; frame = PyFrame_GetBack(frame))
        frames[length++] = frame;
    Py_DecRef(frame);
    if (label && length) Py_IncRef(frames[length++] = label);
    for (int index = 0; index < length; index++) {
        object *code = PyFrame_GetCode(frames[index]);
        path[index] = (struct frame){(word)code, position_in(frames[index])};
        key = key * 1000003 + path[index].code + path[index].offset;
        Py_DecRef(code);
    }
    bool is_new;
    struct site *site = site_with(key, path, length, &is_new);
    if (is_new) record_python(site, frames);
    if (is_new && Py_IsInitialized()) {
        register_at_exit();
        wrap_destructors(); /* a module may have been imported since the last new site */
    }
    while (length) Py_DecRef(frames[--length]);
    return site;
}

struct site *python_site(void) {
    if (!has_python_api() || !PyGILState_GetThisThreadState()) { /* the interpreter is gone when mpi4py finalizes */
        bool is_new;
        struct site *site = site_with(0, &(struct frame){0}, 0, &is_new);
        if (is_new) record_python(site, NULL);
        return site;
    }
    int gil = PyGILState_Ensure();
    /* Since 3.11, asking for a frame may start a collection, whose finalizers' MPI calls would go unrecorded. */
    bool collects = PyGC_Disable && PyGC_Disable();
    object *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    struct site *site = current_site();
    PyErr_Restore(type, value, traceback);
    if (collects) PyGC_Enable();
    PyGILState_Release(gil);
    return site;
}
