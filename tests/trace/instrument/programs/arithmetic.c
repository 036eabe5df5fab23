/* Prints the results of code that the inline look-ups rewrite, once on plain memory and once within a window. */
#include <math.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

enum { N = 61 };

struct data {
    double doubles[N], more[N];
    float floats[N];
    int64_t longs[N];
    int16_t shorts[N];
    uint8_t bytes[N];
} plain, exposed;

__attribute__((noinline)) void compute(struct data *data) {
    double *a = data->doubles, *b = data->more, sum = 0;
    float *f = data->floats, least = 9;
    uint64_t hash = 0;
    for (int i = 0; i < N; i++) {
        a[i] = i * 0.375 - 7, f[i] = 1.0f / (i + 1), data->longs[i] = (int64_t)i * i * i - 5000;
        data->shorts[i] = 900 - 31 * i, data->bytes[i] = 37 * i;
    }
    for (int i = 2; i < N - 2; i++) {
        b[i] = 0.2 * (a[i] + a[i - 1] + a[i + 1]) - a[i - 2] * a[i + 2] / (f[i] + 2);
        f[i] = f[i - 1] * f[i + 1] + f[i - 2] / f[i + 2] - (float)b[i - 1] / 64;
        least = f[i] < least ? f[i] : least;
        sum += fabs(b[i]) * a[i] + (a[i] > b[i] ? a[i - 1] : -b[i - 1]);
    }
    for (int i = 1; i < N; i++) {
        data->longs[i] += data->longs[i - 1] / (data->bytes[i] | 1) + data->shorts[i] % 7;
        data->bytes[i] ^= data->bytes[i - 1] >> (data->shorts[i - 1] & 3);
        hash = hash * 31 + data->longs[i] + data->bytes[data->bytes[i] % N] + (data->shorts[i] < data->longs[i]);
    }
    printf("%a %a %a %lx\n", sum, least, f[N - 3], (unsigned long)hash);
}

int main(int argc, char **argv) {
    MPI_Win win;
    MPI_Init(&argc, &argv);
    /* Only the middle, so that look-ups come out both ways within one statement. */
    MPI_Win_create(&exposed.doubles[N / 2], 3 * sizeof exposed.doubles, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    compute(&plain);
    compute(&exposed);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
