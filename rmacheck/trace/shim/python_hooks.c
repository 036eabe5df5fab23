/* The extension module through which instrumented Python code passes what may be an array: see python/rewriting.py.

   It is C so that no frame of ours stands between the program and an operation, in a traceback or a warning. */
#include "python.h"

#include <dlfcn.h>

enum { MP_ASS_SUBSCRIPT = 3, MP_SUBSCRIPT = 5, NB_INPLACE_POWER = 20, SQ_ITEM = 44, TP_CALL = 50, TP_GETATTRO = 58 };
enum { TP_METHODS = 64, TP_SETATTRO = 69, TP_MEMBERS = 72, T_OBJECT_EX = 16, READONLY = 1, DEFAULT_FLAGS = 1 << 18 };

struct type_slot {
    int number;
    void *value;
};

static object *new_type(const char *name, int size, struct type_slot *slots) {
    struct {
        const char *name;
        int size, item_size;
        unsigned flags;
        struct type_slot *slots;
    } spec = {name, size, 0, DEFAULT_FLAGS, slots};
    return PyType_FromSpec(&spec);
}

/* Stand-ins: each takes the place of its subject on the interpreter's stack, for one operation. */

enum role { PLAIN, UPDATED /* by an augmented assignment */, RECEIVER /* of a method call */ };

struct stand_in {
    object head;
    object *subject, *prequel, *sequel;
    enum role role;
};

object *transparent, *checksums;
static object *stand_in_type, *yes, *no, *enumerate, *zip, *map, *filter, *windows, *window_sizes;

/* Takes over the reference to the subject. */
static object *stand_in(object *subject, enum role role) {
    struct stand_in *self = (struct stand_in *)PyType_GenericAlloc(stand_in_type, 0);
    if (!self) return PyErr_Clear(), subject;
    self->subject = subject, self->role = role;
    return &self->head;
}

static void destroy(struct stand_in *self) {
    Py_DecRef(self->subject), Py_DecRef(self->prequel), Py_DecRef(self->sequel);
    PyObject_Free(self);
    Py_DecRef(stand_in_type);
}

static object *unless_interrupted(bool is_fine, object *result) { return is_fine ? result : (Py_DecRef(result), NULL); }

static bool has_key(object *dictionary, word number) {
    object *key = PyLong_FromSsize_t(number);
    bool is_there = dictionary && key && PyDict_GetItem(dictionary, key);
    Py_DecRef(key);
    return is_there;
}

bool is_listed(object *by_id, object *value) { return has_key(by_id, (word)value); }

/* Whether the observer knows a function of Python or NumPy to load or store. */
bool is_known(object *value) {
    static object *modules, *known;
    static word module_count;
    if (!modules) modules = retained(PySys_GetObject("modules"));
    if (PyDict_Size(modules) != module_count) {
        object *fresh = PyObject_CallMethod(observer, "known", NULL);
        if (fresh) known = fresh, module_count = PyDict_Size(modules);
        PyErr_Clear();
    }
    return is_listed(known, value);
}

/* Whether a call of it may touch an array in a way that its own code does not record. */
static bool needs_following(object *function) {
    if (has_type(function, "method")) function = PyMethod_Function(function);
    if (has_type(function, "function")) return !is_listed(transparent, PyFunction_GetCode(function));
    return is_known(function) || !is_listed(transparent, function);
}

static object *fetched(struct stand_in *self, object *value) {
    if (!value || self->role == PLAIN) return value;
    if (self->role == UPDATED) return is_array(value) ? stand_in(value, PLAIN) : value;
    return needs_following(value) ? stand_in(value, PLAIN) : value;
}

static object *get_item(struct stand_in *self, object *index) {
    foresee(self->subject);
    object *result = PyObject_GetItem(self->subject, index);
    return result ? fetched(self, unless_interrupted(note_load(self->subject, index, result), result)) : NULL;
}

static object *get_next(struct stand_in *self, word position) {
    object *index = PyLong_FromSsize_t(position), *result = index ? get_item(self, index) : NULL;
    Py_DecRef(index);
    return result;
}

static int set_item(struct stand_in *self, object *index, object *value) {
    foresee(self->subject), foresee(value);
    return PyObject_SetItem(self->subject, index, value) == 0 && note_store(self->subject, index, value) ? 0 : -1;
}

static object *get_attribute(struct stand_in *self, object *name) {
    return fetched(self, PyObject_GetAttr(self->subject, name));
}

static int set_attribute(struct stand_in *self, object *name, object *value) {
    return PyObject_SetAttr(self->subject, name, value);
}

static object *iterated(object *hooks, object *value) {
    if (!is_watched_vector(value)) return retained(value);
    object *items = stand_in(retained(value), PLAIN), *iterator = PySeqIter_New(items);
    Py_DecRef(items);
    return iterator;
}

