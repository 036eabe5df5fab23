! ranks: 2
! Each rank gets one number from the next rank.
program fetched_scalar
  use mpi
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 4, first = 0
  integer, allocatable, asynchronous :: mine(:)
  integer :: rank, ranks, next, win, ierr

  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierr)
  next = mod(rank + 1, ranks)
  allocate(mine(1))
  mine = 7 * rank
  call MPI_Win_create(mine, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, ierr)
  if (value_on(next) /= 7 * next) error stop 'the value is wrong'
  call MPI_Win_free(win, ierr)
  deallocate(mine)
  call MPI_Finalize(ierr)

contains

  integer function value_on(owner)
    integer, intent(in) :: owner
    integer, asynchronous :: theirs

    call MPI_Win_fence(0, win, ierr)
    call MPI_Get(theirs, 1, MPI_INTEGER, owner, first, 1, MPI_INTEGER, win, ierr)
    call MPI_Win_fence(0, win, ierr)
    value_on = theirs
  end function value_on
end program fetched_scalar
