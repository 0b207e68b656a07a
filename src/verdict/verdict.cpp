#include "verdict/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

#include "linalg/dense.hpp"
#include "verdict/thresholds.hpp"
#include "verdict/wording.hpp"

namespace orthant::verdict {
namespace {

class Judge {
 public:
  Judge(const Evidence& evidence, Summary& summary)
      : shapes_(evidence.sources.shapes),
        correlation_(evidence.sources.correlation),
        mixing_(evidence.mixing),
        sums_(evidence.sums_of_amounts),
        assumptions_(evidence.assumptions),
        summary_(summary),
        k_(std::ssize(shapes_)),
        correlation_bound_(evidence.sources.correlation_bound()) {}

  void run() {
    check_convergence();
    if (k_ == 0) return doubt("the model is not finite");
    if (assumptions_.columns_are_known) {
      check_rank();
    } else {
      check_column_signs();
      check_collapse();
      if (assumptions_.sources_are_non_negative) check_opposition();
      check_extremes();
    }
    if (!assumptions_.noise_is_uneven) check_residual();
    if (assumptions_.is_physical_mixture) {
      check_data_signs();
    } else if (assumptions_.sources_are_non_negative) {
      check_source_signs();
    }
    if (assumptions_.sources_are_grounded) check_grounding();
    if (assumptions_.sources_are_independent) {
      check_gaussians();
      check_dependence();
    }
    check_sums();
    check_ambiguity();
    check_stability();
    summary_.figures["residual_share"] = mixing_.residual.share;
    summary_.figures["least_residual_share"] = mixing_.residual.least_share;
    summary_.figures["largest_correlation"] = correlation_.cwiseAbs().maxCoeff();
  }

 private:
  void doubt(const std::string& text) { summary_.doubts.push_back(text); }

  /// Records the sources under a kind of doubt, and names them.
  std::string blame(const std::string& kind, const std::vector<Index>& sources) {
    summary_.doubted_sources[kind] = sources;
    return name_sources(sources, k_);
  }

  std::vector<Index> sources_where(const std::function<bool(Index)>& holds) const {
    std::vector<Index> sources;
    for (Index i = 0; i < k_; ++i)
      if (holds(i)) sources.push_back(i);
    return sources;
  }

  void check_convergence() {
    if (summary_.termination == Termination::iteration_limit)
      doubt("the iteration limit came before the search converged; raise `max_iterations`");
    if (summary_.termination == Termination::stalled)
      doubt(
          "rounding stalled the search short of the tolerance; raise `tolerance`, or use "
          "`precision` double");
  }

  void check_column_signs() {
    if (!mixing_.is_negative_unlike_the_data) return;
    const Vector& parts = mixing_.negative_parts;
    const auto negative = sources_where([&](Index i) { return parts(i) > most_negative_part; });
    // More of the column is below zero than above.
    const bool is_upside_down = parts.maxCoeff() > std::sqrt(0.5);
    doubt(fmt::format(
        "the data is non-negative, yet the mixing of {} is not: up to {:.0f}% of a column's "
        "length lies below zero, so {}; try another `refinement` or another count of `sources`",
        blame("negative_column", negative), 100 * parts.maxCoeff(),
        is_upside_down ? "a source may be upside down" : "it may be a contrast of materials"));
  }

  /// The sources whose column lies within `degrees` of `sign` times another's, and which that other
  /// source works against. Such columns are no fault by themselves.
  std::vector<Index> cancelling_sources(double sign, double degrees) const {
    const double bound = std::cos(degrees * std::numbers::pi / 180);
    return sources_where([&](Index i) {
      return (sign * mixing_.cosines.col(i).array() > bound &&
              sign * correlation_.col(i).array() < -correlation_bound_)
          .any();
    });
  }

  void check_rank() {
    const linalg::Eigensystem system = linalg::eigensystem(mixing_.cosines);
    if (system.values(k_ - 1) > least_independence) return;
    const Vector shares = system.vectors.col(k_ - 1).cwiseAbs2();
    const auto involved =
        sources_where([&](Index i) { return shares(i) > notable_share * shares.maxCoeff(); });
    doubt(fmt::format(
        "the known columns of {} depend on each other, so their amounts are not unique; drop one",
        blame("dependent_columns", involved)));
  }

  void check_collapse() {
    const auto collapsed = cancelling_sources(1, collapsed_angle);
    if (!collapsed.empty())
      doubt(fmt::format(
          "the columns of {} have collapsed to within {} degrees of each other, and may be one "
          "material; lower `sources`",
          blame("collapsed", collapsed), collapsed_angle));
  }

  void check_opposition() {
    const auto opposed = cancelling_sources(-1, 180 - opposed_angle);
    if (!opposed.empty())
      doubt(
          fmt::format("{} rise together along nearly opposite columns, so they cancel, and may be "
                      "the two sides "
                      "of one signed source; try `refinement` floor, which allows a baseline",
                      blame("opposed", opposed)));
  }

