/* Decides quickly whether a Python operation has touched watched memory. It records single items itself, and asks the
   observer about all else. */
#include "python.h"

#include <string.h>

enum { BUFFER_STRIDES = 0x18, MOST_LISTED_ARRAYS = 32 };

struct type {
    object head;
    word length;
    const char *name;
    word others[28];
    object *base;
};

struct dtype {
    object head;
    object *scalar_type;
    char kind;
};

object *none, *observer;
static object *last_other; /* NumPy's scalars have buffers too */

static const char *type_name(object *value) { return ((struct type *)value->type)->name; }

/* No class of the user's passes for one of these, whose indexing and arithmetic might mean anything. */
bool has_type(object *value, const char *name) { return strcmp(type_name(value), name) == 0; }

bool is_array(object *value) {
    static const char *const names[] = {
        "numpy.ndarray", "memoryview", "bytearray", "array.array", "mpi4py.MPI.buffer", "mpi4py.MPI.memory",
        "numpy.void", "recarray",
    };
    if (value->type == last_other || !PyObject_CheckBuffer(value)) return false;
    for (size_t index = 0; index < LENGTH(names); index++)
        if (has_type(value, names[index])) return true;
    if (strncmp(type_name(value), "numpy.", 6) == 0) last_other = value->type;
    return false;
}

bool is_flat(object *value) { return has_type(value, "numpy.flatiter"); }

static bool open_view(object *value, struct view *view) {
    if (!is_array(value)) return false;
    if (PyObject_GetBuffer(value, view, BUFFER_STRIDES) == 0) return true;
    PyErr_Clear();
    return false;
}

word size_of_array(object *value) {
    struct view view;
    if (!open_view(value, &view)) return NONE;
    word size = view.size;
    PyBuffer_Release(&view);
    return size;
}

struct span {
    word start, size;
};

static struct span span_of(const struct view *view) {
    struct span span = {(word)view->data, view->item_size};
    for (int axis = 0; axis < view->dimensions; axis++) {
        word reach = (view->shape[axis] - 1) * view->strides[axis];
        span.start += reach < 0 ? reach : 0;
        span.size += reach < 0 ? -reach : reach;
    }
    return view->size ? span : (struct span){0};
}

static bool is_watched_view(const struct view *view) {
    struct span span = span_of(view);
    return is_watched_at_length(span.start, span.size);
}

/* The number of its axes, or NONE if it is no watched array. */
static int watched_dimensions(object *value) {
    struct view view;
    if (!open_view(value, &view)) return NONE;
    int dimensions = is_watched_view(&view) ? view.dimensions : NONE;
    PyBuffer_Release(&view);
    return dimensions;
}

bool is_watched_array(object *value) { return watched_dimensions(value) != NONE; }
bool is_watched_vector(object *value) { return watched_dimensions(value) == 1; }

static object *owner_of(object *function) {
    bool is_bound = has_type(function, "builtin_function_or_method") || has_type(function, "builtin_method");
    return is_bound ? PyCFunction_GetSelf(function) : NULL;
}

/* Accesses are recorded once they are done, but one to the memory of a freed window is likely to end the process. */
void foresee(object *value) {
    struct view view;
    if (!has_graves() || !value || !open_view(value, &view)) return;
    struct span span = span_of(&view);
    PyBuffer_Release(&view);
    if (span.size && mode_of_place(span.start)) python_access(span.start, span.size, 1, 0, 0);
}

void foresee_call(object *function, object *arguments) {
    if (!has_graves()) return;
    foresee(owner_of(function));
    for (word index = 0; index < PyTuple_Size(arguments); index++) foresee(PyTuple_GetItem(arguments, index));
}

/* Nothing is known of what other objects do with their buffers, such as subclasses of ndarray and the arrays of ctypes. */
void note_foreign(object *value) {
    struct view view;
    if (!PyObject_CheckBuffer(value) || is_array(value) || value->type == last_other || has_type(value, "bytes")) return;
    for (object *type = value->type; type; type = ((struct type *)type)->base) /* a window is a buffer too */
        if (strcmp(((struct type *)type)->name, "mpi4py.MPI.Win") == 0) return;
    if (PyObject_GetBuffer(value, &view, BUFFER_STRIDES) != 0) return PyErr_Clear();
    struct span span = view.strides ? span_of(&view) : (struct span){(word)view.data, view.size};
    PyBuffer_Release(&view);
    python_access(span.start, span.size, 1, 0, MODE_STORE | MODE_UNSEEN);
}

static object *tuple_of(const word *numbers, int length) {
    object *tuple = PyTuple_New(length);
    for (int index = 0; tuple && index < length; index++) PyTuple_SetItem(tuple, index, PyLong_FromSsize_t(numbers[index]));
    return tuple;
}

/* (address, item size, shape, strides), or None if it is no watched array. */
object *layout_of(object *module, object *value) {
    struct view view;
    if (!is_watched_array(value) || !open_view(value, &view)) return retained(none);
    object *shape = tuple_of(view.shape, view.dimensions), *strides = tuple_of(view.strides, view.dimensions);
    object *layout = Py_BuildValue("nnNN", view.data, view.item_size, shape, strides);
    PyBuffer_Release(&view);
    return layout;
}