static object *call_on_iterators(object *function, object *arguments, object *keywords) {
    object *iterators = PyTuple_New(PyTuple_Size(arguments));
    if (!iterators) return NULL;
    for (word index = 0; index < PyTuple_Size(arguments); index++) {
        object *argument = PyTuple_GetItem(arguments, index);
        argument = function == zip || (index == 0) == (function == enumerate) ? iterated(NULL, argument) : retained(argument);
        if (!argument) return Py_DecRef(iterators), NULL;
        PyTuple_SetItem(iterators, index, argument);
    }
    object *result = PyObject_Call(function, iterators, keywords);
    Py_DecRef(iterators);
    return result;
}

static object *call_after_prequel(struct stand_in *self, object *arguments, object *keywords) {
    word count = PyTuple_Size(arguments);
    object *first = count ? PyObject_CallFunctionObjArgs(self->prequel, PyTuple_GetItem(arguments, 0), NULL) : NULL;
    if (count && !first) return NULL;
    object *changed = PyTuple_New(count);
    if (!changed) return Py_DecRef(first), NULL;
    for (word index = 0; index < count; index++)
        PyTuple_SetItem(changed, index, index ? retained(PyTuple_GetItem(arguments, index)) : first);
    object *result = PyObject_Call(self->subject, changed, keywords);
    Py_DecRef(changed);
    return result;
}

static object *call(struct stand_in *self, object *arguments, object *keywords) {
    if (self->prequel) return call_after_prequel(self, arguments, keywords);
    if (self->subject == enumerate || self->subject == zip || self->subject == map || self->subject == filter)
        return call_on_iterators(self->subject, arguments, keywords);
    foresee_call(self->subject, arguments);
    object *result = PyObject_Call(self->subject, arguments, keywords);
    if (!result) return NULL;
    if (!self->sequel) return unless_interrupted(note_call(self->subject, arguments, keywords, result), result);
    object *replacement = PyObject_CallFunctionObjArgs(self->sequel, result, NULL);
    Py_DecRef(result);
    return replacement;
}

#define UPDATE(name, slot) \
    static object *update_##name(struct stand_in *self, object *other) { \
        return operate(IN_PLACE_##name, self->subject, other); \
    }
BINARY_OPERATORS(UPDATE)
UPDATE(POWER, NB_INPLACE_POWER)

#define UPDATE_SLOT(name, slot) {slot, update_##name},
static struct type_slot stand_in_slots[] = {
    {TP_DEALLOC, destroy}, {TP_CALL, call}, {TP_GETATTRO, get_attribute}, {TP_SETATTRO, set_attribute},
    {MP_SUBSCRIPT, get_item}, {MP_ASS_SUBSCRIPT, set_item}, {SQ_ITEM, get_next},
    BINARY_OPERATORS(UPDATE_SLOT) UPDATE_SLOT(POWER, NB_INPLACE_POWER) {0},
};

/* The hooks: one object, which instrumented code holds as a constant. */

static struct hooks_object {
    object head;
    object *off;
} *hooks;

/* Needs no GIL, since it counts no references. */
void switch_python_hooks(bool is_on) {
    if (hooks) hooks->off = is_on ? no : yes;
}

static object *stand_in_if(bool is_needed, object *value, enum role role) {
    return is_needed ? stand_in(retained(value), role) : retained(value);
}

static object *indexed(object *self, object *value) {
    return note_foreign(value), stand_in_if(is_array(value) || is_flat(value), value, PLAIN);
}

static object *updated(object *self, object *value) { return note_foreign(value), stand_in_if(true, value, UPDATED); }
static object *callee(object *self, object *value) { return stand_in_if(needs_following(value), value, PLAIN); }
static object *is_text(object *self, object *value) { return retained(has_type(value, "str") ? yes : no); }

static bool meet(object *value) {
    bool is_new = has_type(value, "mpi4py.MPI.Win") && !is_listed(windows, value);
    return !is_new || record_ranges(PyObject_CallMethod(observer, "meet", "(O)", value));
}

static bool may_replace_window(object *value, int levels) {
    bool may = has_type(value, "numpy.ndarray") && has_key(window_sizes, size_of_array(value));
    for (word index = 0; !may && levels && has_type(value, "tuple") && index < PyTuple_Size(value) && index < 8; index++)
        may = may_replace_window(PyTuple_GetItem(value, index), levels - 1);
    return may;
}

/* The last target of an assignment. */
static int bound(object *self, object *name, object *value) {
    bool is_due = value && PyDict_Size(window_sizes) && may_replace_window(value, 1);
    return !is_due || record_ranges(PyObject_CallMethod(observer, "rebound", NULL)) ? 0 : -1;
}

/* For a method that is given no array. */
static object *receiver(object *self, object *value) {
    return meet(value) ? note_foreign(value), stand_in_if(is_array(value), value, RECEIVER) : NULL;
}

static object *taker(object *self, object *value) {
    if (!meet(value)) return NULL;
    bool is_plain = has_type(value, "mpi4py.MPI.Win") || has_type(value, "list") || has_type(value, "dict");
    return note_foreign(value), stand_in_if(!is_plain, value, RECEIVER);
}

