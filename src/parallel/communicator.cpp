#include "parallel/communicator.hpp"

#include <algorithm>
#include <limits>
#include <new>
#include <orthant/error.hpp>
#include <string>

namespace orthant::parallel {
namespace {

static_assert(sizeof(Index) == sizeof(std::int64_t));

/// The one place where a size narrows to MPI's int.
template <class Size>
int mpi_count(Size size) {
  if (std::cmp_greater(size, std::numeric_limits<int>::max()))
    throw std::length_error("a message between ranks exceeds 2^31 elements");
  return static_cast<int>(size);
}

MPI_Comm duplicate(MPI_Comm comm) {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(comm, &copy);
  return copy;
}

MPI_Datatype bytes_type(std::size_t bytes) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(mpi_count(bytes), MPI_BYTE, &type);
  MPI_Type_commit(&type);
  return type;
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature.
void merge_cells(void* terms, void* sums, int* count, MPI_Datatype* /*type*/) {
  for (int i = 0; i < *count; ++i)
    static_cast<OrderFreeSum::Cell*>(sums)[i].merge(static_cast<OrderFreeSum::Cell*>(terms)[i]);
}

/// How the rows that `rank` has in the partition `own` fall into each share of `other`.
std::vector<Index> overlaps(std::span<const Index> own, int rank, std::span<const Index> other) {
  const auto local = [&](Index row) { return std::clamp(row, own[rank], own[rank + 1]); };
  std::vector<Index> counts;
  for (std::size_t r = 0; r + 1 < other.size(); ++r)
    counts.push_back(local(other[r + 1]) - local(other[r]));
  return counts;
}

struct Pieces {
  std::vector<int> counts;
  std::vector<int> offsets;

  explicit Pieces(std::span<const Index> sizes) {
    Index offset = 0;
    for (const Index size : sizes) {
      counts.push_back(mpi_count(size));
      offsets.push_back(mpi_count(std::exchange(offset, offset + size)));
    }
  }
};

}  // namespace

Communicator::Communicator(MPI_Comm comm) : Communicator(Adopt{}, duplicate(comm)) {}

Communicator::Communicator(Adopt /*tag*/, MPI_Comm comm)
    : comm_(comm), cell_type_(bytes_type(sizeof(OrderFreeSum::Cell))) {
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
  MPI_Op_create(merge_cells, 1, &merge_cells_);
}

Communicator::~Communicator() {
  MPI_Op_free(&merge_cells_);
  MPI_Type_free(&cell_type_);
  MPI_Comm_free(&comm_);
}

Communicator Communicator::node() const {
  MPI_Comm shared = MPI_COMM_NULL;
  MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &shared);
  return {Adopt{}, shared};
}

void Communicator::sum(OrderFreeSum& sums) const {
  const auto timing = spend(Activity::reduction);
  const auto cells = sums.cells();
  MPI_Allreduce(MPI_IN_PLACE, cells.data(), mpi_count(cells.size()), cell_type_, merge_cells_,
                comm_);
}

void Communicator::sum(std::span<Index> values) const {
  const auto timing = spend(Activity::reduction);
  MPI_Allreduce(MPI_IN_PLACE, values.data(), mpi_count(values.size()), MPI_INT64_T, MPI_SUM, comm_);
}

void Communicator::min(std::span<Index> values) const {
  const auto timing = spend(Activity::reduction);
  MPI_Allreduce(MPI_IN_PLACE, values.data(), mpi_count(values.size()), MPI_INT64_T, MPI_MIN, comm_);
}

std::vector<Index> Communicator::all_gather(Index value) const {
  const auto timing = spend(Activity::reduction);
  std::vector<Index> values(size_);
  MPI_Allgather(&value, 1, MPI_INT64_T, values.data(), 1, MPI_INT64_T, comm_);
  return values;
}

void Communicator::repartition(const void* rows, std::span<const Index> from, void* received,
                               std::span<const Index> to, std::size_t row_bytes) const {
  exchange(rows, overlaps(from, rank_, to), received, overlaps(to, rank_, from), row_bytes);
}

void Communicator::exchange(const void* rows, std::span<const Index> sent_counts, void* received,
                            std::span<const Index> received_counts, std::size_t row_bytes) const {
  const auto timing = spend(Activity::reduction);
  const Pieces send(sent_counts);
  const Pieces receive(received_counts);
  MPI_Datatype row = bytes_type(row_bytes);
  MPI_Alltoallv(rows, send.counts.data(), send.offsets.data(), row, received, receive.counts.data(),
                receive.offsets.data(), row, comm_);
  MPI_Type_free(&row);
}

void Communicator::broadcast_bytes(std::vector<std::byte>& message, int sender) const {
  const auto timing = spend(Activity::reduction);
  int size = mpi_count(message.size());
  MPI_Bcast(&size, 1, MPI_INT, sender, comm_);
  message.resize(size);
  MPI_Bcast(message.data(), size, MPI_BYTE, sender, comm_);
}

void Communicator::fail_together(const std::function<void()>& body) const {
  enum class Cause { input, stop, other };
  std::pair<Cause, std::string> failure;
  Index first_failed = rank_;
  try {
    body();
    first_failed = size_;
  } catch (const InputError& error) {
    failure = {Cause::input, error.what()};
  } catch (const Stopped& error) {
    failure = {Cause::stop, error.what()};
  } catch (const std::bad_alloc&) {
    failure = {Cause::other, "out of memory; spread the job over more nodes"};
  } catch (const std::exception& error) {
    failure = {Cause::other, error.what()};
  }
  min({&first_failed, 1});
  if (first_failed == size_) return;
  broadcast(failure, static_cast<int>(first_failed));
  if (failure.first == Cause::input) throw InputError(failure.second);
  if (failure.first == Cause::stop) throw Stopped(failure.second);
  throw Error(failure.second);
}

}  // namespace orthant::parallel
