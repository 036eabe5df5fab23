/* Walks over a matrix in a window, with a fence after each walk. Prints the items that each has stored. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 32, TILE = 8 };
static int *matrix;
static MPI_Win win;

__attribute__((noinline)) static void store(int row, int column) {
    matrix[row * N + column] = 1;
    printf("%d ", row * N + column);
}

static void end_walk(void) {
    puts("");
    MPI_Win_fence(0, win);
}

#define FOR(index, first, end, step) for (int index = first; index < end; index += step)

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Win_allocate(N * N * sizeof *matrix, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &matrix, &win);
    FOR(row, 1, N - 1, 1) FOR(column, 1, N - 1, 1) store(row, column);
    end_walk();
    FOR(column, 1, N - 1, 1) FOR(row, 1, N - 1, 1) store(row, column);
    end_walk();
    FOR(column, 1, N - 1, 1) FOR(row, 1, N - 1, 1) store(N - row, N - column);
    end_walk();
    FOR(left, 0, N / 2, TILE) FOR(top, 0, N, TILE) FOR(column, 0, TILE, 1) FOR(row, 0, TILE, 1) store(top + row, left + column);
    end_walk();

    FOR(column, 0, N, 2) FOR(row, 0, N, 3) store(row, column);
    end_walk();
    FOR(column, 0, N, 1) FOR(row, 0, column, 1) store(row, column);
    end_walk();
    srand(1);
    FOR(walk, 0, 40, 1) {
        FOR(block, 0, 8, 1) {
            int top = rand() % 2, column = rand() % 6, height = 2 + rand() % 2, step = 1 + rand() % 2;
            FOR(row, 0, height, 1) store(top + step * row, column);
        }
        end_walk();
    }
    MPI_Win_free(&win);
    return MPI_Finalize();
}
