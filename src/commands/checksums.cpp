#include <cmath>

#include "commands/commands.hpp"
#include "samples/pass.hpp"

namespace orthant::commands {
namespace {

/// The sum, the weighted sum and the count of the values that are not finite.
std::vector<double> sum_values(const parallel::Communicator& comm, const std::string& location,
                               io::DatasetSource::Values values) {
  const io::DatasetSource source = comm.all_or_none([&] {
    return io::DatasetSource(io::Location::parse(location), std::vector<Index>(), comm.rank(),
                             comm.size(), values);
  });
  const samples::Share& share = source.share();
  kernels::Buffer buffer;
  return samples::sum_blocks(
      {comm}, share, sizeof(double), 3,
      [&](int /*thread*/, samples::Run /*run*/, Index block, std::span<double> sums) {
        const kernels::Rows rows = source.read(share.start(block), share.length(block), buffer);
        for (Index t = 0; t < rows.samples; ++t) {
          const double value = rows.at(t, 0);
          if (std::isfinite(value)) {
            sums[0] += value;
            sums[1] += value * static_cast<double>((share.start(block) + t) % 97 + 1);
          } else {
            ++sums[2];
          }
        }
      });
}

}  // namespace

Checksums checksums(const parallel::Communicator& comm, const std::string& location) {
  const std::vector<double> stored = sum_values(comm, location, io::DatasetSource::Values::stored);
  const std::vector<double> unpacked =
      sum_values(comm, location, io::DatasetSource::Values::physical);
  return {stored[0], stored[1], stored[2], unpacked[0], unpacked[2]};
}

}  // namespace orthant::commands
