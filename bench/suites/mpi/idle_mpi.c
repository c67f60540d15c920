/* An MPI of MPICH's ABI and one rank, whose calls do nothing: what is left is the way to them. */

#define IDLE(name) \
    int name(void) \
    {              \
        return 0;  \
    }

char MPIR_Dup_fn;

IDLE(MPI_Init_thread)
IDLE(MPI_Initialized)
IDLE(MPI_Query_thread)
IDLE(MPI_Finalize)
IDLE(MPI_Finalized)
IDLE(MPI_Get_library_version)
IDLE(MPI_Error_string)
IDLE(MPI_Comm_rank)
IDLE(MPI_Comm_test_inter)
IDLE(MPI_Comm_dup)
IDLE(MPI_Comm_free)
IDLE(MPI_Comm_set_errhandler)
IDLE(MPI_Barrier)
IDLE(MPI_Bcast)
IDLE(MPI_Allgather)

int MPI_Comm_size(int communicator, int *size)
{
    (void)communicator;
    *size = 1;
    return 0;
}
