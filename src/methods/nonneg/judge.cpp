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
    std::optional<Candidate> independent;
    std::string objection = "centring removes a dimension, as when the sources sum to one";
    if (space_.white.outputs() == space_.uncentred.outputs()) {
      independent = trials_.independent(Refinement::automatic);
      if (!independent) return {Signed{}};
      const Findings found = examine(*independent);
      if (getenv("DBG"))
        fmt::print(stderr,
                   "DBG signed {} sharp {} score {:.2f} mi {:.3f} negcol {:.3f} negdata {:.3f} "
                   "lost {} spread {:.3f} dark {:.1f} m {} rows {}\n",
                   found.looks_signed, independent->is_sharp(), independent->edges.score(),
                   found.information, found.negative_part,
                   space_.view ? space_.view->negative_part : -1., space_.lost_a_dimension,
                   space_.view ? spread() : 0., space_.view ? space_.view->dark_level : 0.,
                   space_.view ? space_.view->basis.cols() : 0, pilot_.samples.rows());
      if (found.looks_signed && !may_be_mixture(found)) return {Signed{}};
      objection = objection_to(*independent, found);
      if (objection.empty()) return {*independent, "the sources are independent"};
    }
    if (space_.view != nullptr) return among_mixtures(objection);
    Candidate cone = trials_.cone();
    if (independent && !sums_to_one() && independent->edges.score() <= cone.edges.score())
      return {*independent, objection + ", but no cone has sharper edges", {mixing_of(cone)}};
    return {std::move(cone), objection};
  }

  Choice impose(Refinement wanted) {
    if (wanted == Refinement::mixture) return among_mixtures({}, false);
    const bool has_all_dimensions = space_.white.outputs() == space_.uncentred.outputs();
    Candidate candidate = wanted == Refinement::cone || !has_all_dimensions
                              ? trials_.cone()
                              : trials_.independent(wanted).value();
    std::vector<Matrix> rivals;
    if (space_.view != nullptr && !objection_to(candidate, examine(candidate)).empty())
      rivals = mixings_of_best(*propose_mixtures(), 0);
    return {std::move(candidate), {}, std::move(rivals)};
  }

 private:
  struct Findings {
    bool looks_signed = false;
    double information = 0;
    double negative_part = 0;
  };

  bool sums_to_one() const { return space_.lost_a_dimension && space_.is_off_the_origin(); }

  Matrix mixing_of(const Candidate& candidate) const {
    if (candidate.kind != Refinement::cone)
      return space_.inverse * linalg::pseudo_inverse(candidate.edges.outputs.matrix);
    return space_.uncentred_inverse *
           linalg::inverse(space_.of_uncentred(std::get<EdgeFit>(candidate.fit).outputs()));
  }

  Findings examine(const Candidate& candidate) const {
    const Matrix some = pilot_.samples.subset(mixture::trial_points).gather();
    Findings found{!candidate.edges.look_non_negative(),
                   mixture::mutual_information(some * candidate.edges.outputs.matrix.transpose())};
    if (space_.view != nullptr)
      found.negative_part =
          mixture::negative_part_of_columns(space_.view->scale.asDiagonal() * mixing_of(candidate));
    return found;
  }

  double spread() const {
    const AffineMap& c = space_.viewed;
    const Matrix covariance = c.covariance(pilot_.moments);
    const Vector mean = c.mean(pilot_.moments);
    const Vector along = mean.normalized();
    return std::sqrt(std::max(covariance.trace() - along.dot(covariance * along), 0.0)) /
           mean.norm();
  }

  bool may_be_mixture(const Findings& found) const {
    if (space_.view == nullptr) return sums_to_one();
    return spread() > mixture::least_spread &&
           (sums_to_one() || found.information > mixture::most_mutual_information);
  }

  /// Why a candidate is not admissible as independent non-negative sources; empty if it is.
  std::string objection_to(const Candidate& candidate, const Findings& found) const {
    if (sums_to_one()) return "centring removes a dimension, as when the sources sum to one";
    if (candidate.edges.outputs.outputs() == 1) return {};
    if (found.information > mixture::most_mutual_information)
      return fmt::format("the sources depend on each other, by {:.2f} nats a pair",
                         found.information);
    if (space_.view != nullptr &&
        found.negative_part > mixture::most_negative_column + space_.view->negative_part &&
        !candidate.is_sharp())
      return "independent sources would have negative spectra, which the data has not";
    return {};
  }

  Mixture propose_mixtures() const {
    return std::make_unique<mixture::Family>(*space_.view, mixture::draw_pilot(all_, space_.viewed),
                                             seed_, pilot_.samples);
  }

  /// Of the candidates from `first` on that the best does not clearly beat.
  static std::vector<Matrix> mixings_of_best(const mixture::Family& family, Index first) {
    std::vector<Matrix> mixings;
    const auto& candidates = family.candidates();
    for (Index i = first; i < std::ssize(candidates); ++i)
      if (candidates[i].evidence >= candidates[0].evidence - mixture::rival_margin)
        mixings.push_back(family.mixing(candidates[i].search));
    return mixings;
  }

  Choice among_mixtures(const std::string& reason, bool admits_cone = true) {
    Mixture family = propose_mixtures();
    const mixture::Family::Candidate& best = family->candidates()[0];
    if (getenv("DBG"))
      for (const auto& c : family->candidates())
        fmt::print(
            stderr, "DBG {} {:.2f} {:.1f}\n", c.is_from_channels, c.evidence,
            mixture::angles_to(family->mixing(best.search), family->mixing(c.search)).mean());
    std::vector<Matrix> rivals = mixings_of_best(*family, 1);
    // Without noise, `cone` finds the outer bound to the last digits.
    if (admits_cone && !space_.noise.variance && space_.view->dark_level == 0) {
      Candidate cone = trials_.cone();
      const double apart = mixture::angles_to(mixing_of(cone), family->mixing(best.search)).mean();
      if (getenv("DBG")) fmt::print(stderr, "DBG cone sharp {} apart {}\n", cone.is_sharp(), apart);
      if (cone.is_sharp() && apart < mixture::same_answer)
        return {std::move(cone), reason, std::move(rivals)};
    }
    const std::string side = best.is_from_channels ? "channels" : "samples";
    return {std::move(family), reason + "; the " + side + " show the cone best", std::move(rivals)};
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
