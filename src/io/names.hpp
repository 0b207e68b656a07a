#pragma once

#include <orthant/options.hpp>
#include <orthant/result.hpp>
#include <string>
#include <utility>
#include <vector>

/// How the command line and the result file spell each choice.
namespace orthant::io {

template <class Enum>
using Names = std::vector<std::pair<std::string, Enum>>;

inline Names<Method> names(Method /*kind*/) { return {{"nonneg", Method::nonneg}}; }

inline Names<Optimizer> names(Optimizer /*kind*/) {
  return {{"lbfgs", Optimizer::lbfgs}, {"gradient", Optimizer::gradient}, {"pca", Optimizer::pca}};
}

inline Names<Init> names(Init /*kind*/) {
  return {{"auto", Init::automatic}, {"identity", Init::identity}, {"random", Init::random}};
}

inline Names<Precision> names(Precision /*kind*/) {
  return {{"single", Precision::float32}, {"double", Precision::float64}};
}

inline Names<Termination> names(Termination /*kind*/) {
  return {{"converged", Termination::converged},
          {"iteration_limit", Termination::iteration_limit},
          {"stalled", Termination::stalled}};
}

template <class Enum>
requires std::is_enum_v<Enum> std::string name_of(Enum value) {
  for (const auto& [name, named] : names(value))
    if (named == value) return name;
  return "unknown";
}

}  // namespace orthant::io
