/* Makes each kind of call that the reader translates. The tests find lines by the words after `mark:`. */
#include <mpi.h>
#include <stdlib.h>

static int rank, other;

static void datatypes(MPI_Win win) {
    int data[16] = {0}, lengths[] = {1, 2}, offsets[] = {0, 3}, sizes[] = {4, 4}, part[] = {2, 2}, starts[] = {1, 1};
    MPI_Aint bytes[] = {0, 8};
    MPI_Datatype ints[] = {MPI_INT, MPI_INT}, types[5];
    MPI_Type_vector(2, 1, 3, MPI_INT, &types[0]);
    MPI_Type_indexed(2, lengths, offsets, MPI_INT, &types[1]);
    MPI_Type_create_struct(2, lengths, bytes, ints, &types[2]);
    MPI_Type_create_subarray(2, sizes, part, starts, MPI_ORDER_C, MPI_INT, &types[3]);
    MPI_Type_create_resized(types[0], 0, 64, &types[4]);
    MPI_Win_fence(MPI_MODE_NOPRECEDE | MPI_MODE_NOSTORE, win); /* mark: opening fence */
    for (int index = 0; index < 5; index++) {
        MPI_Type_commit(&types[index]);
        MPI_Put(data, 1, types[index], other, 0, 1, types[index], win); /* mark: derived */
        MPI_Type_free(&types[index]);
        MPI_Win_fence(0, win);
    }
    MPI_Put(data, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, win); /* mark: nowhere */
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}

static void messages(void) {
    int in, out = 0, done = 0, pair[2], counts[] = {1, 0}, offsets[] = {0, 1};
    MPI_Request requests[2];
    MPI_Irecv(&in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[0]); /* mark: wildcard */
    for (int round = 0; round < 10000; round++) MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Isend(&out, 1, MPI_INT, other, 7 + rank, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* mark: waitall */

    MPI_Send_init(&out, 1, MPI_INT, other, 1, MPI_COMM_WORLD, &requests[0]);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&requests[0]); /* mark: start */
        MPI_Recv(&in, 1, MPI_INT, other, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&requests[0]);

    MPI_Irecv(&in, 1, MPI_INT, other, 99, MPI_COMM_WORLD, &requests[0]); /* mark: cancelled */
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Allgatherv(&out, counts[rank], MPI_INT, pair, counts, offsets, MPI_INT, MPI_COMM_WORLD); /* mark: uneven */
}

static void reversed_window(void) {
    MPI_Comm alone, reversed;
    MPI_Group everyone, partner;
    MPI_Info info;
    MPI_Win win;
    int *base;
    if (rank == 0) MPI_Comm_dup(MPI_COMM_SELF, &alone), MPI_Comm_free(&alone);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Info_create(&info);
    MPI_Info_set(info, "no_locks", "true");
    MPI_Win_allocate(16, 4, info, reversed, &base, &win); /* mark: reversed */
    MPI_Comm_group(reversed, &everyone);
    MPI_Group_incl(everyone, 1, &rank, &partner);
    MPI_Win_post(partner, 0, win); /* mark: post */
    MPI_Win_start(partner, 0, win);
    MPI_Win_complete(win);
    for (int done = 0; !done;) MPI_Win_test(win, &done); /* mark: test */
    MPI_Win_free(&win);
}

static void dynamic_window(void) {
    MPI_Win win;
    MPI_Aint own, remote;
    long *cell = calloc(4, sizeof *cell), one = 1, old;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_attach(win, cell, sizeof *cell); /* mark: attach */
    MPI_Get_address(cell, &own);
    MPI_Sendrecv(&own, 1, MPI_AINT, other, 2, &remote, 1, MPI_AINT, other, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Win_lock(MPI_LOCK_SHARED, other, 0, win); /* mark: lock */
    MPI_Fetch_and_op(&one, &old, MPI_LONG, other, remote, MPI_MAX, win); /* mark: fetch */
    MPI_Win_unlock(other, win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_detach(win, cell);
    MPI_Win_free(&win);
    free(cell); /* mark: free */
}

static void shared_window(void) {
    MPI_Comm node;
    MPI_Win win;
    MPI_Aint size;
    int unit, *own, *last;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Win_allocate_shared(32, 4, MPI_INFO_NULL, node, &own, &win); /* mark: shared */
    MPI_Win_shared_query(win, 1, &size, &unit, &last);
    MPI_Win_lock_all(0, win);
    MPI_Put(last + 2, 1, MPI_INT, 0, rank, 1, MPI_INT, win); /* mark: alias */
    for (int round = 0; round < 10000; round++) MPI_Win_flush(0, win), MPI_Win_sync(win); /* mark: spin */
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void shared_file_pointer(void) {
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "out", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file); /* mark: file */
    MPI_File_write_shared(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);                             /* mark: file */
    MPI_File_close(&file);                                                                         /* mark: file */
}

static int free_at_finalize(MPI_Comm comm, int key, void *win, void *unused) {
    return MPI_Win_free(win); /* mark: callback */
}

int main(int argc, char **argv) {
    static MPI_Win win;
    int *base, key;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    other = 1 - rank;
    MPI_Win_allocate(64, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_at_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &win);
    datatypes(win); /* mark: caller */
    messages();
    reversed_window();
    dynamic_window();
    shared_window();
    shared_file_pointer();
    MPI_Finalize();
    return 0;
}