  void check_residual() {
    const Residual& residual = mixing_.residual;
    if (assumptions_.columns_are_known && residual.excess_share > least_missing_share)
      return doubt(
          fmt::format("the known spectra leave {:.3g}% of the variance as a residual, where as "
                      "many others could leave {:.3g}%; if one is missing, raise `sources`; or "
                      "give a dark level as `offset`",
                      100 * residual.share, 100 * residual.least_share));
    if (residual.excess_share > notable_share)
      doubt(fmt::format(
          "the residual is {:.3g}% of the variance, where as many sources could leave {:.3g}%; the "
          "data may have a baseline, or a source that the model lacks",
          100 * residual.share, 100 * residual.least_share));
    if (residual.clear_share > notable_share)
      doubt(fmt::format(
          "the residual is more than noise: {} dimensions stand clear of that, and those left out "
          "hold {:.3g}% of the variance; raise `sources`",
          residual.clear_dimensions, 100 * residual.clear_share));
  }

  void check_data_signs() {
    if (mixing_.share_below_offset > notable_share)
      doubt(fmt::format(
          "{:.0f}% of the data's power lies below zero, where no physical mixture reaches; try "
          "another `refinement`, or `method` ica",
          100 * mixing_.share_below_offset));
  }

  void check_source_signs() {
    const auto two_sided = sources_where([&](Index i) { return shapes_[i].is_two_sided(); });
    if (!two_sided.empty())
      doubt(fmt::format(
          "many values of {} lie far below zero, from strong noise, too many `sources`, or a "
          "signed source; `method` noisy with a learned prior allows for noise and for both signs",
          blame("below_zero", two_sided)));
  }

  /// One source off the ground is still fixed by the others.
  void check_grounding() {
    const auto floating = sources_where([&](Index i) { return shapes_[i].is_afloat(); });
    if (floating.size() > 1)
      doubt(
          fmt::format("{} never come down to zero, so non-negativity does not determine them; try "
                      "`refinement` floor, which allows a baseline",
                      blame("afloat", floating)));
  }

  void check_gaussians() {
    const auto gaussian = sources_where([&](Index i) { return shapes_[i].looks_gaussian(k_); });
    if (gaussian.size() > 1)
      doubt(fmt::format("{} look Gaussian, and independence cannot tell such sources apart",
                        blame("gaussian", gaussian)));
  }

  void check_dependence() {
    const Matrix sizes = correlation_.cwiseAbs();
    const auto dependent =
        sources_where([&](Index i) { return sizes.col(i).maxCoeff() > correlation_bound_; });
    if (!dependent.empty())
      doubt(fmt::format("{} correlate by up to {:.2f}, though the model takes them as independent",
                        blame("dependent", dependent), sizes.maxCoeff()));
  }

  void check_sums() {
    const Index off = (sums_.array() > most_sum || sums_.array() < 1 / most_sum).count();
    const double share =
        static_cast<double>(off) / static_cast<double>(std::max<Index>(sums_.size(), 1));
    if (share > most_unclosed_share)
      doubt(fmt::format(
          "the amounts of {:.0f}% of the samples sum to less than {} or more than {}, which "
          "fractions cannot fit; use `abundances` nonnegative, or spectra in the data's units",
          100 * share, 1 / most_sum, most_sum));
  }

  void check_extremes() {
    const auto spikes = sources_where([&](Index i) { return shapes_[i].is_spike(); });
    if (!spikes.empty())
      doubt(fmt::format(
          "a handful of samples make up {}; if they are faults, leave them out with `fit_masks`",
          blame("extreme", spikes)));
  }

  void check_ambiguity() {
    const std::vector<double>& angles = summary_.ambiguity;
    if (std::ssize(angles) != k_) return;
    const double largest = to_vector(angles).maxCoeff();
    if (!(to_vector(angles).mean() > most_ambiguity || largest > 2 * most_ambiguity)) return;
    const auto ambiguous = sources_where([&](Index i) { return angles[i] > most_ambiguity; });
    doubt(fmt::format(
        "other admissible solutions lie up to {:.0f} degrees away, so the data does not "
        "settle {}",
        largest, blame("ambiguous", ambiguous)));
  }

  void check_stability() {
    const std::vector<double>& stability = summary_.stability;
    if (std::ssize(stability) != k_) return;
    const auto unstable = sources_where([&](Index i) { return stability[i] < least_stability; });
    if (!unstable.empty())
      doubt(fmt::format(
          "restarts on parts of the data do not repeat {}; they have less data than the fit, so "
          "read each source's stability as a ranking",
          blame("unstable", unstable)));
  }

  const std::vector<SourceShape>& shapes_;
  const Matrix& correlation_;
  const MixingEvidence& mixing_;
  const Vector& sums_;
  const methods::Assumptions& assumptions_;
  Summary& summary_;
  Index k_;
  double correlation_bound_;
};

}  // namespace

Evidence examine(const prepare::Frame& frame, const methods::Separation& separation,
                 const methods::Assumptions& assumptions) {
  const Model& model = separation.model;
  if (!to_matrix(model.mixing).allFinite() || !to_matrix(model.unmixing).allFinite()) return {};
  return {assumptions, examine_sources(separation),
          examine_mixing(frame, model, assumptions, separation.fitted.count())};
}

void judge(const Evidence& evidence, Summary& summary) { Judge(evidence, summary).run(); }

}  // namespace orthant::verdict
