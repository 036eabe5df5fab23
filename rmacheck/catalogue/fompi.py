"""foMPI's error codes, which some rules mirror."""

CONSTANTS = {
    1: "foMPI_ERROR_RMA_NO_SYNC",
    2: "foMPI_ERROR_RMA_DATATYPE_MISMATCH",
    3: "foMPI_ERROR_RMA_NO_LOCK_HOLDING",
    4: "foMPI_ERROR_RMA_SYNC_CONFLICT",
    5: "foMPI_ERROR_RMA_WRITE_SHARED_CONFLICT",
    6: "foMPI_ERROR_RMA_WIN_MEM_NOT_FOUND",
    7: "foMPI_OP_NOT_SUPPORTED",
    8: "foMPI_DATATYPE_NOT_SUPPORTED",
    9: "foMPI_NAME_ABBREVIATED",
}


def describe_code(code: int) -> str:
    return f"{code} ({CONSTANTS[code]})"
