#include "parallel/memory.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

#include "base/environment.hpp"
#include "parallel/ranks.hpp"

namespace orthant::parallel {
namespace {

constexpr Index unlimited = std::numeric_limits<Index>::max();

Index available_on_node() {
  std::ifstream file("/proc/meminfo");
  Index kibibytes = 0;
  for (std::string word; file >> word;)
    if (word == "MemAvailable:" && file >> kibibytes) return kibibytes * 1024;
  return unlimited;
}

/// The tightest limit on the way up from this process's group, in version 1 or 2.
Index control_group_limit() {
  Index limit = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && line.find(":memory:") == std::string::npos) continue;
    const std::string mount = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (std::filesystem::path group = line.substr(line.find(":/") + 1);;
         group = group.parent_path()) {
      std::ifstream file(mount + group.string() +
                         (is_unified ? "/memory.max" : "/memory.limit_in_bytes"));
      if (Index bytes = 0; file >> bytes) limit = std::min(limit, bytes);
      if (group == group.parent_path()) break;
    }
  }
  return limit;
}

Index slurm_grant() {
  const Index mebibytes = std::max(
      number_in_environment("SLURM_MEM_PER_NODE"),
      number_in_environment("SLURM_MEM_PER_CPU") * number_in_environment("SLURM_CPUS_ON_NODE"));
  return mebibytes > 0 ? mebibytes << 20 : unlimited;
}

}  // namespace

Index memory_per_rank(const Ranks& comm) {
  return std::min({available_on_node(), control_group_limit(), slurm_grant()}) / comm.node().size();
}

}  // namespace orthant::parallel
