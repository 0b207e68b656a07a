#include "methods/nonneg/judge.hpp"

#include <fmt/format.h>

#include "linalg/dense.hpp"
#include "mixture/admission.hpp"
#include "mixture/constants.hpp"

namespace orthant::nonneg {
namespace {

class Judge {
 public:
  Judge(const samples::Population& all, samples::Population& pilot, const Space& space,
        const std::optional<Matrix>& start, const Options& options, optimize::Monitor& monitor)
      : all_(pilot.samples.is_all() ? pilot : all),
        pilot_(pilot),
        space_(space),
        seed_(options.seed),
        trials_(pilot, space, start, options, monitor) {}

  Choice choose() {
    if (!has_all_dimensions()) return among_cones(std::nullopt, lost_dimension);
    std::optional<Candidate> independent = trials_.independent(Refinement::automatic);
    if (!independent) return {Signed{}};
    const Findings found = examine(*independent);
    // Signed sources are the last resort, so of data that may be a mixture they must be
    // independent.
    if (!independent->edges.look_non_negative() && !sums_to_one() &&
        (space_.view == nullptr || !found.is_dependent()))
      return {Signed{}};
    if (!found.objection.empty()) return among_cones(std::move(independent), found.objection);
    if (found.is_settled || space_.view == nullptr)
      return {*independent, "the sources are independent"};

    // Many materials that exclude each other depend only weakly in pairs. Evidence of zero is that
    // of no cone at all, which is what sources on a baseline show.
    Mixture family = propose_mixtures();
    const Matrix mixing = mixing_of(*independent);
    const double evidence = std::max(family->evidence_for(mixing), 0.0);
    if (family->candidates()[0].evidence > evidence + mixture::rival_margin)
      return best_of(std::move(family),
                     "a mixture explains the data better than independent sources");
    return {*independent, "the sources are nearly independent", rivals_in(*family, 0, evidence)};
  }

  Choice impose(Refinement wanted) {
    if (wanted == Refinement::mixture) return best_of(propose_mixtures(), {});
    Candidate candidate = wanted == Refinement::cone || !has_all_dimensions()
                              ? trials_.cone()
                              : trials_.independent(wanted).value();
    std::vector<Matrix> rivals;
    if (space_.view != nullptr && !examine(candidate).is_settled) {
      const Mixture family = propose_mixtures();
      rivals = rivals_in(
          *family, 0,
          std::max(family->evidence_for(mixing_of(candidate)), family->candidates()[0].evidence));
    }
    return {std::move(candidate), {}, std::move(rivals)};
  }

 private:
  static constexpr const char* lost_dimension =
      "centring removes a dimension, as when the sources sum to one";

  /// Of a candidate that takes the sources to be independent and non-negative.
  struct Findings {
    double information = 0;
    bool has_negative_columns = false;
    /// Why it is not admissible; empty if it is.
    std::string objection;
    /// Whether it is so plainly right that no other family need be tried.
    bool is_settled = false;

    bool is_dependent() const { return information > mixture::most_mutual_information; }
  };

  bool has_all_dimensions() const { return space_.white.outputs() == space_.uncentred.outputs(); }
  bool sums_to_one() const { return space_.lost_a_dimension && space_.is_off_the_origin(); }

  Matrix mixing_of(const Candidate& candidate) const {
    if (candidate.kind != Refinement::cone)
      return space_.inverse * linalg::pseudo_inverse(candidate.edges.outputs.matrix);
    return space_.uncentred_inverse *
           linalg::inverse(space_.of_uncentred(std::get<EdgeFit>(candidate.fit).outputs()));
  }

  Findings examine(const Candidate& candidate) const {
    const Matrix some = pilot_.samples.subset(mixture::trial_points).gather();
    Findings found{mixture::mutual_information(some * candidate.edges.outputs.matrix.transpose())};
    const auto others = static_cast<double>(candidate.edges.outputs.outputs() - 1);
    // What a source shares with all others together is within the bound for a pair.
    const bool is_free = others * found.information <= mixture::most_mutual_information;
    // Independent sources with sharp edges are proof of a signed mixing on an offset.
    found.has_negative_columns =
        space_.view != nullptr && !(is_free && candidate.is_sharp()) &&
        mixture::negative_part_of_columns(space_.view->scale.asDiagonal() * mixing_of(candidate)) >
            mixture::most_negative_column + space_.view->negative_part;
    if (sums_to_one()) {
      found.objection = lost_dimension;
    } else if (found.is_dependent()) {
      found.objection =
          fmt::format("the sources depend on each other, by {:.2f} nats a pair", found.information);
    } else if (found.has_negative_columns) {
      found.objection = "independent sources would need negative spectra";
    }
    found.is_settled = found.objection.empty() && (is_free || candidate.is_sharp());
    return found;
  }

  Mixture propose_mixtures() const {
    return std::make_unique<mixture::Family>(*space_.view, mixture::draw_pilot(all_, space_.viewed),
                                             seed_, pilot_.samples);
  }

  /// The family's candidates from `first` on that `evidence` does not clearly beat.
  static std::vector<Matrix> rivals_in(const mixture::Family& family, Index first,
                                       double evidence) {
    std::vector<Matrix> mixings;
    for (const auto& candidate : std::span(family.candidates()).subspan(first))
      if (candidate.evidence >= evidence - mixture::rival_margin)
        mixings.push_back(family.mixing(candidate.search));
    return mixings;
  }

  static bool is_same(const Matrix& mixing, const mixture::Family& family) {
    return mixture::angles_to(mixing, family.mixing(family.candidates()[0].search)).mean() <
           mixture::same_answer;
  }

  static Choice best_of(Mixture family, const std::string& reason) {
    const mixture::Family::Candidate& best = family->candidates()[0];
    std::vector<Matrix> rivals = rivals_in(*family, 1, best.evidence);
    const char* const side = best.side == mixture::Family::Side::channels ? "channels" : "samples";
    return {std::move(family), fmt::format("{}; the {} show its cone best", reason, side),
            std::move(rivals)};
  }

  /// For sources that depend on each other.
  Choice among_cones(std::optional<Candidate> independent, const std::string& reason) {
    if (space_.view == nullptr) {
      Candidate cone = trials_.cone();
      if (independent && !sums_to_one() && independent->edges.score() <= cone.edges.score())
        return {*independent, reason + ", but no cone has sharper edges", {mixing_of(cone)}};
      return {std::move(cone), reason};
    }
    Mixture family = propose_mixtures();
    // Without noise, `cone` finds the outer bound to the last digits.
    if (!space_.noise.variance && space_.view->dark_level == 0) {
      if (Candidate cone = trials_.cone(); cone.is_sharp() && is_same(mixing_of(cone), *family))
        return {std::move(cone), reason};
    }
    return best_of(std::move(family), reason);
  }

  const samples::Population& all_;
  samples::Population& pilot_;
  const Space& space_;
  std::uint64_t seed_;
  Trials trials_;
};

}  // namespace

Choice judge(const samples::Population& all, samples::Population& pilot, const Space& space,
             const std::optional<Matrix>& start, const Options& options,
             optimize::Monitor& monitor) {
  Judge judge(all, pilot, space, start, options, monitor);
  const Refinement wanted = options.refinement.value_or(Refinement::automatic);
  return wanted == Refinement::automatic ? judge.choose() : judge.impose(wanted);
}

}  // namespace orthant::nonneg
