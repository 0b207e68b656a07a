// Expectation propagation in which all samples share the site precisions Lambda, and so one
// posterior covariance C. Only the sites' linear terms gamma vary. With a_i = 1 + Lambda_i tau_i:
//
//   cavity mean   mu_i = a_i (m0_i + sum over j != i of C_ij gamma_j)
//   update        gamma_i = Lambda_i mu_i - a_i score_i(mu_i)

#include <memory>

#include "kernels/cpu/posterior.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/shared_ep.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/tilt.hpp"

HWY_BEFORE_NAMESPACE();
namespace orthant::kernels::HWY_NAMESPACE {

template <class... Priors>
std::variant<Site<Priors, double>...> sites_of(const std::variant<Priors...>&);
using SharedSite = decltype(sites_of(Prior()));

template <class T>
class SharedEp {
 public:
  explicit SharedEp(const Posterior& posterior)
      : posterior_(posterior),
        k_(posterior.start.outputs()),
        coupling_(posterior.covariance.values.begin(), posterior.covariance.values.end()) {
    for (Index i = 0; i < k_; ++i) {
      coupling_[i * k_ + i] = 0;
      visit_inline(posterior.priors[i], [&]<class P>(const P& prior) HWY_ATTR {
        sites_.emplace_back(Site<P, double>(prior, posterior.cavity_variance(i)));
      });
      gains_.push_back(1 + posterior.precisions[i] * posterior.cavity_variance(i));
    }
  }

  void operator()(const Inference<T>& group, const InferenceSums& sums) const {
    for (Index i = 0; i < k_; ++i) std::fill_n(group.gamma.at(i, 0), whole_tiles(group.samples), 0);
    for (Index i = 0; i < group.scores.rows; ++i)
      std::fill_n(group.scores.at(i, 0), whole_tiles(group.samples), 0);
    for (Index first = 0; first < group.samples; first += width) {
      *sums.unconverged += iterate(group, first);
      finish(group, first, sums);
    }
  }

 private:
  /// Independent vectors in flight, to hide the latency of the sweep's chain.
  static constexpr int vectors = 4;
  static constexpr Index width = vectors * lanes<T>;
  using Packs = std::array<Pack<T>, vectors>;

