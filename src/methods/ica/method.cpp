#include "methods/method.hpp"

#include "methods/ica/ica.hpp"
#include "methods/white_space.hpp"

namespace orthant::ica {
namespace {

class IcaSeparator : public methods::Separator {
 public:
  IcaSeparator(const prepare::Frame& frame, const Options& options)
      : options_(options), space_(frame) {
    if (frame.sources > frame.span.rank()) space_.refuse_count();
  }

  const Matrix& projection() const override { return space_.projection(); }

  std::optional<methods::Separation> separate(const methods::Search& search,
                                              optimize::Monitor& monitor) const override {
    const samples::Population all = methods::WhiteSpace::population(search);
    const Solution found =
        solve(all, projection().rows(), space_.start(search, options_), options_, monitor);
    const AffineMap sources = AffineMap{found.unmixing, {}}.standardized(all.moments);
    return space_.assemble(
        space_.in_data_units(space_.with_conventional_signs(sources, all.samples)), found.outcome,
        all.samples);
  }

 private:
  const Options& options_;
  methods::WhiteSpace space_;
};

class IcaMethod : public methods::Definition {
  Facts facts() const override {
    return {"signed sources", {Optimizer::lbfgs, Optimizer::fastica}};
  }

  prepare::Needs needs(const Options& options) const override {
    prepare::Needs own = Definition::needs(options);
    own.screening = true;
    own.levels = prepare::Levels::own;
    return own;
  }

  std::unique_ptr<methods::Separator> separator(const prepare::Frame& frame,
                                                const Options& options) const override {
    return std::make_unique<IcaSeparator>(frame, options);
  }
};

}  // namespace

const methods::Definition& definition() {
  static const IcaMethod method;
  return method;
}

}  // namespace orthant::ica
