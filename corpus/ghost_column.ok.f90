! ranks: 2
! Each rank puts its last column into the ghost column of the next rank, and sums its own field meanwhile.
program ghost_column
  use mpi
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 4 * 4 * 3, ghost = 0
  integer, allocatable, asynchronous :: field(:, :)
  integer :: rank, ranks, total, win, ierr

  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierr)
  allocate(field(4, 0:2))
  field = 1
  call MPI_Win_create(field, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, ierr)

  call MPI_Win_fence(0, win, ierr)
  call MPI_Put(field(1, 2), 4, MPI_INTEGER, mod(rank + 1, ranks), ghost, 4, MPI_INTEGER, win, ierr)
  total = sum(field(:, 1:))
  call MPI_Win_fence(0, win, ierr)
  total = total + sum(field(:, 0))
  if (total /= 12) error stop 'the sum is wrong'

  call MPI_Win_free(win, ierr)
  deallocate(field)
  call MPI_Finalize(ierr)
end program ghost_column
