#include "support.hpp"

#include <iostream>
#include <optional>

#include "kernels/transfer.hpp"
#include "linalg/dense.hpp"

namespace orthant::test {
namespace {

const parallel::Ranks* world_communicator = nullptr;
const parallel::Ranks* own_communicator = nullptr;

/// Ranks other than the root print only their failures.
class FailurePrinter : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.failed()) std::cerr << "rank " << world().rank() << ": " << result << '\n';
  }
};

}  // namespace

const parallel::Ranks& world() { return *world_communicator; }
const parallel::Ranks& alone() { return *own_communicator; }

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
                    store.place(index, {share.length(index), {}}));
  return store;
}

std::vector<float> draw_channels(const simulate::Mixture& mixture, Index first, Index end) {
  std::vector<double> sources(mixture.mixing().columns);
  std::vector<double> channels(mixture.mixing().rows);
  std::vector<float> values;
  for (Index sample = first; sample < end; ++sample) {
    mixture.draw(sample, sources, channels);
    values.insert(values.end(), channels.begin(), channels.end());
  }
  return values;
}

void with_samples(const samples::Team& team, const Matrix& values,
                  const std::function<void(const samples::Samples&)>& method) {
  samples::Store store = make_store(team.comm, values);
  samples::run_on_root(team, store, 7, method);
}

}  // namespace orthant::test

int main(int argc, char** argv) {
  using namespace orthant;
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  int status = 0;
  {
    const linalg::BlasThreads serial_blas(1);
    const parallel::Ranks everyone(MPI_COMM_WORLD);
    const parallel::Ranks self(MPI_COMM_SELF);
    test::world_communicator = &everyone;
    test::own_communicator = &self;
    if (!everyone.is_root()) {
      auto& listeners = testing::UnitTest::GetInstance()->listeners();
      delete listeners.Release(listeners.default_result_printer());
      listeners.Append(new test::FailurePrinter);
    }
    status = RUN_ALL_TESTS();
  }
  MPI_Finalize();
  return status;
}
