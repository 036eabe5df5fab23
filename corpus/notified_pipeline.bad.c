// ranks: 2
// modes: scan trace
// Rank 0 hands a packet to rank 1 with foMPI's notified access.
// Rank 1 fetches the packet before it has waited for the notification.
#include <fompi.h>
#include <mpi.h>

enum { WORDS = 4, PACKET_TAG = 7 };

static void produce(foMPI_Win win)
{
    int packet[WORDS] = {2, 3, 5, 7};

    foMPI_Put_notify(packet, WORDS, MPI_INT, 1, 0, WORDS, MPI_INT, win, PACKET_TAG); // expect: window-race
    foMPI_Win_flush(1, win);
}

static int consume(foMPI_Win win)
{
    int packet[WORDS];
    foMPI_Request arrival;
    MPI_Status status;

    foMPI_Notify_init(win, 0, PACKET_TAG, 1, &arrival);
    foMPI_Start(&arrival);
    foMPI_Get(packet, WORDS, MPI_INT, 1, 0, WORDS, MPI_INT, win); // expect: window-race
    foMPI_Win_flush(1, win);
    foMPI_Wait(&arrival, &status);
    foMPI_Request_free(&arrival);
    return packet[0] + packet[1] + packet[2] + packet[3];
}

int main(int argc, char **argv)
{
    int rank, wrong = 0, *inbox;
    foMPI_Win win;

    foMPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    foMPI_Win_allocate(WORDS * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &inbox, &win);

    foMPI_Win_lock_all(0, win);
    if (rank == 0)
        produce(win);
    else if (rank == 1)
        wrong = consume(win) != 17;
    foMPI_Win_unlock_all(win);

    foMPI_Win_free(&win);
    foMPI_Finalize();
    return wrong;
}
