C ranks: 2
C modes: scan trace
C Each rank looks up an entry in the table of the next rank.
C The epoch is still open when the window is freed.
      PROGRAM LOOKUP
      IMPLICIT NONE
      INCLUDE 'mpif.h'
      INTEGER(KIND=MPI_ADDRESS_KIND) BYTES, THIRD
      PARAMETER (BYTES = 32, THIRD = 2)
      DOUBLE PRECISION TABLE(4), FOUND
      COMMON /DATA/ TABLE, FOUND
      INTEGER RANK, RANKS, NEXT, WIN, I, IERR

      CALL MPI_INIT(IERR)
      CALL MPI_COMM_RANK(MPI_COMM_WORLD, RANK, IERR)
      CALL MPI_COMM_SIZE(MPI_COMM_WORLD, RANKS, IERR)
      NEXT = MOD(RANK + 1, RANKS)
      DO 10 I = 1, 4
         TABLE(I) = 10 * RANK + I
   10 CONTINUE
      CALL MPI_WIN_CREATE(TABLE, BYTES, 8, MPI_INFO_NULL,
     &                    MPI_COMM_WORLD, WIN, IERR)

      CALL MPI_WIN_LOCK_ALL(0, WIN, IERR)
      CALL MPI_GET(FOUND, 1, MPI_DOUBLE_PRECISION, NEXT, THIRD,
     &             1, MPI_DOUBLE_PRECISION, WIN, IERR)
      CALL MPI_WIN_FLUSH(NEXT, WIN, IERR)
      IF (FOUND .NE. 10 * NEXT + 3) STOP 1

      CALL MPI_WIN_FREE(WIN, IERR) ! expect: epoch-not-closed
      CALL MPI_FINALIZE(IERR)
      END
