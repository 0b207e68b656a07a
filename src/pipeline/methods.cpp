#include "pipeline/methods.hpp"

#include <orthant/error.hpp>

#include "names.hpp"

namespace orthant {
namespace pipeline {

// Each is in a file of its own.
// NOLINTBEGIN(readability-redundant-declaration): only where a folder is one unit.
std::unique_ptr<Separator> linear_separator(const Frame& frame, const Options& options,
                                            Journal& journal);
std::unique_ptr<Separator> noisy_separator(const Frame& frame, const Options& options,
                                           Journal& journal);
// NOLINTEND(readability-redundant-declaration)

const std::vector<MethodEntry>& methods() {
  using enum Optimizer;
  static const std::vector<MethodEntry> all{
      {Method::nonneg,
       "nonneg",
       "sources are never negative",
       {lbfgs, gradient, pca},
       true,
       false,
       linear_separator},
      {Method::noisy,
       "noisy",
       "x = A s + Gaussian noise",
       {lbfgs, em, adaptive_em, bfgs, vb_em},
       true,
       true,
       noisy_separator},
      {Method::ica, "ica", "signed sources", {lbfgs, fastica}, false, false, linear_separator}};
  return all;
}

const MethodEntry& method_of(const Options& options) {
  for (const MethodEntry& entry : methods())
    if (entry.method == options.method) return entry;
  throw InputError("unknown method");
}

}  // namespace pipeline

Names<Method> names(Method /*kind*/) {
  Names<Method> all;
  for (const pipeline::MethodEntry& entry : pipeline::methods())
    all.emplace_back(entry.name, entry.method);
  return all;
}

}  // namespace orthant
