#include "methods/method.hpp"

#include <fmt/format.h>

#include "base/names.hpp"
#include "linalg/dense.hpp"
#include "methods/nonneg/edges.hpp"
#include "methods/nonneg/known.hpp"
#include "methods/nonneg/nonneg.hpp"
#include "methods/white_space.hpp"
#include "metrics/metrics.hpp"
#include "mixture/admission.hpp"
#include "mixture/bounds.hpp"
#include "prepare/uncentred.hpp"

namespace orthant::nonneg {
namespace {

/// A cone needs no dimension for its mean, and so can have a source more than the data's rank.
bool may_fit_cone(const Options& options) {
  return is_refined(options) && options.refinement != Refinement::shape &&
         options.refinement != Refinement::floor;
}

bool knows_every_column(const Options& options) {
  return options.fixed_columns && !options.initial_mixing &&
         options.sources.value_or(0) <= options.fixed_columns->columns;
}

/// Only the mixtures can hold columns.
Options with_implied_refinement(Options options) {
  if (options.fixed_columns) options.refinement = Refinement::mixture;
  return options;
}

/// For columns that only noise takes below zero.
void clip_columns(methods::WhiteSpace::Sources& sources) {
  const Vector signs = sources.mixing.colwise().sum().cwiseSign();
  const Matrix columns = (sources.mixing * signs.asDiagonal()).cwiseMax(0);
  Matrix turn = linalg::inverse(sources.unmixing * columns);
  const Vector deviations = (turn * sources.map.matrix)
                                .rowwise()
                                .norm()
                                .cwiseQuotient(sources.map.matrix.rowwise().norm());
  turn = deviations.cwiseInverse().asDiagonal() * turn;
  sources = {sources.map.mixed(turn), columns * deviations.asDiagonal(), turn * sources.unmixing};
}

class NonnegSeparator : public methods::Separator {
 public:
  NonnegSeparator(const prepare::Frame& frame, const Options& options)
      : frame_(frame),
        options_(with_implied_refinement(options)),
        known_(known_columns(frame, options)),
        k_(frame.sources),
        white_(frame),
        weights_(prepare::used_weights(frame.span, frame.channels)) {
    const Index rank = frame.span.rank();
    if (is_refined(options) && k_ <= rank + (may_fit_cone(options) ? 1 : 0))
      uncentred_ = prepare::whiten_about_origin(frame.span, frame.axes, white_.whitening(),
                                                frame.channels, weights_, k_);
    if (k_ > rank && uncentred_.matrix.rows() == 0) white_.refuse_count();
    if (uncentred_.extra_row.rows() > 0)
      white_.add_coordinates(uncentred_.extra_row, uncentred_.extra_column);
    const bool must_be_mixture =
        options_.refinement == Refinement::mixture || options.positive_mixing;
    if (is_refined(options))
      view_ = mixture::view_of(frame, {must_be_mixture, options.offset.has_value(), known_});
    if (view_) {
      white_.add_coordinates_for(view_->rows());
    } else if (must_be_mixture) {
      throw InputError(frame.name +
                       ": a mixture needs two or more sources; raise `sources`, or drop "
                       "`refinement` and `positive_mixing`");
    }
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
    const auto& [found, outcome, refinement, fitted, mixing, rivals] = *solution;
    monitor.summary().choices["refinement"] = refinement ? to_name(*refinement) : "ica";
    monitor.summary().figures["signed"] = refinement ? 0 : 1;

    methods::WhiteSpace::Sources sources =
        white_.in_data_units(refinement ? found : white_.with_conventional_signs(found, fitted));
    if (refinement == Refinement::cone) {
      const Matrix weights = space.of_uncentred(found);
      sources.unmixing = weights * uncentred_.matrix;
      sources.mixing = uncentred_.inverse * linalg::inverse(weights);
    } else if (refinement == Refinement::mixture) {
      adopt(mixing, space.viewed, sources);
    } else if (options_.positive_mixing) {
      clip_columns(sources);
    }
    // Where the dark level is known or learned, so is the sources' zero.
    const Vector level = view_ ? view_->dark_level : Vector::Zero(weights_.size());
    const bool knows_zero =
        refinement == Refinement::mixture ||
        (refinement && (options_.offset || (refinement != Refinement::cone && !level.isZero(0))));
    if (knows_zero) sources.map.bias = sources.unmixing * (frame_.channels.mean - level);
    methods::Separation separation = white_.assemble(sources, outcome, fitted, known_.cols());
    if (knows_zero) adopt_dark_level(level, weights_, separation.model, monitor);
    if (refinement == Refinement::mixture) {
      measure_in(known_, view_->scale, separation);
      separation.model.channel_weights = to_list(view_->scale);
    }
    if (is_refined(options_))
      monitor.summary().ambiguity = to_list(ambiguity(to_matrix(separation.model.mixing), rivals));
    return separation;
  }

