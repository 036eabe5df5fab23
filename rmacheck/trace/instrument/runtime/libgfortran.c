/* Fortran's input and output statements, whose loads and stores happen in gfortran's library. */
#include "runtime.h"

#define SCALAR(type, size) \
    AROUND(word, _gfortran_transfer_##type, note_access(CALLER, (void *)b, size, MODE_STORE), ) \
    AROUND(word, _gfortran_transfer_##type##_write, note_access(CALLER, (void *)b, size, 0), )

SCALAR(integer, (int)c) SCALAR(logical, (int)c) SCALAR(real, (int)c) SCALAR(complex, 2 * (int)c) SCALAR(character, c)

/* As gfortran has laid it out since version 8. */
struct descriptor {
    char *base;
    word offset, item_size;
    int version;
    int8_t rank, type;
    int16_t attribute;
    word span;
    struct {
        word stride, lower, upper;
    } dimensions[];
};

static void note_array(void *caller, const struct descriptor *array, int rank, char *start, int mode) {
    if (!rank) return note_access(caller, start, array->item_size, mode);
    word count = array->dimensions[rank - 1].upper - array->dimensions[rank - 1].lower + 1;
    word stride = array->dimensions[rank - 1].stride * array->item_size;
    if (rank == 1 && stride == array->item_size) return note_access(caller, start, count * stride, mode);
    for (word index = 0; index < count; index++) note_array(caller, array, rank - 1, start + index * stride, mode);
}

#define ARRAY(name, mode) \
    WRAP(void, name, void *statement, const struct descriptor *array, int kind, size_t length) { \
        if (rmacheck_hooks && array->base) note_array(CALLER, array, array->rank, array->base, mode); \
        REAL(name)(statement, array, kind, length); \
    }
ARRAY(_gfortran_transfer_array, MODE_STORE) ARRAY(_gfortran_transfer_array_write, 0)
