#include "report/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>

namespace orthant::report {
namespace {

using enum Finding::Level;

std::string name_sources(const std::vector<Index>& sources) {
  constexpr std::size_t most = 12;
  return fmt::format(
      "source{} {}{}", sources.size() > 1 ? "s" : "",
      fmt::join(std::span(sources).first(std::min(most, sources.size())), ", "),
      sources.size() > most ? fmt::format(" and {} more", sources.size() - most) : "");
}

struct Pair {
  double correlation = 0;
  Index first = 0;
  Index second = 0;
};

Pair most_correlated(Values values) {
  values.rowwise() -= values.colwise().mean();
  for (auto column : values.colwise()) column.normalize();
  Values correlations = values.transpose() * values;
  correlations.diagonal().setZero();
  Pair pair;
  correlations.cwiseAbs().maxCoeff(&pair.second, &pair.first);
  pair.correlation = correlations(pair.first, pair.second);
  return pair;
}

class Judge {
 public:
  Judge(const Content& content, const std::vector<Distribution>& distributions)
      : content_(content), distributions_(distributions), k_(content.model.mixing.columns) {
    verdict_.doubts.resize(k_);
  }

  Verdict run() {
    check_convergence();
    check_count();
    if (content_.numbers.contains("noise_variance")) check_noise();
    if (distributions_.empty() || distributions_[0].count < 2) {
      add(remark, "Sources",
          "The result holds none, so their distributions cannot be checked. `orthant apply` "
          "computes them.");
    } else {
      if (content_.numbers.contains("signed")) check_signs();
      check_shapes();
      if (k_ > 1) check_independence();
    }
    check_stability();
    write_headline();
    return verdict_;
  }

 private:
  void add(Finding::Level level, const std::string& topic, const std::string& text) {
    verdict_.findings.push_back({level, topic, text});
  }

  std::vector<Index> sources_where(const std::function<bool(Index)>& holds) const {
    std::vector<Index> sources;
    for (Index i = 0; i < k_; ++i)
      if (holds(i)) sources.push_back(i);
    return sources;
  }

  /// Names the exceptions, if those are few.
  std::string name_most(const std::vector<Index>& sources) const {
    const auto others = sources_where(
        [&](Index i) { return !std::binary_search(sources.begin(), sources.end(), i); });
    if (sources.size() <= 12 || others.size() >= sources.size()) return name_sources(sources);
    return others.empty() ? "every source" : "all but " + name_sources(others);
  }

  void suspect(const std::vector<Index>& sources, const std::string& reason) {
    for (const Index i : sources) verdict_.doubts[i].push_back(reason);
  }

  void check_convergence() {
    const std::string work = fmt::format("{:.0f} iterations ({:.1f} passes over the data)",
                                         content_.number("iterations"), content_.number("passes"));
    if (content_.number("converged") != 0)
      return add(sound, "Convergence", "The search converged in " + work + ".");
    add(doubt, "Convergence",
        content_.text("termination") == "stalled"
            ? "Rounding stalled the search after " + work +
                  ". Raise --tolerance, or use --precision double."
            : "The search met its iteration limit after " + work + ". Raise --max-iterations.");
  }

  void check_count() {
    const std::vector<double>& values = content_.eigenvalues;
    const Index known = std::ssize(values);
    if (k_ >= known)
      return add(sound, "Number of sources", "The sources span all that the data does.");
    const double total = std::max(content_.number("total_variance"),
                                  std::accumulate(values.begin(), values.end(), 0.0));
    const double share = std::accumulate(values.begin(), values.begin() + k_, 0.0) / total;
    // Sources that sum to one span a dimension less.
    const Index last =
        content_.text("refinement") == "cone" && k_ > 1 && values[k_ - 1] < 2 * values[k_] ? k_ - 2
                                                                                           : k_ - 1;
    const double drop = values[last] / values[last + 1];
    add(drop >= 2 ? sound : remark, "Number of sources",
        fmt::format("They hold {:.4g}% of the variance, and after {} dimension{} the spectrum "
                    "falls {:.3g}-fold{}.",
                    100 * share, last + 1, last > 0 ? "s" : "", drop,
                    drop >= 2 ? "" : ": no clear gap, so try other values of -k"));
  }