static object *observed(const char *use, object *value) {
    bool is_fine = !is_watched_array(value) || record_ranges(PyObject_CallMethod(observer, use, "(O)", value));
    return is_fine ? retained(value) : NULL;
}

static object *tested(object *self, object *value) { return observed("tested", value); }
static object *shown(object *self, object *value) { return observed("shown", value); }
static object *exposed(object *self, object *value) { return observed("exposed", value); }

static object *operate_on(object *self, object *const *arguments, word count) {
    return operate(PyNumber_AsSsize_t(arguments[0], NULL), arguments[1], count > 2 ? arguments[2] : none);
}

static struct method hook_methods[] = {
    {"indexed", indexed, METH_O},   {"updated", updated, METH_O}, {"iterated", iterated, METH_O},
    {"receiver", receiver, METH_O}, {"callee", callee, METH_O},   {"is_text", is_text, METH_O},
    {"tested", tested, METH_O},     {"shown", shown, METH_O},     {"operate", operate_on, METH_FASTCALL},
    {"taker", taker, METH_O},       {"exposed", exposed, METH_O},
    {0},
};

/* The module's functions, for python/loading.py. */

/* None in a subinterpreter, which cannot share these objects. */
static object *make_hooks(object *module, object *given_observer) {
    static struct {
        const char *name;
        int type;
        word offset;
        int flags;
        const char *doc;
    } members[] = {{"off", T_OBJECT_EX, offsetof(struct hooks_object, off), READONLY}, {0}};
    static struct type_slot slots[] = {{TP_METHODS, hook_methods}, {TP_MEMBERS, members}, {TP_SETATTRO, bound}, {0}};
    if (hooks || !see_python()) return retained(none);
    observer = retained(given_observer);
    if (!(transparent = PyObject_GetAttrString(observer, "transparent"))) return NULL;
    if (!(checksums = PyObject_GetAttrString(observer, "checksums"))) return NULL;
    if (!(windows = PyObject_GetAttrString(observer, "windows"))) return NULL;
    if (!(window_sizes = PyObject_GetAttrString(observer, "window_sizes"))) return NULL;
    object *type = new_type("rmacheck.Hooks", sizeof *hooks, slots);
    stand_in_type = type ? new_type("rmacheck.StandIn", sizeof(struct stand_in), stand_in_slots) : NULL;
    if (!stand_in_type || !(hooks = (struct hooks_object *)PyType_GenericAlloc(type, 0))) return NULL;
    switch_python_hooks(false);
    return retained(&hooks->head);
}

static object *wrapped(object *function, object *prequel, object *sequel) {
    struct stand_in *self = (struct stand_in *)PyType_GenericAlloc(stand_in_type, 0);
    if (!self) return NULL;
    self->subject = retained(function), self->prequel = retained(prequel), self->sequel = retained(sequel);
    object *method = PyInstanceMethod_New(&self->head);
    Py_DecRef(&self->head);
    return method;
}

/* followed(function, sequel) is a function or method that gives sequel(function(...)). */
static object *followed(object *module, object *const *given, word count) { return wrapped(given[0], NULL, given[1]); }

/* preceded(function, prequel) gives function(prequel(first), ...). */
static object *preceded(object *module, object *const *given, word count) { return wrapped(given[0], given[1], NULL); }

static object *run_script(object *script, object *ignored) {
    object *code = PyObject_CallMethod(script, "enter", NULL), *type, *value, *traceback;
    if (!code) return NULL;
    object *globals = PyModule_GetDict(PyImport_AddModule("__main__"));
    object *result = PyEval_EvalCode(code, globals, globals);
    PyErr_Fetch(&type, &value, &traceback);
    Py_DecRef(PyObject_CallMethod(script, "leave", NULL));
    Py_DecRef(code);
    PyErr_Restore(type, value, traceback);
    return result;
}

static object *script_runner(object *module, object *script) {
    static struct method method = {"run_script", run_script, METH_VARARGS};
    return PyCFunction_NewEx(&method, script, NULL);
}

EXPORTED object *PyInit_rmacheck_hooks(void) {
    static struct method functions[] = {
        {"make_hooks", make_hooks, METH_O},       {"layout_of", layout_of, METH_O},
        {"followed", followed, METH_FASTCALL}, {"script_runner", script_runner, METH_O},
        {"preceded", preceded, METH_FASTCALL},
        {0},
    };
    static struct {
        object head;
        word base[3];
        const char *name, *doc;
        word state_size;
        struct method *functions;
        void *rest[4];
    } definition = {.head.references = 1, .name = "rmacheck_hooks", .functions = functions};
    if (!has_python_api()) return NULL;
    find_operators();
    none = Py_BuildValue(""), yes = PyBool_FromLong(1), no = PyBool_FromLong(0);
    enumerate = dlsym(RTLD_DEFAULT, "PyEnum_Type"), zip = dlsym(RTLD_DEFAULT, "PyZip_Type");
    map = dlsym(RTLD_DEFAULT, "PyMap_Type"), filter = dlsym(RTLD_DEFAULT, "PyFilter_Type");
    return PyModuleDef_Init(&definition);
}
