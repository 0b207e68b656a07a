#include "methods/nonneg/judge.hpp"

#include <fmt/format.h>

#include "linalg/dense.hpp"
#include "mixture/admission.hpp"
#include "mixture/constants.hpp"

namespace orthant::nonneg {
namespace {

constexpr const char* lost_dimension =
    "centring removes a dimension, as when the sources sum to one";

/// Of a candidate that takes the sources to be independent and non-negative.
struct Findings {
  bool is_dependent = false;
  /// Whether its columns are far from non-negative, though the data is not.
  bool has_negative_columns = false;
  /// Why it is not admissible; empty if it is.
  std::string objection;
  /// Whether it is so plainly right that no other family need be tried.
  bool is_settled = false;
};

/// The family's candidates from `first` on that `evidence` does not clearly beat.
std::vector<Matrix> rivals_in(const mixture::Family& family, Index first, double evidence) {
  std::vector<Matrix> mixings;
  for (const auto& candidate : std::span(family.candidates()).subspan(first))
    if (candidate.evidence >= evidence - mixture::rival_margin)
      mixings.push_back(family.mixing(candidate.search));
  return mixings;
}

Choice best_of(Mixture family, const std::string& reason) {
  const mixture::Family::Candidate& best = family->best();
  std::vector<Matrix> rivals = rivals_in(*family, 1, best.evidence);
  const char* const side = best.side == mixture::Family::Side::channels ? "channels" : "samples";
  return {std::move(family), fmt::format("{}; the {} show the cone best", reason, side),
          std::move(rivals)};
}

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
    if (!has_all_dimensions())
      return space_.view != nullptr ? among_cones(propose_mixtures(), lost_dimension)
                                    : Choice{trials_.cone(), lost_dimension};
    const std::optional<Candidate> independent = trials_.independent(Refinement::automatic);
    if (!independent) return {Signed{}};
    const Findings found = examine(*independent);
    // Signed sources assume the least, so of data that may be a mixture they must be independent.
    if (!independent->edges.look_non_negative() && !sums_to_one() &&
        (space_.view == nullptr || !found.is_dependent))
      return {Signed{}};
    if (found.is_settled) return {*independent, "the sources are independent"};
    return space_.view != nullptr ? against_mixtures(*independent, found)
                                  : against_cone(*independent, found);
  }

  /// Independent sources whose columns are non-negative as they are, or else a mixture.
  Choice choose_positive() {
    if (has_all_dimensions())
      if (const auto independent = trials_.independent(Refinement::automatic);
          independent && independent->edges.look_non_negative() &&
          examine(*independent).is_settled &&
          negative_part_of(*independent) <= mixture::most_column_error)
        return {*independent, "the sources are independent"};
    return best_of(propose_mixtures(), "the mixing is to be non-negative");
  }

  Choice impose(Refinement wanted) {
    if (wanted == Refinement::mixture) return best_of(propose_mixtures(), {});
    Candidate candidate = wanted == Refinement::cone || !has_all_dimensions()
                              ? trials_.cone()
                              : trials_.independent(wanted).value();
    if (space_.view == nullptr || examine(candidate).is_settled) return {std::move(candidate)};
    const Mixture family = propose_mixtures();
    const double evidence = std::max(family->evidence_for(mixing_of(candidate)), 0.0);
    return {std::move(candidate),
            {},
            rivals_in(*family, 0, std::max(evidence, family->best().evidence))};
  }

 private:
  bool has_all_dimensions() const { return space_.white.outputs() == space_.uncentred.outputs(); }
  bool sums_to_one() const { return space_.lost_a_dimension && space_.is_off_the_origin(); }
  bool data_goes_negative() const {
    return space_.view->negative_part > mixture::least_negative_data;
  }

  Matrix mixing_of(const Candidate& candidate) const {
    if (candidate.kind != Refinement::cone)
      return space_.inverse * linalg::pseudo_inverse(candidate.edges.outputs.matrix);
    return space_.uncentred_inverse *
           linalg::inverse(space_.of_uncentred(std::get<EdgeFit>(candidate.fit).outputs()));
  }

  double negative_part_of(const Candidate& candidate) const {
    return mixture::negative_part_of_columns(space_.view->scale.asDiagonal() *
                                             mixing_of(candidate));
  }

  /// The search finds a cone in any data, and leaves half of signed data outside it.
  bool holds_the_data(const Candidate& cone) const {
    const Matrix outputs = std::get<EdgeFit>(cone.fit).outputs().of_rows(
        pilot_.samples.subset(mixture::trial_points).gather());
    return mixture::negative_part(outputs.colwise().normalized()) <= mixture::most_negative_part;
  }

