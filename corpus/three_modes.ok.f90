! ranks: 2
! Each rank fills three slots of its neighbour: under a lock, between fences, and with post and start. Then it gets them.
module slots
  implicit none
  include 'mpif.h'
  integer :: win, left, right

contains

  subroutine put_slot(slot, value)
    integer, intent(in) :: slot
    integer, intent(in), asynchronous :: value
    integer(MPI_ADDRESS_KIND) :: displacement
    integer :: ierr

    displacement = slot - 1
    call MPI_Put(value, 1, MPI_INTEGER, right, displacement, 1, MPI_INTEGER, win, ierr)
  end subroutine put_slot

  subroutine under_lock(value)
    integer, intent(in), asynchronous :: value
    integer :: ierr

    call MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, win, ierr)
    call put_slot(1, value)
    call MPI_Win_unlock(right, win, ierr)
    call MPI_Barrier(MPI_COMM_WORLD, ierr)
  end subroutine under_lock

  subroutine between_fences(value)
    integer, intent(in), asynchronous :: value
    integer :: ierr

    call MPI_Win_fence(MPI_MODE_NOPRECEDE, win, ierr)
    call put_slot(2, value)
    call MPI_Win_fence(MPI_MODE_NOSUCCEED, win, ierr)
  end subroutine between_fences

  subroutine with_post_and_start(value)
    integer, intent(in), asynchronous :: value
    integer :: world, origins, targets, ierr

    call MPI_Comm_group(MPI_COMM_WORLD, world, ierr)
    call MPI_Group_incl(world, 1, [left], origins, ierr)
    call MPI_Group_incl(world, 1, [right], targets, ierr)
    call MPI_Win_post(origins, 0, win, ierr)
    call MPI_Win_start(targets, 0, win, ierr)
    call put_slot(3, value)
    call MPI_Win_complete(win, ierr)
    call MPI_Win_wait(win, ierr)
    call MPI_Group_free(origins, ierr)
    call MPI_Group_free(targets, ierr)
    call MPI_Group_free(world, ierr)
    call MPI_Barrier(MPI_COMM_WORLD, ierr)
  end subroutine with_post_and_start
end module slots

program three_modes
  use slots
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 12, first = 0
  integer, allocatable, asynchronous :: exposed(:)
  integer, asynchronous :: sent(3), fetched(3)
  integer :: rank, ranks, ierr

  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierr)
  left = mod(rank + ranks - 1, ranks)
  right = mod(rank + 1, ranks)
  sent = 10 * rank + [1, 2, 3]
  allocate(exposed(3))
  call MPI_Win_create(exposed, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, ierr)

  call under_lock(sent(1))
  call between_fences(sent(2))
  call with_post_and_start(sent(3))

  call MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win, ierr)
  call MPI_Get(fetched, 3, MPI_INTEGER, right, first, 3, MPI_INTEGER, win, ierr)
  call MPI_Win_unlock(right, win, ierr)
  if (any(fetched /= sent)) error stop 'a slot is wrong'

  call MPI_Win_free(win, ierr)
  deallocate(exposed)
  call MPI_Finalize(ierr)
end program three_modes
