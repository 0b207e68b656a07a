#include "methods/rebuilder.hpp"

#include <algorithm>
#include <cmath>

#include "parallel/threads.hpp"

namespace orthant::methods {
namespace {

/// Matrices here have a column per sample.
template <class T>
class Blender {
 public:
  using Values = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

  Blender(const Model& model, const Kept& kept)
      : kept_(kept),
        mixing_(to_matrix(model.mixing).cast<T>()),
        offset_(to_vector(model.offset).cast<T>()) {
    for (Index j = 0; j < mixing_.rows(); ++j)
      if (model.channels_used[j] == 0 && mixing_.row(j).isZero(0)) ignored_.push_back(j);
    for (Index i = 0; i < mixing_.cols(); ++i)
      if (std::count(kept.sources.begin(), kept.sources.end(), i) == 0) dropped_.push_back(i);
  }

  /// @param level Of the samples' input; empty if it has none of its own.
  void operator()(const kernels::Rows& raw, const kernels::Rows& outputs, const Vector& level,
                  T* rebuilt) const {
    const Eigen::Map<const Values> sources(static_cast<const T*>(outputs.data), outputs.channels,
                                           outputs.samples);
    const auto every = Eigen::indexing::all;
    Eigen::Map<Values> x(rebuilt, raw.channels, raw.samples);
    if (kept_.keeps_residual) {
      kernels::copy_rows(raw, rebuilt, raw.channels);
      if (!dropped_.empty())
        x.noalias() -= Values(mixing_(every, dropped_)) * Values(sources(dropped_, every));
    } else {
      x.colwise() = offset_;
      if (level.size() > 0) x.colwise() += level.cast<T>();
      x.noalias() += Values(mixing_(every, kept_.sources)) * Values(sources(kept_.sources, every));
    }
    for (Index t = 0; t < raw.samples && !ignored_.empty(); ++t)
      for (const Index j : ignored_) x(j, t) = static_cast<T>(raw.at(t, j));
    if (!kept_.keeps_residual || kernels::all_finite(raw)) return;
    for (Index t = 0; t < raw.samples; ++t)
      for (Index j = 0; j < raw.channels && std::isfinite(sources(0, t)); ++j)
        if (!std::isfinite(raw.at(t, j)) &&
            !std::binary_search(ignored_.begin(), ignored_.end(), j))
          x(j, t) = offset_(j) + mixing_(j, kept_.sources).dot(sources(kept_.sources, t));
  }

 private:
  const Kept& kept_;
  Values mixing_;
  Eigen::Vector<T, Eigen::Dynamic> offset_;
  /// The channels that the model says nothing of, and that pass unchanged.
  std::vector<Index> ignored_;
  std::vector<Index> dropped_;
};

}  // namespace

Rebuilder::Rebuilder(const samples::Team& team, const Model& model, const samples::Source& source,
                     Table levels)
    : model_(model),
      source_(source, team.threads),
      levelled_(source_, std::move(levels)),
      application_(definition_of(model).application(team, model, levelled_, std::nullopt)) {}

void Rebuilder::emit(const samples::Team& team, const Kept& kept, Precision precision,
                     const samples::Sink& sink) const {
  kernels::with_type(precision, [&]<class T>(T) {
    const Blender<T> blender(model_, kept);
    std::vector<kernels::Buffer> buffers(team.threads);
    const Index d = source_.channels();
    const Index block = source_.share().block_samples;
    const Matrix levels = to_matrix(levelled_.levels());
    const std::vector<Index> bounds = levels.rows() > 0
                                          ? source_.input_bounds()
                                          : std::vector<Index>{0, source_.share().total_samples};
    const auto take = [&](Index first, const kernels::Rows& sources) {
      T* const rebuilt = buffers[parallel::this_thread()].reserve_for<T>(sources.samples * d);
      // Block by block, so that the BLAS rounds alike on any ranks.
      for (Index t = 0; t < sources.samples; t += block) {
        const auto blend = [&](Index input, Index from, Index count) {
          blender(source_.last_read().slice(t + from, count), sources.slice(t + from, count),
                  levels.rows() > 0 ? Vector(levels.row(input)) : Vector(),
                  rebuilt + (t + from) * d);
        };
        samples::for_each_input(bounds, first + t, std::min(block, sources.samples - t), blend);
      }
      sink(first, {rebuilt, precision, d, sources.samples});
    };
    samples::emit(team, {application_.columns(levelled_, precision)}, precision, take);
  });
}

}  // namespace orthant::methods
