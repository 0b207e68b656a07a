#include "methods/method.hpp"

#include <orthant/error.hpp>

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
}

void Definition::restore(const Record& record, Model& model) const {
  if (const Index rows = record.read("/whitening").rows; rows > 0)
    model.whitening = record.read_finite("/whitening", rows, model.mixing.rows);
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
