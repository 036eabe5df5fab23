! One program for the three bindings. gfortran gives several of its calls a wrong line.
program bindings
#if defined(F08)
  use mpi_f08
  implicit none
  type(MPI_Win) :: first, second
#elif defined(MODULE)
  use mpi
  implicit none
  integer :: first, second
#else
  implicit none
  include 'mpif.h'
  integer :: first, second
#endif
  integer, allocatable, asynchronous :: cells(:), more(:), values(:)
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 16, start = 0
  integer :: rank, ierr

  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  allocate(cells(4), more(4), values(4), source=0)
  call MPI_Win_create(cells, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, first, ierr)
  call MPI_Win_create(more, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, second, ierr)
  call MPI_Win_fence(MPI_MODE_NOPRECEDE, first, ierr)
  call MPI_Put(values, 4, MPI_INTEGER, 1 - rank, & ! expect: buffer-expired
               ! a comment between continued lines
               start, 4, MPI_INTEGER, first, ierr)
  deallocate(values)
  call MPI_Win_fence(0, first, ierr)
  call MPI_Win_free(first, ierr)
  call MPI_Win_free(second, ierr)
  call MPI_Finalize(ierr)
end program bindings
