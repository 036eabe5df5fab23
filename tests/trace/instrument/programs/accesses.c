/* Each way to touch a buffer that is in flight, beside a look-alike that touches other bytes or only reads. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "job.h"

#define CASE __attribute__((noinline)) void

int sink, copy[16], length = 16;
struct record {
    int values[16];
} whole, other;

CASE scalars(int *data) {
    int local;
    START_GET(&local, 1);
    sink += local; // expect: origin-race
    FINISH();
    sink += local;

    START_PUT(&data[1], 1);
    sink += data[1];
    data[0] = 1;
    ((char *)data)[8] = 1;
    ((char *)data)[7] = 1; // expect: origin-race
    FINISH();
}

CASE loops(int *data) {
    START_GET(&data[9], 1);
    for (int index = 0; index < length; index += 2) sink += data[index];
    for (int index = length - 1; index > 9; index--) sink += data[index];
    FINISH();

    START_GET(&data[9], 1);
    for (int index = 0; index < length; index += 3) sink += data[index]; // expect: origin-race
    FINISH();

    for (int index = 0; index < length; index++) {
        START_GET(&data[index], 1);
        if (index) sink += data[index - 1];
        FINISH();
    }
}

CASE statements_in_a_row(int *data, int *result) {
    START_GET(&data[2], 1);
    result[0] = data[2]; // expect: origin-race
    result[1] = data[3] * 3;
    result[2] = data[4] * 5;
    FINISH();
}

CASE library(int *data) {
    START_GET(&data[4], 1);
    memcpy(copy, data, 4 * sizeof *data);
    memcpy(copy, data, 5 * sizeof *data); // expect: origin-race
    FINISH();

    START_PUT(&data[4], 1);
    sink += memcmp(copy, data, sizeof copy);
    memset(data, 0, sizeof copy); // expect: origin-race
    FINISH();

    START_PUT(&data[1], 1);
    strcpy((char *)data, "abc");
    strcpy((char *)data, "abcd"); // expect: origin-race
    FINISH();

    FILE *file = tmpfile();
    START_GET(data, 1);
    fwrite(data, sizeof *data, 2, file); // expect: origin-race
    FINISH();
    fclose(file);
}

CASE aggregates_and_atomics(int *data) {
    START_GET(&whole.values[15], 1);
    other = whole; // expect: origin-race
    FINISH();

    START_PUT(data, 1);
    sink += __atomic_load_n(data, __ATOMIC_SEQ_CST);
    __atomic_fetch_add(data, 1, __ATOMIC_RELAXED); // expect: origin-race
    FINISH();
}

int main(void) {
    int *data = calloc(16, sizeof *data);
    begin_job();
    scalars(data), loops(data), statements_in_a_row(data, copy), library(data), aggregates_and_atomics(data);
    end_job();
    free(data);
    return 0;
}
