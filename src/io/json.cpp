#include "io/json.hpp"

#include "names.hpp"

namespace orthant::io {

Json to_json(const Options& options) {
  Json json;
  json["method"] = to_name(options.method);
  json["optimizer"] = to_name(options.optimizer);
  json["init"] = options.initial_mixing ? "result" : to_name(options.init);
  json["precision"] = to_name(options.precision);
  json["standardize"] = options.standardize;
  json["seed"] = options.seed;
  const auto add = [&](const char* name, const auto& value) {
    if (value) json[name] = *value;
  };
  add("sources", options.sources);
  add("most-sources", options.most_sources);
  add("step", options.step);
  add("max-iterations", options.max_iterations);
  add("tolerance", options.tolerance);
  add("variance-share", options.variance_share);
  if (options.restarts > 0) json["restarts"] = options.restarts;
  if (options.eigensolver != Eigensolver::automatic)
    json["eigensolver"] = to_name(options.eigensolver);
  if (options.photon_weights) json["photon-weights"] = true;
  if (options.refinement) json["refine"] = to_name(*options.refinement);
  if (!options.priors.empty()) json["prior"] = options.priors;
  if (options.noise) json["noise"] = to_name(*options.noise);
  if (options.noise_covariance) json["noise-fixed"] = true;
  if (options.e_step) json["e-step"] = to_name(*options.e_step);
  if (options.positive_mixing) json["positive-mixing"] = true;
  if (options.fixed_columns) json["fixed-columns"] = options.fixed_columns->columns;
  return json;
}

Json to_json(const Summary& summary) {
  Json json;
  json["converged"] = summary.termination == Termination::converged;
  json["termination"] = to_name(summary.termination);
  json["samples"] = summary.samples;
  json["invalid_samples"] = summary.invalid_samples;
  json["masked_samples"] = summary.masked_samples;
  json["outliers"] = summary.outliers;
  json["saturated_samples"] = summary.saturated_samples;
  json["rank"] = summary.rank;
  json["iterations"] = summary.iterations;
  json["objective"] = summary.objective;
  json["passes"] = summary.passes;
  json["seconds"] = summary.seconds;
  json.update(Json(summary.figures));
  json.update(Json(summary.choices));
  json["notes"] = summary.notes;
  return json;
}

std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace orthant::io
