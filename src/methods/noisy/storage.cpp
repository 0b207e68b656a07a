#include "methods/noisy/storage.hpp"

#include <algorithm>
#include <array>

#include "base/names.hpp"

namespace orthant::noisy {
namespace {

constexpr std::array component_parts{std::pair("/priors/weights", &SourcePrior::weights),
                                     std::pair("/priors/means", &SourcePrior::means),
                                     std::pair("/priors/variances", &SourcePrior::variances)};

}  // namespace

void write_noisy(Record& file, const NoisyModel& noisy) {
  const Table& noise = noisy.noise_covariance;
  if (noise.columns == 1) {
    file.write("/noise_covariance", noise.values);
  } else {
    file.write("/noise_covariance", noise);
  }
  const Index k = std::ssize(noisy.priors);
  Index widest = 1;
  std::vector<std::string> kinds;
  std::vector<double> scales;
  std::vector<double> precisions;
  for (const SourcePrior& prior : noisy.priors) {
    widest = std::max(widest, std::ssize(prior.weights));
    kinds.push_back(prior.name);
    scales.push_back(prior.scale);
    precisions.push_back(prior.precision);
  }
  for (const auto& [path, member] : component_parts) {
    Table table{k, widest, std::vector<double>(k * widest)};
    for (Index i = 0; i < k; ++i)
      std::copy((noisy.priors[i].*member).begin(), (noisy.priors[i].*member).end(),
                &table.values[i * widest]);
    file.write(path, table);
  }
  file.write("/priors/scales", scales);
  file.write("/priors/site_precisions", precisions);
  file.add_attributes("/priors", {{"names", kinds}});
  file.add_attributes("/", {{"e_step", to_name(noisy.e_step)}});
}

NoisyModel read_noisy(const Record& file, Index d, Index k) {
  const Index noise_columns = file.read("/noise_covariance").columns == 1 ? 1 : d;
  const Table scales = file.read_finite("/priors/scales", k, 1);
  const Table precisions = file.read_finite("/priors/site_precisions", k, 1);
  const auto kinds = attribute<std::vector<std::string>>(file.attributes("/priors"), "names")
                         .value_or(std::vector<std::string>());
  const auto e_step =
      named<EStep>(attribute<std::string>(file.attributes("/"), "e_step").value_or(""));
  if (!e_step || std::ssize(kinds) != k)
    throw InputError(file.name() +
                     ": the priors' names or the E-step are missing; the result is damaged");
  NoisyModel noisy{file.read_finite("/noise_covariance", d, noise_columns), {}, *e_step};
  for (Index i = 0; i < k; ++i)
    noisy.priors.push_back(
        {.name = kinds[i], .scale = scales(i, 0), .precision = precisions(i, 0)});
  const Table weights = file.read("/priors/weights");
  for (const auto& [name, member] : component_parts) {
    const Table table = file.read_finite(name, k, weights.columns);
    for (Index i = 0; i < k; ++i)
      for (Index c = 0; c < table.columns && weights(i, c) > 0; ++c)
        (noisy.priors[i].*member).push_back(table(i, c));
  }
  return noisy;
}

}  // namespace orthant::noisy
