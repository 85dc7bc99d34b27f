/* usage: allreduce [abort | crash | wait]
 *
 * The ranks sum their numbers, and the first prints the sum and how many share its node. Before
 * that, the last may abort or crash; or each may note its pid and wait for the file `go`. */

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void wait_for_go(int rank)
{
    char name[32];
    snprintf(name, sizeof name, "pid.%d", rank);
    FILE *file = fopen(name, "w");
    if (!file)
        return;
    fprintf(file, "%d\n", getpid());
    fclose(file);
    for (int i = 0; i < 4000 && access("go", F_OK) != 0; i++)
        usleep(30000);
}

int main(int argc, char **argv)
{
    const char *act = argc > 1 ? argv[1] : "";
    int rank = 0;
    int size = 0;
    int sum = 0;
    int near = 0;
    MPI_Comm node;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &near);
    if (rank == size - 1 && strcmp(act, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 42);
    if (rank == size - 1 && strcmp(act, "crash") == 0)
        raise(SIGKILL);
    if (*act)
        wait_for_go(rank);
    MPI_Allreduce(&(int){rank + 1}, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("sum %d, %d here\n", sum, near);
    MPI_Comm_free(&node);
    return MPI_Finalize();
}
