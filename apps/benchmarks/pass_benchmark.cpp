// Times a whole non-negative pass, reduction included, against this machine's limits, which are
// measured in the same run: the BLAS's sgemm rate, and the rate of merely reading the samples.
//
// Beside it stands the default E-step of the noisy model, for Laplace sources under noise 0.3.
//
//   mpirun -n 1 --bind-to core pass_benchmark [K...]

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <orthant/mpi.hpp>
#include <string>

#include "kernels/kernel.hpp"
#include "kernels/transfer.hpp"
#include "linalg/blas_threads.hpp"
#include "linalg/dense.hpp"
#include "methods/noisy/e_step.hpp"
#include "samples/averages.hpp"
#include "samples/pass.hpp"

namespace orthant {
namespace {

/// Lowers `best` to the time that the slowest rank takes for `body`.
template <class Body>
void keep_best(const parallel::Ranks& comm, double& best, const Body& body) {
  comm.all_gather(0);
  const auto start = std::chrono::steady_clock::now();
  body();
  comm.all_gather(0);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  best = std::min(best, taken.count());
}

/// Mixtures of Laplace sources, with noise of unit variance.
samples::Store make_store(const parallel::Ranks& comm, const Matrix& mixing, Index values_in_all) {
  const Index k = mixing.rows();
  const auto share = samples::Share::even(values_in_all / k, k, comm.rank(), comm.size());
  samples::Store store(share, k, Precision::float32);
  Random random(0, Random::Purpose::sources);
  std::vector<float> values;
  for (Index t = 0; t < share.block_samples; ++t) {
    Vector sources(k);
    for (double& s : sources) s = (random.exponential() - random.exponential()) / std::sqrt(2);
    for (const double x : Vector(mixing * sources))
      values.push_back(static_cast<float>(x + random.normal()));
  }
  for (Index index = share.first_block; index < share.end_block; ++index)
    kernels::to_tiles({values.data(), Precision::float32, k, share.length(index)},
                      store.place(index, samples::Placement(share.length(index))));
  return store;
}

void pass_over(const parallel::Ranks& comm, const samples::Store& store,
               const kernels::Request& request) {
  samples::Backend().sum({comm, 1}, samples::Selection(store), request);
}

void read_all(const samples::Store& store) {
  const samples::Share& share = store.share();
  if (!kernels::all_finite({store.block(share.first_block).data, store.precision(), store.rows(),
                            share.local_samples() - kernels::tile_samples}))
    throw std::logic_error("the samples are not finite");
}

/// Seconds per sample, with a three-part mixture as the prior.
double e_step_seconds(const parallel::Ranks& comm, const Matrix& mixing) {
  const Index k = mixing.rows();
  const samples::Store store = make_store(comm, mixing, Index{1} << 22);
  const std::vector priors(k, noisy::parse_prior("mixture:0.3/0/0.15:0.55/0/0.9:0.15/0/3"));
  const kernels::PosteriorSums request{
      noisy::make_posterior(mixing, priors, {EStep::shared_ep, Vector::Constant(k, 1.2)},
                            linear_map(Matrix::Identity(k, k)))};
  double best = 1e9;
  for (int turn = 0; turn < 5; ++turn)
    keep_best(comm, best, [&] { pass_over(comm, store, request); });
  return best / static_cast<double>(store.share().total_samples);
}

void run(const parallel::Ranks& comm, const std::vector<Index>& sizes) {
  const linalg::BlasThreads serial_blas(1);
  constexpr Index n = 1536;
  const Eigen::MatrixXf a = Eigen::MatrixXf::Constant(n, n, 0.37F);
  Eigen::MatrixXf product(n, n);
  if (comm.is_root())
    fmt::print(
        "{} ranks, {}\n   k  ns/sample  GFLOP/s    sgemm  read GB/s  of limit  E-step ns  passes\n",
        comm.size(), kernels::instruction_set());
  for (const Index k : sizes) {
    Random random(0, Random::Purpose::start);
    const Matrix left = linalg::random_orthogonal(k, k, random);
    const Matrix mixing = left * Vector::LinSpaced(k, 1.6, 4.8).asDiagonal() *
                          linalg::random_orthogonal(k, k, random);
    const double e_step = e_step_seconds(comm, mixing);
    const samples::Store store = make_store(comm, mixing, Index{1} << 27);  // far beyond any cache
    const kernels::NegativeSums request{AffineMap{left, Vector::Ones(k)}};
    double multiplying = 1e9;
    double reading = 1e9;
    double pass = 1e9;
    // In turns, so that a busy neighbour slows all three alike.
    for (int turn = 0; turn < 9; ++turn) {
      keep_best(comm, multiplying, [&] { product.noalias() = a * a; });
      keep_best(comm, reading, [&] { read_all(store); });
      keep_best(comm, pass, [&] { pass_over(comm, store, request); });
    }
    const double sgemm = 2.0 * n * n * n * comm.size() / multiplying;
    const auto samples = static_cast<double>(store.share().total_samples);
    const double flops = 4 * samples * static_cast<double>(k * k);
    if (comm.is_root())
      fmt::print("{:4} {:10.2f} {:8.0f} {:8.0f} {:10.1f} {:8.0f}% {:10.0f} {:7.1f}\n", k,
                 1e9 * pass / samples, flops / pass / 1e9, sgemm / 1e9,
                 4 * samples * static_cast<double>(k) / reading / 1e9,
                 100 * std::max(flops / sgemm, reading) / pass, 1e9 * e_step,
                 e_step * samples / pass);
  }
}

}  // namespace
}  // namespace orthant

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  std::vector<orthant::Index> sizes;
  for (int i = 1; i < argc; ++i) sizes.push_back(std::stol(argv[i]));
  if (sizes.empty())
    sizes = {2, 3, 4, 5, 7, 8, 11, 13, 15, 16, 17, 23, 32, 33, 50, 64, 128, 201, 256};
  const orthant::MpiCommunicator world(MPI_COMM_WORLD);
  orthant::run(orthant::parallel::Ranks(world), sizes);
  return MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