  Findings examine(const Candidate& candidate) const {
    const Matrix& unmixing = candidate.edges.outputs.matrix;
    const double information = mixture::mutual_information(
        pilot_.samples.subset(mixture::trial_points).gather() * unmixing.transpose());
    // Many materials that exclude each other depend only weakly in pairs, so what a source shares
    // with all the others together must be within the bound too.
    const bool is_free =
        static_cast<double>(unmixing.rows() - 1) * information <= mixture::most_mutual_information;
    // Such sources with sharp edges on many samples prove their mixing, whatever its signs.
    const bool is_proved =
        is_free && candidate.is_sharp() && pilot_.samples.count() >= mixture::trial_points;
    const double negative_part =
        space_.view == nullptr || is_proved ? 0 : negative_part_of(candidate);
    Findings found{information > mixture::most_mutual_information,
                   negative_part > mixture::most_negative_part && !data_goes_negative()};
    if (sums_to_one()) {
      found.objection = lost_dimension;
    } else if (found.is_dependent) {
      found.objection =
          fmt::format("the sources depend on each other, by {:.2f} nats a pair", information);
    } else if (found.has_negative_columns) {
      found.objection = "independent sources would need negative spectra";
    }
    found.is_settled = found.objection.empty() && negative_part <= mixture::most_column_error &&
                       (is_free || candidate.is_sharp() || space_.view == nullptr);
    return found;
  }

  Mixture propose_mixtures() const {
    return std::make_unique<mixture::Family>(*space_.view, mixture::draw_pilot(all_, space_.viewed),
                                             seed_, pilot_.samples);
  }

  /// For data that goes negative, whose other model is the cone.
  Choice against_cone(const Candidate& independent, const Findings& found) {
    Candidate cone = trials_.cone();
    if (!sums_to_one() && !holds_the_data(cone) && !independent.is_sharp()) return {Signed{}};
    if (sums_to_one() || cone.edges.score() < independent.edges.score())
      return {std::move(cone), found.objection};
    return {independent, found.objection + ", but no cone has sharper edges", {mixing_of(cone)}};
  }

  /// An evidence of zero is that of a cloud, which is what independent sources on a baseline are.
  Choice against_mixtures(const Candidate& independent, const Findings& found) {
    Mixture family = propose_mixtures();
    if (found.objection.empty()) {
      const double evidence = std::max(family->evidence_for(mixing_of(independent)), 0.0);
      if (family->best().evidence > evidence + mixture::rival_margin)
        return among_cones(std::move(family), "a mixture explains the data best");
      return {independent, "the sources are nearly independent", rivals_in(*family, 0, evidence)};
    }
    if (family->best().evidence < mixture::least_evidence) {
      // The mixtures' cones are clearly worse than none, which outweighs a single objection.
      if (data_goes_negative() && !space_.noise.variance) return against_cone(independent, found);
      if (!data_goes_negative() && !sums_to_one() &&
          found.is_dependent != found.has_negative_columns)
        return {independent, found.objection + ", but the data shows no cone"};
    }
    return among_cones(std::move(family), found.objection);
  }

  /// Without noise, `cone` finds the outer bound to the last digits; and its columns may be signed.
  Choice among_cones(Mixture family, const std::string& reason) {
    if (!space_.view->dark_level.isZero(0) || (space_.noise.variance && !data_goes_negative()))
      return best_of(std::move(family), reason);
    Candidate cone = trials_.cone();
    const Matrix mixing = mixing_of(cone);
    const double evidence = family->evidence_for(mixing);
    const double apart = mixture::angles_to(mixing, family->mixing(family->best().search)).mean();
    // Sharp edges leave no room for noise, unless they are the zeros of counts. They outweigh the
    // channels' evidence only where values below zero prove a signed mixing.
    const mixture::Family::Candidate& best = family->best();
    const bool may_differ = !space_.view->has_zeros &&
                            evidence > best.evidence - mixture::rival_margin &&
                            (best.side == mixture::Family::Side::samples || data_goes_negative());
    if (!space_.noise.variance && cone.is_sharp() && (apart < mixture::same_answer || may_differ))
      return {std::move(cone), reason};
    if (evidence <= best.evidence + mixture::rival_margin)
      return best_of(std::move(family), reason);
    return {std::move(cone), reason};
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
  if (wanted != Refinement::automatic) return judge.impose(wanted);
  return options.positive_mixing ? judge.choose_positive() : judge.choose();
}

}  // namespace orthant::nonneg
