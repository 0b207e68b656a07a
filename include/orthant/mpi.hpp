#pragma once

#include <mpi.h>

#include <orthant/communicator.hpp>
#include <orthant/result.hpp>

namespace orthant {

/// Owns a duplicate of an MPI communicator. Making it is collective, and so is destroying it before
/// MPI_Finalize.
class ORTHANT_API MpiCommunicator : public Communicator {
 public:
  explicit MpiCommunicator(MPI_Comm comm);
  MpiCommunicator(const MpiCommunicator&) = delete;
  MpiCommunicator& operator=(const MpiCommunicator&) = delete;
  ~MpiCommunicator() override;

  MPI_Comm native() const { return comm_; }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  std::unique_ptr<Communicator> node() const override;
  void sum(std::span<Index> values) const override;
  void min(std::span<Index> values) const override;
  void merge(std::span<std::byte> cells) const override;
  void broadcast(std::span<std::byte> bytes, int sender) const override;
  void exchange(const void* rows, std::span<const Index> sent_counts, void* received,
                std::span<const Index> received_counts, std::size_t row_bytes) const override;

 private:
  struct Adopt {};
  MpiCommunicator(Adopt /*tag*/, MPI_Comm comm);

  MPI_Comm comm_ = MPI_COMM_NULL;
  MPI_Datatype cell_type_ = MPI_DATATYPE_NULL;
  MPI_Op merge_ = MPI_OP_NULL;
  int rank_ = 0;
  int size_ = 1;
};

/// The short form of `fit`, for samples that are spread over the ranks of `comm` in rank order.
/// @param samples This rank's samples x channels values, sample by sample; may be empty.
ORTHANT_API Result fit(MPI_Comm comm, std::span<const float> samples, Index channels,
                       const Options& options = {});
ORTHANT_API Result fit(MPI_Comm comm, std::span<const double> samples, Index channels,
                       const Options& options = {});

}  // namespace orthant
