// ranks: 2
// modes: scan trace
// Particles migrate as structs, with a datatype that is laid out by address differences.
// The target side describes the same records as plain doubles.
#include <mpi.h>

#include <vector>

struct Particle {
    char species;
    int id;
    float charge[2];
    double position[3];
};

static MPI_Datatype particle_type() {
    Particle sample{};
    MPI_Aint base, offsets[4];
    MPI_Get_address(&sample, &base);
    MPI_Get_address(&sample.species, &offsets[0]);
    MPI_Get_address(&sample.id, &offsets[1]);
    MPI_Get_address(sample.charge, &offsets[2]);
    MPI_Get_address(sample.position, &offsets[3]);
    for (MPI_Aint& offset : offsets) offset -= base;

    int lengths[4] = {1, 1, 2, 3};
    MPI_Datatype members[4] = {MPI_CHAR, MPI_INT, MPI_FLOAT, MPI_DOUBLE};
    MPI_Datatype type;
    MPI_Type_create_struct(4, lengths, offsets, members, &type);
    MPI_Type_commit(&type);
    return type;
}

int main(int argc, char** argv) {
    constexpr int kCount = 3;
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    std::vector<Particle> leaving(kCount), arrived(kCount);
    for (int i = 0; i < kCount; ++i) {
        leaving[i].id = 100 * rank + i;
        leaving[i].position[2] = 0.5 * i;
    }
    MPI_Datatype particle = particle_type();
    MPI_Win win;
    MPI_Win_create(arrived.data(), kCount * sizeof(Particle), sizeof(Particle), MPI_INFO_NULL, MPI_COMM_WORLD, &win);

    const int left = (rank + size - 1) % size, right = (rank + 1) % size;
    MPI_Win_fence(0, win);
    MPI_Put(leaving.data(), kCount, particle, right, 0, 5 * kCount, MPI_DOUBLE, win);  // expect: datatype-mismatch
    MPI_Win_fence(0, win);
    const bool wrong = arrived[2].id != 100 * left + 2 || arrived[2].position[2] != 1.0;

    MPI_Win_free(&win);
    MPI_Type_free(&particle);
    MPI_Finalize();
    return wrong;
}
