! ranks: 2
! Each rank gets one row of its neighbour's matrix through a vector datatype.
program row_gather
  use mpi
  implicit none
  integer, parameter :: n = 4
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 8 * n * n, second_row = 1
  double precision, allocatable, asynchronous :: matrix(:, :)
  double precision, asynchronous :: row(n)
  integer :: rank, ranks, next, strided, win, i, ierr

  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierr)
  next = mod(rank + 1, ranks)
  allocate(matrix(n, n))
  do i = 1, n
    matrix(i, :) = 10 * rank + i
  end do
  call MPI_Win_create(matrix, bytes, 8, MPI_INFO_NULL, MPI_COMM_WORLD, win, ierr)
  call MPI_Type_vector(n, 1, n, MPI_DOUBLE_PRECISION, strided, ierr)
  call MPI_Type_commit(strided, ierr)

  call MPI_Win_fence(0, win, ierr)
  call MPI_Get(row, n, MPI_DOUBLE_PRECISION, next, second_row, 1, strided, win, ierr)
  call MPI_Win_fence(0, win, ierr)
  if (any(row /= 10 * next + 2)) error stop 'the row is wrong'

  call MPI_Type_free(strided, ierr)
  call MPI_Win_free(win, ierr)
  deallocate(matrix)
  call MPI_Finalize(ierr)
end program row_gather
