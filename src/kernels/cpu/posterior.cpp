#include "kernels/cpu/posterior.hpp"

#include <memory>

#include "kernels/cpu/pointwise.hpp"
#include "kernels/cpu/products.hpp"

namespace orthant::kernels {
namespace {

/// Takes a block through an E-step that works in T, a group at a time.
template <class T>
class Driver {
 public:
  explicit Driver(Posterior posterior)
      : posterior_(std::move(posterior)), weights_(posterior_.start), k_(weights_.outputs()) {
    if constexpr (std::is_same_v<T, double>) {
      if (posterior_.e_step != EStep::shared_ep) infer_ = per_sample_inferrer(posterior_);
    }
    if (!infer_) infer_ = shared_ep<T>(posterior_);
  }
  Driver(const Driver&) = delete;

  void add_sums(const Block& block, bool has_gap_moments, std::span<double> sums) {
    double* const with_gamma = sums.data() + k_ * block.rows;
    InferenceSums own(with_gamma + k_ * k_ + k_, k_);
    if (has_gap_moments) own.gap_spread = sums.last(posterior_.mixing.values.size()).data();
    for_each_inference(block, own, [&](const Inference<T>& group, Panel<T> z, Index /*first*/) {
      const auto add_moments = [&](Panel<T> rows, double* next) {
        Lookahead none;
        products<T>().cross(rows, rows, group.samples, Part::lower_triangle, next, none);
        pointwise<T>().add_row_sums(rows, group.samples, next + rows.rows * rows.rows);
        return next + rows.rows * (rows.rows + 1);
      };
      Lookahead none;
      products<T>().cross(group.gamma, z, group.samples, Part::whole, sums.data(), none);
      add_moments(group.gamma, with_gamma);
      double* next = own.unconverged + 1;
      Index row = 0;
      for (const Prior& prior : posterior_.priors) {
        if (parameter_count(prior) == 0) continue;
        next = add_moments(group.scores.middle_rows(row, parameter_count(prior)), next);
        row += parameter_count(prior);
      }
      if (has_gap_moments) add_moments(group.residuals, next);
    });
  }

  template <class Out>
  void emit(const Block& block, const PosteriorMoments& readout, Out* rows) {
    std::vector<double> unused(k_ * (k_ + 2) + 2);
    const Index width = readout.outputs();
    for_each_inference(block, {unused.data(), k_}, [&](const auto& group, Panel<T>, Index first) {
      for (Index j = 0; j < width; ++j) {
        const double scale = readout.scales[j % k_];
        const T* values = (j < k_ ? group.mean : group.variance).at(j % k_, 0);
        const auto factor = static_cast<T>(j < k_ ? scale : scale * scale);
        for (Index t = 0; t < group.samples; ++t)
          rows[(first + t) * width + j] = static_cast<Out>(factor * values[t]);
      }
    });
  }

 private:
  template <class Body>
  void for_each_inference(const Block& block, const InferenceSums& sums, const Body& body) {
    constexpr Index group = 256;
    const Index parameters = posterior_.parameters();
    const Index gap_rows = posterior_.mixing.rows > 0 ? block.rows + k_ : 0;
    const Panel<T> all =
        scratch_.reserve_panel<T>(4 * k_ + parameters + block.rows + gap_rows, group);
    const Panel<T> z = all.middle_rows(4 * k_ + parameters, block.rows);
    for (Index first = 0; first < block.samples; first += group) {
      const Inference<T> inference{all.middle_rows(0, k_),
                                   all.middle_rows(k_, k_),
                                   all.middle_rows(2 * k_, k_),
                                   all.middle_rows(3 * k_, k_),
                                   all.middle_rows(4 * k_, parameters),
                                   std::min(group, block.samples - first),
                                   z,
                                   all.middle_rows(all.rows - gap_rows, gap_rows)};
      with_type(block.precision, [&]<class Stored>(Stored) {
        for (Index t = 0; t < inference.samples; t += tile_samples)
          for (Index i = 0; i < z.rows; ++i)
            std::copy_n(block.panel<Stored>().at(i, first + t), tile_samples, z.at(i, t));
      });
      Lookahead none;
      products<T>().project(weights_, z, inference.start, inference.samples, none);
      infer_(inference, sums);
      body(inference, z, first);
    }
  }

  Posterior posterior_;
  Weights<T> weights_;
  Index k_;
  Inferrer<T> infer_;
  Buffer scratch_;
};

Precision working_precision(const Posterior& posterior, Precision stored) {
  return posterior.e_step == EStep::shared_ep ? stored : Precision::float64;
}

}  // namespace

std::function<void(const Block&, std::span<double>)> posterior_kernel(const PosteriorSums& request,
                                                                      Precision precision) {
  return with_type(working_precision(request.posterior, precision), [&]<class T>(T) {
    return std::function(
        [driver = std::make_shared<Driver<T>>(request.posterior),
         has_gap_moments = request.has_gap_moments()](const Block& block, std::span<double> sums) {
          driver->add_sums(block, has_gap_moments, sums);
        });
  });
}

std::function<void(const Block&, void*)> posterior_emitter(const PosteriorMoments& readout,
                                                           Precision precision) {
  return with_type(working_precision(readout.posterior, precision), [&]<class T>(T) {
    return std::function([readout, driver = std::make_shared<Driver<T>>(readout.posterior)](
                             const Block& block, void* rows) {
      with_type(block.precision,
                [&]<class Out>(Out) { driver->emit(block, readout, static_cast<Out*>(rows)); });
    });
  });
}

}  // namespace orthant::kernels
