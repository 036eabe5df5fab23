/* Performs Python's operators for instrumented code, and notes those that have read or written a watched array. */
#include "python.h"

#include <dlfcn.h>

#define FUNCTION(name, slot) [OPERATOR_##name] = "PyNumber_" #name, [IN_PLACE_##name] = "PyNumber_InPlace" #name,
static const char *const names[] = {
    [NEGATIVE] = "PyNumber_Negative",
    [POSITIVE] = "PyNumber_Positive",
    [INVERT] = "PyNumber_Invert",
    [POWER] = "PyNumber_Power",
    [IN_PLACE_POWER] = "PyNumber_InPlacePower",
    BINARY_OPERATORS(FUNCTION)
};

/* The powers take a third argument, and the others ignore what they do not take. */
static object *(*functions[LENGTH(names)])(object *, object *, object *);

void find_operators(void) {
    for (size_t code = NEGATIVE; code < LENGTH(names); code++) functions[code] = dlsym(RTLD_DEFAULT, names[code]);
}

static object *perform(int code, object *left, object *right) {
    return code < NEGATIVE ? PyObject_RichCompare(left, right, code) : functions[code](left, right, none);
}

object *operate(int code, object *left, object *right) {
    note_foreign(left), note_foreign(right);
    /* As a tail call, this leaves no frame here, and so NumPy still dares to reuse its temporaries. */
    if (!is_watched_array(left) && !is_watched_array(right)) return perform(code, left, right);
    foresee(left), foresee(right);
    object *result = perform(code, left, right);
    if (!result || record_ranges(PyObject_CallMethod(observer, "operated", "iOOO", code, left, right, result)))
        return result;
    Py_DecRef(result);
    return NULL;
}
