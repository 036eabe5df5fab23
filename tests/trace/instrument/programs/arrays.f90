! Array statements, output and OpenMP in Fortran, on one rank that fetches from its own window.
program arrays
  use mpi
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 64, first = 0
  integer, allocatable, asynchronous :: exposed(:), grid(:, :)
  integer :: win, provided, ierr, total, column
  character(200) :: text

  call MPI_Init_thread(MPI_THREAD_MULTIPLE, provided, ierr)
  allocate(exposed(16), grid(4, 8), source=0)
  call MPI_Win_create(exposed, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, ierr)
  call MPI_Win_lock_all(0, win, ierr)

  call MPI_Get(grid(2, 3), 1, MPI_INTEGER, 0, first, 1, MPI_INTEGER, win, ierr)
  total = sum(grid(1, :)) + sum(grid(:, 2))
  total = total + sum(grid(2, :))  ! expect: origin-race
  call MPI_Win_flush(0, win, ierr)

  call MPI_Get(grid(1, 8), 4, MPI_INTEGER, 0, first, 4, MPI_INTEGER, win, ierr)
  grid(:, 1:7) = total
  grid = 0  ! expect: origin-race
  call MPI_Win_flush(0, win, ierr)

  call MPI_Get(grid(2, 3), 1, MPI_INTEGER, 0, first, 1, MPI_INTEGER, win, ierr)
  write(text, *) grid(3, :), total
  write(text, *) grid(2, :)  ! expect: origin-race
  call MPI_Win_flush(0, win, ierr)

  !$omp parallel num_threads(2) reduction(+: total)
  !$omp do schedule(static, 1)
  do column = 1, 8
    call fetch(grid(1, column))
    total = total + grid(1, column)
  end do
  !$omp end do
  !$omp master
  call MPI_Get(grid(1, 1), 1, MPI_INTEGER, 0, first, 1, MPI_INTEGER, win, ierr)
  call MPI_Win_flush(0, win, ierr)
  !$omp end master
  total = total + grid(1, 1)  ! expect: origin-race
  !$omp end parallel

  call MPI_Win_unlock_all(win, ierr)
  call MPI_Win_free(win, ierr)
  call MPI_Finalize(ierr)
  if (total /= 0) error stop

contains

  ! The library gives all requests that are complete at once one handle, so a wait could mean another thread's.
  subroutine fetch(item)
    integer, asynchronous :: item
    integer :: request, error

    call MPI_Rget(item, 1, MPI_INTEGER, 0, first, 1, MPI_INTEGER, win, request, error)
    !$ call sleep(0)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  end subroutine fetch
end program arrays
