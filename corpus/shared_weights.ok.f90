! ranks: 2
! Ranks keep one copy of a table of weights in shared memory.
program shared_weights
  use, intrinsic :: iso_c_binding, only: c_f_pointer, c_ptr
  use mpi
  implicit none
  integer, parameter :: n = 8
  integer(MPI_ADDRESS_KIND) :: bytes
  double precision, pointer, asynchronous :: weights(:)
  type(c_ptr) :: base
  integer :: node, rank, unit, win, ierr

  call MPI_Init(ierr)
  call MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, node, ierr)
  call MPI_Comm_rank(node, rank, ierr)
  bytes = 0
  if (rank == 0) bytes = 8 * n
  call MPI_Win_allocate_shared(bytes, 8, MPI_INFO_NULL, node, base, win, ierr)
  call MPI_Win_shared_query(win, 0, bytes, unit, base, ierr)
  call c_f_pointer(base, weights, [n])

  call MPI_Win_fence(0, win, ierr)
  if (rank == 0) weights = 0.125d0
  call MPI_Win_fence(0, win, ierr)
  if (sum(weights) /= 1) error stop 'the weights are wrong'

  call MPI_Win_free(win, ierr)
  call MPI_Comm_free(node, ierr)
  call MPI_Finalize(ierr)
end program shared_weights
