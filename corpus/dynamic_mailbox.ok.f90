! ranks: 2
! Rank 0 attaches a mailbox to a dynamic window and sends its address to rank 1, which fills it.
program dynamic_mailbox
  use mpi
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 16
  integer(MPI_ADDRESS_KIND) :: address
  integer, asynchronous :: mailbox(4), letter(4)
  integer :: rank, win, ierr

  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, win, ierr)
  letter = [2, 3, 5, 7]

  if (rank == 0) then
    call MPI_Win_attach(win, mailbox, bytes, ierr)
    call MPI_Get_address(mailbox, address, ierr)
    call MPI_Send(address, 1, MPI_AINT, 1, 0, MPI_COMM_WORLD, ierr)
  else if (rank == 1) then
    call MPI_Recv(address, 1, MPI_AINT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr)
  end if

  call MPI_Win_fence(0, win, ierr)
  if (rank == 1) call MPI_Put(letter, 4, MPI_INTEGER, 0, address, 4, MPI_INTEGER, win, ierr)
  call MPI_Win_fence(0, win, ierr)

  if (rank == 0) then
    if (any(mailbox /= letter)) error stop 'the letter did not arrive'
    call MPI_Win_detach(win, mailbox, ierr)
  end if
  call MPI_Win_free(win, ierr)
  call MPI_Finalize(ierr)
end program dynamic_mailbox