/* Takes the observer's answer. Its own troubles are not the program's, unlike what a signal handler has raised. */
bool record_ranges(object *ranges) {
    if (!ranges) {
        object *type, *value, *traceback;
        PyErr_Fetch(&type, &value, &traceback);
        object *troubles = PyObject_GetAttrString(observer, "troubles");
        PyErr_Restore(type, value, traceback);
        if (troubles && PyErr_ExceptionMatches(troubles)) PyErr_Clear();
        Py_DecRef(troubles);
        return !PyErr_Occurred();
    }
    for (word index = 0; index < PyTuple_Size(ranges); index++) {
        word words[5];
        for (size_t part = 0; part < LENGTH(words); part++)
            words[part] = PyNumber_AsSsize_t(PyTuple_GetItem(PyTuple_GetItem(ranges, index), part), NULL);
        python_access(words[0], words[1], words[2], words[3], words[4]);
    }
    Py_DecRef(ranges);
    return true;
}

static bool is_integer(object *value) {
    const char *name = type_name(value);
    return strcmp(name, "int") == 0 || strncmp(name, "numpy.int", 9) == 0 || strncmp(name, "numpy.uint", 10) == 0;
}

/* The address of the one item that an index names, or 0. */
static word item_address(const struct view *view, object *index) {
    bool is_tuple = has_type(index, "tuple");
    if ((is_tuple ? PyTuple_Size(index) : 1) != view->dimensions) return 0;
    word address = (word)view->data;
    for (int axis = 0; axis < view->dimensions; axis++) {
        object *part = is_tuple ? PyTuple_GetItem(index, axis) : index;
        if (!is_integer(part)) return 0;
        word position = PyNumber_AsSsize_t(part, NULL);
        address += (position < 0 ? position + view->shape[axis] : position) * view->strides[axis];
    }
    return address;
}

/* A record may have holes, and NumPy gives a view of it and no copy. */
static bool has_records(object *array) {
    return (has_type(array, "numpy.ndarray") || has_type(array, "recarray")) &&
           ((struct dtype *)((struct ndarray *)array)->dtype)->kind == 'V';
}

static bool is_view_of(object *result, struct span whole) {
    struct view view;
    if (!open_view(result, &view)) return false;
    bool is_inside = (uint64_t)((word)view.data - whole.start) < (uint64_t)whole.size;
    PyBuffer_Release(&view);
    return is_inside;
}

/* Records an access to a single item. Returns whether it was none, and may have touched watched memory. */
static bool needs_observer(object *array, object *index, object *result) {
    struct view view;
    if (is_flat(array)) {
        object *base = PyObject_GetAttrString(array, "base");
        bool is_watched = is_watched_array(base);
        return Py_DecRef(base), is_watched;
    }
    if (!open_view(array, &view)) return false;
    word address = has_records(array) ? 0 : item_address(&view, index);
    if (address) python_access(address, view.item_size, 1, 0, result ? 0 : MODE_STORE);
    bool is_needed = !address && !(result && is_view_of(result, span_of(&view))) && is_watched_view(&view);
    PyBuffer_Release(&view);
    return is_needed;
}

bool note_load(object *array, object *index, object *result) {
    if (!needs_observer(array, index, result)) return true;
    return record_ranges(PyObject_CallMethod(observer, "loaded", "OOO", array, index, result));
}

bool note_store(object *array, object *index, object *value) {
    if (!(is_array(array) || is_flat(array)) || !(needs_observer(array, index, NULL) || is_watched_array(value))) return true;
    return record_ranges(PyObject_CallMethod(observer, "stored", "OOO", array, index, value));
}

static bool holds_watched_array(object *value, int levels) {
    bool holds = false;
    if (levels && has_type(value, "dict")) {
        object *key, *item;
        for (word at = 0; !holds && at < MOST_LISTED_ARRAYS && PyDict_Next(value, &at, &key, &item);)
            holds = holds_watched_array(item, levels - 1);
        return holds;
    }
    if (!levels || !(has_type(value, "tuple") || has_type(value, "list"))) return is_watched_array(value);
    for (word index = 0; !holds && index < PySequence_Size(value) && index < MOST_LISTED_ARRAYS; index++) {
        object *item = PySequence_GetItem(value, index);
        holds = holds_watched_array(item, levels - 1);
        Py_DecRef(item);
    }
    return holds;
}

bool note_call(object *function, object *arguments, object *keywords, object *result) {
    object *owner = owner_of(function);
    if (is_known(function))
        for (word index = 0; index < PyTuple_Size(arguments); index++) note_foreign(PyTuple_GetItem(arguments, index));
    bool is_watched = (owner && is_watched_array(owner)) || holds_watched_array(arguments, 3) ||
                      (keywords && holds_watched_array(keywords, 3));
    if (!is_watched) return true;
    return record_ranges(PyObject_CallMethod(observer, "called", "OOOO", function, arguments, keywords ?: none, result));
}
