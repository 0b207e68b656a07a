#include "methods/method.hpp"

#include "base/names.hpp"
#include "linalg/dense.hpp"
#include "methods/nonneg/edges.hpp"
#include "methods/nonneg/nonneg.hpp"
#include "methods/white_space.hpp"
#include "metrics/metrics.hpp"
#include "prepare/uncentred.hpp"

namespace orthant::nonneg {
namespace {

class NonnegSeparator : public methods::Separator {
 public:
  NonnegSeparator(const prepare::Frame& frame, const Options& options)
      : frame_(frame),
        options_(options),
        k_(frame.sources),
        white_(frame),
        weights_(prepare::used_weights(frame.span, frame.channels)) {
    const Index rank = frame.span.rank();
    const Refinement wanted = options.refinement.value_or(Refinement::automatic);
    const bool may_use_cone = wanted == Refinement::automatic || wanted == Refinement::cone;
    if (is_refined(options) && k_ <= rank + (may_use_cone ? 1 : 0))
      uncentred_ = prepare::whiten_about_origin(frame.span, frame.axes, white_.whitening(),
                                                frame.channels, weights_, k_);
    if (k_ > rank && uncentred_.matrix.rows() == 0) white_.refuse_count();
    if (uncentred_.extra_row.rows() > 0)
      white_.add_coordinates(uncentred_.extra_row, uncentred_.extra_column);
  }

  const Matrix& projection() const override { return white_.projection(); }

  std::optional<methods::Separation> separate(const methods::Search& search,
                                              optimize::Monitor& monitor) const override {
    const samples::Population all = methods::WhiteSpace::population(search);
    Space space = make_space();
    space.suits_signed_sources = search.is_on_part || !frame_.rests_on_gap;
    const std::optional<Solution> solution =
        solve(all, space, white_.start(search, options_), options_, monitor);
    if (!solution) return std::nullopt;
    const auto& [found, outcome, refinement, fitted] = *solution;
    monitor.summary().choices["refinement"] = refinement ? to_name(*refinement) : "ica";
    monitor.summary().figures["signed"] = refinement ? 0 : 1;

    methods::WhiteSpace::Sources sources =
        white_.in_data_units(refinement ? found : white_.with_conventional_signs(found, fitted));
    if (refinement == Refinement::cone) {
      const Matrix weights = found.matrix * space.uncentred.matrix.transpose() +
                             found.bias * space.uncentred.bias.transpose();
      sources.unmixing = weights * uncentred_.matrix;
      sources.mixing = uncentred_.inverse * linalg::inverse(weights);
    }
    return white_.assemble(sources, outcome, fitted);
  }

 private:
  Space make_space() const {
    const Vector& mean = white_.whitening().mean;
    const Index kept = mean.size();
    const Index rank = frame_.span.rank();
    Space space{{Matrix::Identity(kept, projection().rows()), mean}};
    if (!is_refined(options_)) return space;
    space.uncentred = {uncentred_.matrix * white_.inverse(),
                       uncentred_.matrix * frame_.channels.mean};
    space.to_channels = way_to_channels(frame_, white_.inverse());
    const Vector widths = reciprocals(weights_);
    const Matrix scaled = projection() * widths.asDiagonal();
    const Vector& variances = frame_.axes.variances;
    space.noise.pattern = scaled * scaled.transpose();
    if (kept < rank) {
      space.noise.variance = (variances.tail(rank - kept).sum() + frame_.span.unseen_variance) /
                             static_cast<double>(rank - kept + frame_.span.unseen);
      space.noise.largest_variance = uncentred_.first_left_out;
    }
    space.lost_a_dimension =
        kept < k_ || (kept < rank && variances(k_ - 1) < 2 * variances(k_) && uncentred_.gap > 1.5);
    return space;
  }

  const prepare::Frame& frame_;
  const Options& options_;
  Index k_;
  methods::WhiteSpace white_;
  Vector weights_;
  prepare::Uncentred uncentred_;
};

class NonnegMethod : public methods::Definition {
  Facts facts() const override {
    return {"sources are never negative",
            {Optimizer::lbfgs, Optimizer::gradient, Optimizer::pca},
            {"refinement", "step"}};
  }

  void check(const Options& options) const override {
    const bool has_fixed_step = options.optimizer != Optimizer::lbfgs;
    if (has_fixed_step && options.refinement.value_or(Refinement::none) != Refinement::none)
      throw InputError("`refinement`: only `optimizer` lbfgs refines; drop it");
    if (options.step && !has_fixed_step)
      throw InputError("`step`: only `optimizer` gradient and pca take a fixed step; drop it");
  }

  prepare::Needs needs(const Options& options) const override {
    prepare::Needs own = Definition::needs(options);
    own.trusts_gap = true;
    own.screening = is_refined(options);
    if (options.refinement.value_or(Refinement::automatic) == Refinement::automatic &&
        is_refined(options))
      own.levels = prepare::Levels::own_if_signed;
    return own;
  }

  std::unique_ptr<methods::Separator> separator(const prepare::Frame& frame,
                                                const Options& options) const override {
    return std::make_unique<NonnegSeparator>(frame, options);
  }

  /// Those of the paper's experiment, in which the objective is its cost.
  std::map<std::string, double> errors(const Options& options, const optimize::Monitor::Step& step,
                                       const Matrix& true_mixing) const override {
    if (is_refined(options)) return {};
    return {{"e_mse", 2 * step.objective / static_cast<double>(true_mixing.rows())},
            {"e_white", metrics::orthogonality_error(true_mixing)}};
  }
};

}  // namespace

const methods::Definition& definition() {
  static const NonnegMethod method;
  return method;
}

}  // namespace orthant::nonneg