  HWY_INLINE void cavity_means(const Inference<T>& group, Index first, Index i, Packs& mu) const {
    Packs odd;
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v) mu[v] = odd[v] = 0;
    const T* gamma = group.gamma.data + first;
    const Index stride = group.gamma.row_stride;
    const T* weights = &coupling_[i * k_];
    for (Index j = 0; j < k_; j += 2) {
      const Index next = std::min(j + 1, k_ - 1);
      const Pack<T> weight = broadcast(weights[j]);
      const Pack<T> next_weight = broadcast(next > j ? weights[next] : T{0});
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) {
        mu[v] = fma(weight, load(gamma + j * stride + v * lanes<T>), mu[v]);
        odd[v] = fma(next_weight, load(gamma + next * stride + v * lanes<T>), odd[v]);
      }
    }
    const T* start = group.start.data + i * stride + first;
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v)
      mu[v] = gains_[i] * (mu[v] + odd[v] + load(start + v * lanes<T>));
  }

  /// One Gauss-Seidel sweep; `residual` gets each sample's largest relative change.
  HWY_INLINE void sweep(const Inference<T>& group, Index first, const Packs& damping,
                        Packs& residual) const {
    for (int v = 0; v < vectors; ++v) residual[v] = 0;
    for (Index i = 0; i < k_; ++i) {
      Packs mu;
      cavity_means(group, first, i, mu);
      T* const gamma = group.gamma.data + i * group.gamma.row_stride + first;
      visit_inline(sites_[i], [&](const auto& site) HWY_ATTR {
#pragma GCC unroll 4
        for (int v = 0; v < vectors; ++v) {
          const Pack<T> score = site.tilt(mu[v], static_cast<Pack<T>*>(nullptr)).score;
          const Pack<T> old = load(gamma + v * lanes<T>);
          const Pack<T> change = posterior_.precisions[i] * mu[v] - gains_[i] * score - old;
          store(old + damping[v] * change, gamma + v * lanes<T>);
          residual[v] = max(residual[v], abs(change) / (1 + abs(old)));
        }
      });
    }
  }

  /// Sweeps until the samples from `first` settle, and returns how many did not.
  HWY_NOINLINE double iterate(const Inference<T>& group, Index first) const {
    constexpr int most_sweeps = 50;
    Packs damping;
    Packs earlier;
    for (int v = 0; v < vectors; ++v) damping[v] = earlier[v] = 1;
    double unsettled = 1;
    for (int count = 0; count < most_sweeps && unsettled > 0; ++count) {
      Packs residual;
      sweep(group, first, damping, residual);
      Pack<T> moving = 0;
      for (int v = 0; v < vectors; ++v) {
        moving += select(residual[v] > posterior_.tolerance,
                         ones_before<T>(group.samples - first - v * lanes<T>), 0);
        if (count >= 3)
          damping[v] = select(residual[v] > earlier[v], max(0.7 * damping[v], 0.25), damping[v]);
        earlier[v] = residual[v];
      }
      unsettled = total(moving);
    }
    return unsettled;
  }

  HWY_NOINLINE void finish(const Inference<T>& group, Index first,
                           const InferenceSums& sums) const {
    Packs valid;
    for (int v = 0; v < vectors; ++v) {
      const Index t = first + v * lanes<T>;
      valid[v] = ones_before<T>(group.samples - t);
      for (Index i = 0; i < k_; ++i)
        store(valid[v] * load(group.gamma.at(i, t)), group.gamma.at(i, t));
    }
    Pack<T> log_ratio = 0;
    for (Index i = 0, score_row = 0; i < k_; score_row += parameter_count(posterior_.priors[i++])) {
      Packs mu;
      cavity_means(group, first, i, mu);
      const Index parameters = parameter_count(posterior_.priors[i]);
      Pack<T> curvature = 0;
      Pack<T> squared_slope = 0;
      Pack<T> log_z = 0;
      visit_inline(sites_[i], [&](const auto& site) HWY_ATTR {
        for (int v = 0; v < vectors; ++v) {
          const Index t = first + v * lanes<T>;
          std::array<Pack<T>, 3 * MixturePrior::most_components> scores;
          const Tilt<T> tilt = site.tilt(mu[v], parameters > 0 ? scores.data() : nullptr);
          for (Index p = 0; p < parameters; ++p)
            store(valid[v] * scores[p], group.scores.at(score_row + p, t));
          store(tilt.mean, group.mean.at(i, t));
          store(tilt.variance, group.variance.at(i, t));
          curvature += valid[v] * tilt.curvature;
          const Pack<T> slope = valid[v] * tilt.score * tilt.mean;
          squared_slope += slope * slope;
          log_z += valid[v] * tilt.log_z;
          const Pack<T> centre = mu[v] * (1 / gains_[i]);
          log_ratio += 0.5 * valid[v] *
                       (posterior_.precisions[i] * mu[v] * centre -
                        load(group.gamma.at(i, t)) * (centre - load(group.start.at(i, t))));
        }
      });
      sums.spread[i * k_ + i] += total(curvature);
      sums.squared_slopes[i] += total(squared_slope);
      sums.log_z[i] += total(log_z);
    }
    *sums.log_ratio += total(log_ratio);
  }

  const Posterior& posterior_;
  Index k_;
  std::vector<T> coupling_;  ///< C without its diagonal
  std::vector<double> gains_;
  std::vector<SharedSite> sites_;
};

Inferrer<float> shared_ep_float(const Posterior& posterior) { return SharedEp<float>(posterior); }
Inferrer<double> shared_ep_double(const Posterior& posterior) {
  return SharedEp<double>(posterior);
}

}  // namespace orthant::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace orthant::kernels {

HWY_EXPORT(shared_ep_float);
HWY_EXPORT(shared_ep_double);

template <>
Inferrer<float> shared_ep<float>(const Posterior& posterior) {
  return HWY_DYNAMIC_DISPATCH(shared_ep_float)(posterior);
}

template <>
Inferrer<double> shared_ep<double>(const Posterior& posterior) {
  return HWY_DYNAMIC_DISPATCH(shared_ep_double)(posterior);
}

}  // namespace orthant::kernels
#endif
