#include <cmath>

#include "commands/commands.hpp"
#include "pipeline/resources.hpp"
#include "samples/pass.hpp"

namespace orthant::commands {
namespace {

/// The sum, the weighted sum and the count of the values that are not finite.
std::vector<double> sum_values(const samples::Team& team, const io::DatasetSource& source) {
  const samples::Share& share = source.share();
  std::vector<kernels::Buffer> buffers(team.threads);
  const auto add_block = [&](int thread, samples::Run /*run*/, Index block,
                             std::span<double> sums) {
    const kernels::Rows rows =
        source.read(share.start(block), share.length(block), buffers[thread]);
    std::array<double, 3> own{};
    Index weight = share.start(block) % 97;
    for (Index t = 0; t < rows.samples; ++t) {
      weight = weight == 97 ? 1 : weight + 1;
      if (const double value = rows.at(t, 0); std::isfinite(value)) {
        own[0] += value;
        own[1] += value * static_cast<double>(weight);
      } else {
        ++own[2];
      }
    }
    std::copy(own.begin(), own.end(), sums.begin());
  };
  return samples::sum_blocks(team, share, sizeof(double), 3, add_block);
}

}  // namespace

Checksums checksums(const parallel::Communicator& comm, const std::string& location) {
  const samples::Team team = pipeline::make_team(comm, {});
  const auto open = [&](io::DatasetSource::Values values) {
    return comm.all_or_none([&] {
      return io::DatasetSource(io::Location::parse(location), std::vector<Index>(), comm.rank(),
                               comm.size(), values);
    });
  };
  const std::vector<double> stored = sum_values(team, open(io::DatasetSource::Values::stored));
  const io::DatasetSource physical = open(io::DatasetSource::Values::physical);
  const std::vector<double> unpacked =
      physical.notes().empty() ? stored : sum_values(team, physical);
  return {stored[0], stored[1], stored[2], unpacked[0], unpacked[2]};
}

}  // namespace orthant::commands
