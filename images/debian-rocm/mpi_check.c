// Sums one number from each rank, and fails if the sum is wrong.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  int rank, size, sum;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int share = rank + 1;
  MPI_Allreduce(&share, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  const int right = sum == size * (size + 1) / 2;
  printf("rank %d of %d: sum %d (%s)\n", rank, size, sum, right ? "right" : "WRONG");
  MPI_Finalize();
  return right ? 0 : 1;
}