  void check_noise() {
    const bool is_estimated = content_.number("noise_is_estimated") != 0;
    add(is_estimated ? sound : remark, "Noise",
        fmt::format("Its mean variance is {:.3g}{}.", content_.number("noise_variance"),
                    is_estimated ? ", as estimated from the data"
                                 : ": given or assumed, and not an estimate"));
  }

  void check_signs() {
    if (!content_.is_non_negative())
      return add(remark, "Non-negativity",
                 "The sources are signed, so this is the ordinary ICA solution.");
    const auto is_blurred = [&](Index i) { return distributions_[i].negative > 0.05; };
    const auto two_sided = sources_where([&](Index i) {
      return is_blurred(i) && distributions_[i].low < -0.4 * distributions_[i].high;
    });
    suspect(two_sided, "far below zero");
    if (!two_sided.empty())
      return add(
          doubt, "Non-negativity",
          "Many values lie far below zero in " + name_sources(two_sided) +
              ". That is strong noise, too large a -k, or a signed source: try --method noisy.");
    if (const auto blurred = sources_where(is_blurred); !blurred.empty())
      return add(remark, "Non-negativity",
                 "Over 5% of the values lie a little below zero in " + name_sources(blurred) +
                     ", as noise would cause.");
    const auto afloat = sources_where(
        [&](Index i) { return distributions_[i].low > 0.5 * distributions_[i].deviation; });
    add(afloat.empty() ? sound : remark, "Non-negativity",
        afloat.empty() ? "Every source comes down to zero, and none is clearly below it in over 5% "
                         "of the samples."
                       : "Nothing is clearly negative, but there is a baseline under " +
                             name_sources(afloat) + ".");
  }

  void check_shapes() {
    // Jarque and Bera's statistic. A search among k directions finds some departure by chance.
    const auto gaussian = sources_where([&](Index i) {
      const Distribution& shape = distributions_[i];
      const double departure =
          (shape.skewness * shape.skewness + shape.kurtosis * shape.kurtosis / 4) / 6;
      return departure * std::min(shape.count, 1e5) < 20 + 2 * static_cast<double>(k_);
    });
    if (gaussian.size() > 1) {
      suspect(gaussian, "Gaussian");
      add(doubt, "Non-Gaussianity",
          "ICA cannot tell Gaussian sources from each other, and " + name_sources(gaussian) +
              " look Gaussian.");
    } else {
      add(sound, "Non-Gaussianity", "At most one source looks Gaussian, as ICA requires.");
    }
    const auto spikes = sources_where([&](Index i) {
      return distributions_[i].kurtosis > std::max(distributions_[i].count / 10, 20.0);
    });
    suspect(spikes, "a few extreme samples");
    if (!spikes.empty())
      add(doubt, "Extremes",
          "A handful of samples make up " + name_sources(spikes) +
              ". If they are faults, leave them out with --fit-mask.");
  }

