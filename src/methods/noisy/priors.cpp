#include "methods/noisy/priors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <orthant/error.hpp>
#include <span>
#include <sstream>

namespace orthant::noisy {
namespace {

using kernels::MixturePrior;

/// Keeps a learned component from collapsing onto a few samples.
constexpr double least_variance = 1e-4;

auto components(auto& mixture) { return std::span(mixture.components).first(mixture.count); }

kernels::NamedPriors<Prior> named_priors() {
  kernels::NamedPriors<Prior> all;
  const auto add = [&](const auto& own) { all.insert(all.end(), own.begin(), own.end()); };
  [&]<class... Kinds>(const std::variant<Kinds...>& /*any*/) {
    (add(Kinds::named()), ...);
  }(Prior());
  return all;
}

MixturePrior parse_mixture(const std::string& text) {
  MixturePrior mixture;
  std::istringstream stream(text.substr(text.find(':')));
  double total = 0;
  for (char colon = 0; stream >> colon;) {
    MixturePrior::Component part;
    char slash = 0;
    char second_slash = 0;
    stream >> part.weight >> slash >> part.mean >> second_slash >> part.variance;
    if (!stream || colon != ':' || slash != '/' || second_slash != '/' || !(part.weight > 0) ||
        !(part.variance >= 0) || mixture.count == MixturePrior::most_components)
      throw InputError(fmt::format(
          "`priors` {}: write up to 8 components as mixture:WEIGHT/MEAN/VARIANCE:..., such as "
          "mixture:0.5/0/1:0.5/0/0.01",
          text));
    total += part.weight;
    mixture.components[mixture.count++] = part;
  }
  for (auto& part : components(mixture)) part.weight /= total;
  const double deviation = shape_of(mixture).deviation;
  if (!(deviation > 0 && std::isfinite(deviation)))
    throw InputError(fmt::format("`priors` {}: has no variance; widen a component", text));
  rescale(mixture, 1 / deviation);
  return mixture;
}

}  // namespace

Prior parse_prior(const std::string& text) {
  if (text.starts_with("mixture:")) return parse_mixture(text);
  for (const auto& [name, prior] : named_priors())
    if (name == text) return prior;
  throw InputError(
      fmt::format("`priors` {}: unknown; choose from {}", text, fmt::join(prior_names(), ", ")));
}

std::vector<std::string> prior_names() {
  std::vector<std::string> names;
  for (const auto& [name, prior] : named_priors()) names.push_back(name);
  return names;
}

SourcePrior describe_prior(const Prior& prior) {
  const bool is_mixture = std::holds_alternative<MixturePrior>(prior);
  SourcePrior description{.scale = facts_of(prior).scale};
  for (const auto& [name, named] : named_priors())
    if (is_mixture ? named.index() == prior.index() : named == prior) description.name = name;
  if (!is_mixture) return description;
  for (const auto& [weight, mean, variance] : components(std::get<MixturePrior>(prior))) {
    description.weights.push_back(weight);
    description.means.push_back(mean);
    description.variances.push_back(variance);
  }
  return description;
}

Prior restore_prior(const SourcePrior& description) {
  if (description.name != "mixture") return parse_prior(description.name);
  MixturePrior mixture;
  mixture.count = static_cast<int>(description.weights.size());
  if (mixture.count < 1 || mixture.count > MixturePrior::most_components)
    throw InputError("the model's mixture prior needs 1 to 8 components");
  for (int c = 0; c < mixture.count; ++c)
    mixture.components[c] = {description.weights[c], description.means.at(c),
                             description.variances.at(c)};
  return mixture;
}

std::optional<MixturePrior> as_mixture(const Prior& prior) {
  return std::visit([](const auto& kind) { return kind.as_mixture(); }, prior);
}

kernels::PriorFacts facts_of(const Prior& prior) {
  return std::visit([](const auto& kind) { return kind.facts(); }, prior);
}

Shape shape_of(const MixturePrior& mixture) {
  const double centre = mixture.facts().mean;
  double second = 0;
  double third = 0;
  for (const auto& [weight, mean, variance] : components(mixture)) {
    const double shift = mean - centre;
    second += weight * (shift * shift + variance);
    third += weight * shift * (shift * shift + 3 * variance);
  }
  return {centre, std::sqrt(second), third / std::pow(second, 1.5)};
}

void rescale(MixturePrior& mixture, double factor) {
  for (auto& part : components(mixture)) {
    part.mean *= factor;
    part.variance *= factor * factor;
  }
}

void move_mixture(MixturePrior& mixture, const Vector& step) {
  double total = 0;
  for (Index c = 0; c < mixture.count; ++c) {
    auto& [weight, mean, variance] = mixture.components[c];
    total += weight = std::max(weight * std::exp(step(3 * c)), 1e-9);
    mean += step(3 * c + 1);
    variance = std::max(variance * std::exp(step(3 * c + 2)), least_variance);
  }
  for (auto& part : components(mixture)) part.weight /= total;
}

Vector strain_of(const MixturePrior& mixture) {
  const MixturePrior start = MixturePrior::named().front().second;
  Matrix strain(3, mixture.count);
  for (Index c = 0; c < mixture.count; ++c) {
    const auto& [weight, mean, variance] = start.components[c];
    const auto& part = mixture.components[c];
    strain.col(c) << std::log(part.weight / weight), part.mean - mean,
        std::log(part.variance / variance);
  }
  strain.row(0).array() -= strain.row(0).mean();
  return flatten(strain);
}

Vector mixture_em_step(const MixturePrior& mixture, const Vector& scores) {
  Vector step(scores.size());
  for (Index c = 0; c < mixture.count; ++c) {
    const auto& [weight, mean, variance] = mixture.components[c];
    const double share = std::max(weight + scores(3 * c), 1e-9);
    const double shift = variance * scores(3 * c + 1) / share;
    const double growth = 1 + 2 * scores(3 * c + 2) / share - shift * shift / variance;
    step.segment<3>(3 * c) << std::log(share / weight), shift, std::log(std::max(growth, 1e-3));
  }
  return step;
}

}  // namespace orthant::noisy
