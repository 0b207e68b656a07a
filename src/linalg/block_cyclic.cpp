#include "linalg/block_cyclic.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <orthant/mpi.hpp>

// ScaLAPACK has no header. Each character argument adds a trailing length.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int Csys2blacs_handle(MPI_Comm comm);
void Cfree_blacs_system_handle(int handle);
void Cblacs_gridinit(int* context, const char* order, int rows, int columns);
void Cblacs_gridinfo(int context, int* rows, int* columns, int* row, int* column);
void Cblacs_gridexit(int context);
int numroc_(const int* n, const int* block, const int* process, const int* first, const int* count);
void Cpdgemr2d(int m, int n, double* a, int ia, int ja, int* desca, double* b, int ib, int jb,
               int* descb, int context);
void pdsyrk_(const char* triangle, const char* transpose, const int* n, const int* k,
             const double* alpha, const double* a, const int* ia, const int* ja, const int* desca,
             const double* beta, double* c, const int* ic, const int* jc, const int* descc);
void pdsyevd_(const char* job, const char* triangle, const int* n, double* a, const int* ia,
              const int* ja, const int* desca, double* values, double* z, const int* iz,
              const int* jz, const int* descz, double* work, const int* work_size, int* int_work,
              const int* int_work_size, int* info, std::size_t, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace orthant::linalg {
namespace {

constexpr int grid_block = 64;
constexpr int one = 1;

MPI_Comm native_of(const parallel::Ranks& comm) {
  return dynamic_cast<const MpiCommunicator&>(comm.communicator()).native();
}

int make_grid(int system, int rows, int columns) {
  Cblacs_gridinit(&system, "R", rows, columns);
  return system;
}

int squarest_rows(int ranks) {
  auto rows = static_cast<int>(std::sqrt(ranks));
  while (ranks % rows != 0) --rows;
  return rows;
}

}  // namespace

BlockCyclicMatrix::BlockCyclicMatrix(const parallel::Ranks& comm, Index size, Index width)
    : comm_(comm),
      size_(static_cast<int>(size)),
      width_(static_cast<int>(width)),
      system_(Csys2blacs_handle(native_of(comm))),
      grid_(
          make_grid(system_, squarest_rows(comm.size()), comm.size() / squarest_rows(comm.size()))),
      line_(make_grid(system_, 1, comm.size())),
      matrix_(allocate(grid_, size_, size_, grid_block, grid_block)),
      own_columns_(allocate(line_, size_, width_ * comm.size(), size_, width_)),
      spread_columns_(allocate(grid_, size_, width_ * comm.size(), grid_block, grid_block)) {}

BlockCyclicMatrix::~BlockCyclicMatrix() {
  Cblacs_gridexit(line_);
  Cblacs_gridexit(grid_);
  Cfree_blacs_system_handle(system_);
}

BlockCyclicMatrix::Array BlockCyclicMatrix::allocate(int context, int rows, int columns,
                                                     int row_block, int column_block) const {
  int grid_rows = 0;
  int grid_columns = 0;
  int row = 0;
  int column = 0;
  constexpr int first = 0;
  Cblacs_gridinfo(context, &grid_rows, &grid_columns, &row, &column);
  const int local_rows = std::max(1, numroc_(&rows, &row_block, &row, &first, &grid_rows));
  const Index local_columns =
      std::max(1, numroc_(&columns, &column_block, &column, &first, &grid_columns));
  return comm_.all_or_none([&] {
    // The solver's workspace is twice this, and counted in an int.
    if (local_rows * local_columns > std::numeric_limits<int>::max() / 3)
      throw InputError(
          "the covariance is too large for ScaLAPACK on so few ranks; use more ranks, or "
          "`eigensolver` subspace");
    return Array{{1, context, rows, columns, row_block, column_block, first, first, local_rows},
                 std::vector<double>(local_rows * local_columns)};
  });
}

void BlockCyclicMatrix::add_outer_products(const Matrix& columns) {
  constexpr double unit = 1;
  const int count = width_ * comm_.size();
  std::copy_n(columns.data(), columns.size(), own_columns_.values.begin());
  Cpdgemr2d(size_, count, own_columns_.values.data(), 1, 1, own_columns_.descriptor.data(),
            spread_columns_.values.data(), 1, 1, spread_columns_.descriptor.data(), line_);
  pdsyrk_("L", "N", &size_, &count, &unit, spread_columns_.values.data(), &one, &one,
          spread_columns_.descriptor.data(), &unit, matrix_.values.data(), &one, &one,
          matrix_.descriptor.data());
}

Eigensystem BlockCyclicMatrix::leading(Index count) {
  Array vectors = allocate(grid_, size_, size_, grid_block, grid_block);
  Vector values(size_);
  int info = 0;
  const auto solve = [&](double* work, int work_size, int* int_work, int int_work_size) {
    pdsyevd_("V", "L", &size_, matrix_.values.data(), &one, &one, matrix_.descriptor.data(),
             values.data(), vectors.values.data(), &one, &one, vectors.descriptor.data(), work,
             &work_size, int_work, &int_work_size, &info, 1, 1);
  };
  double wanted = 0;
  int int_wanted = 0;
  solve(&wanted, -1, &int_wanted, -1);
  // For small matrices the query asks too little, and the vectors then come out wrong in silence.
  const Index rows = matrix_.descriptor[8];
  const Index padding =
      std::min<Index>(2 * (rows + grid_block) * (local_size() / rows + grid_block), 1 << 22) +
      Index{size_} * grid_block;
  std::vector<double> work;
  comm_.fail_together([&] { work.resize(static_cast<Index>(wanted) + padding); });
  std::vector<int> int_work(int_wanted + 8 * size_);
  solve(work.data(), static_cast<int>(work.size()), int_work.data(),
        static_cast<int>(int_work.size()));
  comm_.fail_together([&] {
    if (info != 0) throw Error("ScaLAPACK's eigensolver failed; try `eigensolver` subspace");
  });

  // The redistribution counts its buffers' bytes in an int, so the vectors travel in panels.
  constexpr int most_panel_values = 1 << 22;
  const Index panel = std::max(1, most_panel_values / size_);
  Matrix largest;
  comm_.fail_together([&] { largest.resize(comm_.is_root() ? size_ : 0, count); });
  for (Index done = 0; done < count; done += panel) {
    const auto width = static_cast<int>(std::min(panel, count - done));
    Array gathered = allocate(line_, size_, width, size_, width);
    Cpdgemr2d(size_, width, vectors.values.data(), 1, static_cast<int>(size_ - done - width + 1),
              vectors.descriptor.data(), gathered.values.data(), 1, 1, gathered.descriptor.data(),
              line_);
    if (comm_.is_root())
      largest.middleCols(done, width) =
          Eigen::Map<const Matrix>(gathered.values.data(), size_, width).rowwise().reverse();
  }
  if (!comm_.is_root()) return {};
  return {values.tail(count).reverse(), std::move(largest)};
}

}  // namespace orthant::linalg
