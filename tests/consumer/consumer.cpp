#include <cstdio>
#include <orthant/orthant.hpp>
#include <random>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::mt19937 random(rank);
  std::exponential_distribution<float> source;
  std::vector<float> samples;  // this rank's, sample by sample
  for (int t = 0; t < 50000; ++t) {
    const float a = source(random);
    const float b = source(random);
    samples.insert(samples.end(), {2 * a + b, a + 3 * b});
  }
  const orthant::Table mixing = orthant::fit(MPI_COMM_WORLD, samples, 2).model.mixing;
  if (rank == 0) std::printf("%g %g\n", mixing(1, 0) / mixing(0, 0), mixing(1, 1) / mixing(0, 1));
  return MPI_Finalize();
}
