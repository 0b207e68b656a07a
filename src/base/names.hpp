#pragma once

#include <orthant/options.hpp>
#include <orthant/output.hpp>
#include <orthant/result.hpp>
#include <string>
#include <utility>
#include <vector>

/// How the command line and the result file spell each choice.
namespace orthant {

template <class Enum>
using Names = std::vector<std::pair<std::string, Enum>>;

inline Names<Method> names(Method /*kind*/) {
#define ORTHANT_NAMED(name) {#name, Method::name},
  return {ORTHANT_METHODS(ORTHANT_NAMED)};
#undef ORTHANT_NAMED
}

inline Names<Optimizer> names(Optimizer /*kind*/) {
  return {{"lbfgs", Optimizer::lbfgs},
          {"gradient", Optimizer::gradient},
          {"pca", Optimizer::pca},
          {"em", Optimizer::em},
          {"adaptive-em", Optimizer::adaptive_em},
          {"bfgs", Optimizer::bfgs},
          {"vb-em", Optimizer::vb_em},
          {"fastica", Optimizer::fastica}};
}

inline Names<Refinement> names(Refinement /*kind*/) {
  return {{"auto", Refinement::automatic},  {"shape", Refinement::shape},
          {"floor", Refinement::floor},     {"cone", Refinement::cone},
          {"mixture", Refinement::mixture}, {"none", Refinement::none}};
}

inline Names<Eigensolver> names(Eigensolver /*kind*/) {
  return {{"auto", Eigensolver::automatic},
          {"root", Eigensolver::root},
          {"scalapack", Eigensolver::scalapack},
          {"subspace", Eigensolver::subspace}};
}

inline Names<Init> names(Init /*kind*/) {
  return {{"auto", Init::automatic}, {"identity", Init::identity}, {"random", Init::random}};
}

inline Names<Precision> names(Precision /*kind*/) {
  return {{"single", Precision::float32}, {"double", Precision::float64}};
}

inline Names<Device> names(Device /*kind*/) {
  return {{"cpu", Device::cpu}, {"cuda", Device::cuda}};
}

inline Names<Join> names(Join /*kind*/) {
  return {{"samples", Join::samples}, {"channels", Join::channels}};
}

inline Names<NoiseModel> names(NoiseModel /*kind*/) {
  return {{"isotropic", NoiseModel::isotropic},
          {"diagonal", NoiseModel::diagonal},
          {"full", NoiseModel::full}};
}

inline Names<EStep> names(EStep /*kind*/) {
  return {{"shared-ep", EStep::shared_ep},
          {"per-sample-ep", EStep::per_sample_ep},
          {"mean-field", EStep::mean_field},
          {"linear-response", EStep::linear_response},
          {"exact", EStep::exact}};
}

inline Names<Abundances> names(Abundances /*kind*/) {
  return {{"nonnegative", Abundances::nonnegative}, {"fractions", Abundances::fractions}};
}

inline Names<Termination> names(Termination /*kind*/) {
  return {{"converged", Termination::converged},
          {"iteration_limit", Termination::iteration_limit},
          {"stalled", Termination::stalled}};
}

template <class Enum>
requires std::is_enum_v<Enum> std::string to_name(Enum value) {
  for (const auto& [name, candidate] : names(value))
    if (candidate == value) return name;
  return "unknown";
}

template <class Enum>
std::vector<std::string> to_names(const std::vector<Enum>& values) {
  std::vector<std::string> all;
  all.reserve(values.size());
  for (const Enum value : values) all.push_back(to_name(value));
  return all;
}

template <class Enum>
std::optional<Enum> named(const std::string& text) {
  for (const auto& [name, value] : names(Enum{}))
    if (name == text) return value;
  return std::nullopt;
}

}  // namespace orthant
