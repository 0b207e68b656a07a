#include "methods/method.hpp"

#include <orthant/error.hpp>

#include "samples/levels.hpp"

namespace orthant::methods {

const Definition& definition_of(Method method) {
#define ORTHANT_FIND(name) \
  if (method == Method::name) return name::definition();
  ORTHANT_METHODS(ORTHANT_FIND)
#undef ORTHANT_FIND
  throw InputError("`method`: unknown");
}

Method method_of(const Model& model) {
  // A model that a caller has put together may not name its method.
  return model.noisy ? Method::noisy : model.method;
}

prepare::Needs Definition::needs(const Options& options) const {
  return {
      .most_sources = options.initial_mixing ? options.initial_mixing->columns : options.sources,
      .discounts_noise_channels = true};
}

Application Definition::application(const samples::Team& team, const Model& model,
                                    const samples::Source& /*source*/,
                                    std::optional<Precision> /*likelihood_precision*/) const {
  return team.comm.on_root([&] {
    const Matrix unmixing = to_matrix(model.unmixing);
    return Application{
        {scaling_of(model), unmixing, to_vector(model.mean), to_vector(model.deviation)},
        recentring(model, unmixing)};
  });
}

void Definition::store(const Model& model, Record& record) const {
  record.write("/whitening", model.whitening);
  if (model.level_keys.empty()) return;
  record.write("/levels", model.levels);
  record.write("/level_keys", model.level_keys);
}

void Definition::restore(const Record& record, Model& model) const {
  if (const Index rows = record.read("/whitening").rows; rows > 0)
    model.whitening = record.read_finite("/whitening", rows, model.mixing.rows);
  if (!record.has("/levels")) return;
  const Index inputs = record.read("/levels").rows;
  model.levels = record.read_finite("/levels", inputs, model.mixing.rows);
  model.level_keys = record.read_finite("/level_keys", inputs, 1).values;
}

KnownLevels known_levels(const samples::Team& team, const Model& model,
                         const samples::Source& source) {
  const std::vector<double>& known = model.level_keys;
  if (known.empty()) return {};
  const std::vector<double> keys = samples::input_keys(team, source);
  if (keys == known) return {model.levels};
  const Matrix stored = to_matrix(model.levels);
  Matrix levels = Matrix::Zero(std::ssize(keys), stored.cols());
  Index strangers = 0;
  for (Index input = 0; input < levels.rows(); ++input) {
    const Index row = std::ranges::find(known, keys[input]) - known.begin();
    if (row < stored.rows()) {
      levels.row(input) = stored.row(row);
    } else {
      ++strangers;
    }
  }
  return {strangers < levels.rows() ? to_table(levels) : Table{}, strangers};
}

kernels::Scaling scaling_of(const Model& model) {
  kernels::Scaling scaling{model.mean, {}};
  for (Index j = 0; j < model.mixing.rows; ++j)
    scaling.scale.push_back(model.channels_used[j] != 0 ? 1 / model.deviation[j] : 0);
  return scaling;
}

AffineMap recentring(const Model& model, const Matrix& matrix) {
  return {Matrix::Identity(matrix.rows(), matrix.rows()),
          matrix * (to_vector(model.mean) - to_vector(model.offset))};
}

}  // namespace orthant::methods
