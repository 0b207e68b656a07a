#include <limits>
#include <orthant/mpi.hpp>
#include <utility>

namespace orthant {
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

MpiCommunicator::MpiCommunicator(MPI_Comm comm) : MpiCommunicator(Adopt{}, duplicate(comm)) {}

MpiCommunicator::MpiCommunicator(Adopt /*tag*/, MPI_Comm comm)
    : comm_(comm), cell_type_(bytes_type(cell_bytes)) {
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
  // NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature.
  MPI_Op_create([](void* terms, void* sums, int* count,
                   MPI_Datatype* /*type*/) { merge_cells(terms, sums, *count); },
                1, &merge_);
}

MpiCommunicator::~MpiCommunicator() {
  // One that lives in main outlasts MPI_Finalize, which has freed all this.
  int is_finalized = 0;
  MPI_Finalized(&is_finalized);
  if (is_finalized != 0) return;
  MPI_Op_free(&merge_);
  MPI_Type_free(&cell_type_);
  MPI_Comm_free(&comm_);
}

std::unique_ptr<Communicator> MpiCommunicator::node() const {
  MPI_Comm shared = MPI_COMM_NULL;
  MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &shared);
  return std::unique_ptr<Communicator>(new MpiCommunicator(Adopt{}, shared));
}

void MpiCommunicator::sum(std::span<Index> values) const {
  MPI_Allreduce(MPI_IN_PLACE, values.data(), mpi_count(values.size()), MPI_INT64_T, MPI_SUM, comm_);
}

void MpiCommunicator::min(std::span<Index> values) const {
  MPI_Allreduce(MPI_IN_PLACE, values.data(), mpi_count(values.size()), MPI_INT64_T, MPI_MIN, comm_);
}

void MpiCommunicator::merge(std::span<std::byte> cells) const {
  MPI_Allreduce(MPI_IN_PLACE, cells.data(), mpi_count(cells.size() / cell_bytes), cell_type_,
                merge_, comm_);
}

void MpiCommunicator::broadcast(std::span<std::byte> bytes, int sender) const {
  MPI_Bcast(bytes.data(), mpi_count(bytes.size()), MPI_BYTE, sender, comm_);
}

void MpiCommunicator::exchange(const void* rows, std::span<const Index> sent_counts, void* received,
                               std::span<const Index> received_counts,
                               std::size_t row_bytes) const {
  const Pieces send(sent_counts);
  const Pieces receive(received_counts);
  MPI_Datatype row = bytes_type(row_bytes);
  MPI_Alltoallv(rows, send.counts.data(), send.offsets.data(), row, received, receive.counts.data(),
                receive.offsets.data(), row, comm_);
  MPI_Type_free(&row);
}

}  // namespace orthant