 private:
  /// Gives the sources a mixture's own columns, which stay non-negative.
  void adopt(const Matrix& columns, const AffineMap& viewed,
             methods::WhiteSpace::Sources& sources) const {
    const Matrix unmixing = mixture::unmixing_of(view_->rows() * columns);
    const Vector deviations = viewed.mixed(unmixing).matrix.rowwise().norm().cwiseQuotient(
        sources.map.matrix.rowwise().norm());
    sources.unmixing = deviations.cwiseInverse().asDiagonal() * unmixing * view_->rows();
    sources.mixing = columns * deviations.asDiagonal();
    // A channel that repeats others follows them.
    for (Index j = 0; j < columns.rows(); ++j)
      if (view_->scale(j) == 0)
        sources.mixing.row(j) =
            frame_.span.dewhitening.row(j) * frame_.span.whitening * sources.mixing;
  }

  /// For each column, the furthest that a rival's lies from it.
  Vector ambiguity(const Matrix& mixing, const std::vector<Matrix>& rivals) const {
    Vector angles = Vector::Zero(k_);
    for (const Matrix& rival : rivals)
      angles = angles.cwiseMax(
          mixture::angles_to(weights_.asDiagonal() * mixing, weights_.asDiagonal() * rival));
    return angles;
  }

  Space make_space() const {
    const Vector& mean = white_.whitening().mean;
    const Index kept = mean.size();
    const Index rank = frame_.span.rank();
    Space space{{Matrix::Identity(kept, projection().rows()), mean}};
    if (!is_refined(options_)) return space;
    space.uncentred = {uncentred_.matrix * white_.inverse(),
                       uncentred_.matrix * frame_.channels.mean};
    space.inverse = white_.inverse();
    space.uncentred_inverse = uncentred_.inverse;
    if (view_) {
      space.view = &*view_;
      space.viewed = {view_->rows() * white_.inverse(),
                      view_->rows() * (frame_.channels.mean - view_->dark_level)};
    }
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
  Options options_;
  Matrix known_;
  Index k_;
  methods::WhiteSpace white_;
  Vector weights_;
  prepare::Uncentred uncentred_;
  std::optional<mixture::View> view_;
};

class NonnegMethod : public methods::Definition {
  Facts facts() const override {
    return {"sources are never negative",
            {Optimizer::lbfgs, Optimizer::gradient, Optimizer::pca},
            {"refinement", "step", "positive_mixing", "fixed_columns", "offset", "abundances"}};
  }

  void check(const Options& options) const override {
    const bool has_fixed_step = options.optimizer != Optimizer::lbfgs;
    if (has_fixed_step && options.refinement.value_or(Refinement::none) != Refinement::none)
      throw InputError("`refinement`: only `optimizer` lbfgs refines; drop it");
    if (options.step && !has_fixed_step)
      throw InputError("`step`: only `optimizer` gradient and pca take a fixed step; drop it");
    const char* const constraint = options.fixed_columns ? "fixed_columns" : "positive_mixing";
    if ((options.fixed_columns || options.positive_mixing) &&
        (has_fixed_step ||
         (options.refinement.value_or(Refinement::mixture) != Refinement::mixture &&
          options.refinement != Refinement::automatic)))
      throw InputError(fmt::format(
          "`{}` may need the mixture refinement; drop `refinement` and `optimizer`", constraint));
    if (knows_every_column(options) && (options.restarts > 0 || options.init != Init::automatic))
      throw InputError(
          "every column is in `fixed_columns`, so there is no search; drop `restarts` and `init`, "
          "or "
          "raise `sources`");
  }

  prepare::Needs needs(const Options& given) const override {
    if (knows_every_column(given)) return {.most_sources = given.fixed_columns->columns};
    const Options options = with_implied_refinement(given);
    prepare::Needs own = Definition::needs(options);
    own.trusts_gap = true;
    own.fits_fractions = may_fit_cone(options);
    own.screening = is_refined(options);
    if (is_refined(options) && !options.positive_mixing &&
        options.refinement.value_or(Refinement::automatic) == Refinement::automatic)
      own.levels = prepare::Levels::own_if_signed;
    return own;
  }

  std::unique_ptr<methods::Separator> separator(const prepare::Frame& frame,
                                                const Options& options) const override {
    if (knows_every_column(options)) return known_separator(frame, options);
    return std::make_unique<NonnegSeparator>(frame, options);
  }

  methods::Assumptions assumptions(const Options& /*options*/,
                                   const Summary& summary) const override {
    const std::string& refinement = summary.choices.at("refinement");
    if (refinement == "known")
      return {.sources_are_independent = false,
              .sources_are_non_negative = true,
              .columns_are_known = true};
    return {.sources_are_independent = refinement != "cone" && refinement != "mixture",
            .sources_are_non_negative = refinement != "ica",
            .sources_are_grounded = refinement == "none" || refinement == "cone",
            .is_physical_mixture = refinement == "mixture"};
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
