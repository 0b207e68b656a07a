#include "support.hpp"

#include <filesystem>
#include <iostream>
#include <optional>

#include "kernels/transfer.hpp"
#include "linalg/blas_threads.hpp"
#include "simulate/mixture.hpp"

namespace orthant::test {
namespace {

const parallel::Ranks* everyone = nullptr;

/// Ranks other than the root print only their failures.
class FailurePrinter : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.failed()) std::cerr << "rank " << world().rank() << ": " << result << '\n';
  }
};

int run_all(const Communicator& comm) {
  const linalg::BlasThreads serial_blas(1);
  const parallel::Ranks ranks(comm);
  everyone = &ranks;
  if (!ranks.is_root()) {
    auto& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter);
  }
  const int status = RUN_ALL_TESTS();
  everyone = nullptr;
  return status;
}

}  // namespace

const parallel::Ranks& world() { return *everyone; }

const parallel::Ranks& alone() {
  static const Communicator self;
  static const parallel::Ranks ranks(self);
  return ranks;
}

Matrix gaussian(Index rows, Index columns, std::uint64_t seed) {
  Random draws = random(seed);
  Matrix matrix(rows, columns);
  std::generate_n(matrix.data(), matrix.size(), [&] { return draws.normal(); });
  return matrix;
}

samples::Store make_store(const parallel::Ranks& comm, const Matrix& values, Precision precision) {
  const auto share = samples::Share::even(values.rows(), values.cols(), comm.rank(), comm.size());
  samples::Store store(share, values.cols(), precision);
  const Table table = to_table(values);
  const kernels::Rows rows{table.values.data(), Precision::float64, table.columns, table.rows};
  kernels::Ingester ingester(
      {std::vector<double>(table.columns, 0), std::vector<double>(table.columns, 1)});
  for (Index index = share.first_block; index < share.end_block; ++index)
    ingester.ingest(rows.slice(share.start(index), share.length(index)),
                    store.place(index, samples::Placement(share.length(index))));
  return store;
}

void with_samples(const samples::Team& team, const Matrix& values,
                  const std::function<void(const samples::Samples&)>& method) {
  samples::Store store = make_store(team.comm, values);
  samples::run_on_root(team, store, 7, method);
}

Drawn draw(const Recipe& recipe) {
  const simulate::Mixture mixture(recipe);
  Matrix x(mixture.mixing().rows, recipe.samples);
  Matrix sources(recipe.sources, recipe.samples);
  for (Index t = 0; t < recipe.samples; ++t)
    mixture.draw(t, std::span(&sources(0, t), sources.rows()), std::span(&x(0, t), x.rows()));
  return {x.transpose().cast<float>().cast<double>(), sources.transpose(),
          to_matrix(mixture.mixing())};
}

prepare::Frame frame_of(const Matrix& x) {
  const Vector mean = x.colwise().mean();
  const Matrix centred = x.rowwise() - mean.transpose();
  const Matrix covariance = centred.transpose() * centred / static_cast<double>(x.rows());
  prepare::Frame frame;
  frame.channels = {
      mean, covariance.diagonal().cwiseSqrt(), covariance, {}, Vector::Ones(x.cols())};
  frame.span = prepare::find_span(frame.channels);
  frame.axes = prepare::principal_axes(frame.span, frame.channels);
  frame.samples = x.rows();
  frame.excerpt = x;
  return frame;
}

Matrix exponentials(Index samples, Index k, std::uint64_t seed) {
  return (gaussian(samples, k, seed).cwiseAbs2() + gaussian(samples, k, seed + 1).cwiseAbs2()) / 2;
}

Input input_of(const Matrix& x) {
  return {{view_array(x.data(), {x.rows(), x.cols()}, {8, 8 * x.rows()})}};
}

Result fit_of(const Matrix& x, const Options& options) {
  return fit(world().communicator(), input_of(x), options);
}

Matrix collect(Index samples, Index width, const std::function<void(const Output&)>& job) {
  Table table{samples, width, std::vector<double>(samples * width)};
  job({.on_batch = copy_into(std::span(table.values))});
  // All other ranks hold zeros, so a sum of the bits changes none.
  world().sum({reinterpret_cast<Index*>(table.values.data()), table.values.size()});
  return to_matrix(table);
}

std::string refusal(const std::function<void()>& body) {
  try {
    body();
  } catch (const InputError& error) {
    return error.what();
  }
  return "nothing was thrown";
}

Folder::Folder()
    : path_(world().on_root([] {
        std::string pattern = testing::TempDir() + "orthant-XXXXXX";
        return std::string(mkdtemp(pattern.data()));
      })) {}

Folder::~Folder() {
  world().all_gather(0);
  if (std::error_code ignored; world().is_root()) std::filesystem::remove_all(path_, ignored);
}

}  // namespace orthant::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
#if ORTHANT_WITH_MPI
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  const int status = orthant::test::run_all(orthant::MpiCommunicator(MPI_COMM_WORLD));
  MPI_Finalize();
  return status;
#else
  return orthant::test::run_all({});
#endif
}