  void check_independence() {
    const Values& all = content_.sources.values;
    std::vector<Index> rows;
    const Index stride =
        1 + all.rows() / std::clamp<Index>(2'000'000'000 / (k_ * k_), 200, 100'000);
    for (Index t = 0; t < all.rows(); t += stride)
      if (all.row(t).allFinite()) rows.push_back(t);
    if (rows.size() < 2) return;
    const Values values = all(rows, Eigen::indexing::all);
    // Beyond what chance gives the most extreme of the pairs.
    const double bound = std::max(0.3, 6 / std::sqrt(static_cast<double>(rows.size())));
    if (const Pair pair = most_correlated(values); std::abs(pair.correlation) > bound) {
      const bool is_allowed = content_.text("refinement") == "cone";
      return add(is_allowed ? remark : doubt, "Independence",
                 fmt::format("Sources {} and {} correlate by {:.2f}{}.", pair.first, pair.second,
                             pair.correlation,
                             is_allowed ? ", which the cone refinement allows"
                                        : ", so the model does not quite hold"));
    }
    // The methods decorrelate the sources themselves, so dependence shows in their sizes.
    const Pair pair = most_correlated((values.rowwise() - values.colwise().mean()).cwiseAbs());
    if (std::abs(pair.correlation) <= bound)
      return add(sound, "Independence", "Neither the sources nor their sizes correlate much.");
    add(remark, "Independence",
        fmt::format(
            "The sizes of sources {} and {} correlate by {:.2f}: they may be parts of one process.",
            pair.first, pair.second, pair.correlation));
  }

  void check_stability() {
    if (content_.stability.empty())
      return add(remark, "Stability",
                 "Not measured. Fit with --restarts 10 to see which sources repeat.");
    const auto unstable =
        sources_where([&](Index i) { return content_.stability[i] < least_stability; });
    suspect(unstable, "unstable");
    add(unstable.empty() ? sound : doubt, "Stability",
        unstable.empty()
            ? "Every source repeats in restarts on parts of the data."
            : "Restarts on parts of the data do not repeat " + name_most(unstable) +
                  ". They have less data than the fit, so read each source's figure as a ranking.");
  }

  void write_headline() {
    const auto doubtful = sources_where([&](Index i) { return !verdict_.doubts[i].empty(); });
    const bool is_in_doubt =
        std::any_of(verdict_.findings.begin(), verdict_.findings.end(), [](const Finding& finding) {
          return finding.level == doubt && finding.topic != "Convergence" &&
                 finding.topic != "Stability";
        });
    const char* assumptions = "Nothing speaks against the model's assumptions.";
    if (content_.number("signed") != 0)
      assumptions = "The sources are signed, so this is ordinary ICA.";
    if (is_in_doubt) assumptions = "The model's assumptions do not all hold.";
    if (distributions_.empty()) assumptions = "The model's assumptions are unchecked.";
    verdict_.headline = fmt::format(
        "{} {} {}",
        content_.number("converged") != 0 ? "The fit converged." : "The fit did NOT converge.",
        assumptions,
        doubtful.empty() ? "No source is flagged as doubtful."
                         : "Doubtful: " + name_most(doubtful) + ".");
  }

  const Content& content_;
  const std::vector<Distribution>& distributions_;
  Index k_;
  Verdict verdict_;
};

}  // namespace

Distribution::Distribution(const Eigen::Ref<const Eigen::VectorXf>& values) {
  std::vector<double> finite;
  std::copy_if(values.begin(), values.end(), std::back_inserter(finite),
               [](float x) { return std::isfinite(x); });
  if (finite.empty()) return;
  const Eigen::Map<Eigen::ArrayXd> x(finite.data(), std::ssize(finite));
  count = static_cast<double>(x.size());
  const double mean = x.mean();
  deviation = std::max(std::sqrt((x - mean).square().mean()), 1e-30);
  skewness = ((x - mean) / deviation).cube().mean();
  kurtosis = ((x - mean) / deviation).square().square().mean() - 3;
  negative = static_cast<double>((x < -0.2 * deviation).count()) / count;
  for (const auto& [quantile, place] :
       {std::pair(&low, x.size() / 1000), {&high, x.size() - 1 - x.size() / 1000}}) {
    std::nth_element(finite.begin(), finite.begin() + place, finite.end());
    *quantile = finite[place];
  }
}

Verdict judge(const Content& content, const std::vector<Distribution>& distributions) {
  return Judge(content, distributions).run();
}

}  // namespace orthant::report
