#include "io/json.hpp"

#include "io/names.hpp"

namespace orthant::io {

Json to_json(const Options& options) {
  Json json;
  json["method"] = name_of(options.method);
  json["optimizer"] = name_of(options.optimizer);
  json["init"] = options.initial_unmixing ? "result" : name_of(options.init);
  json["precision"] = name_of(options.precision);
  json["standardize"] = options.standardize;
  json["seed"] = options.seed;
  const auto add = [&](const char* name, const auto& value) {
    if (value) json[name] = *value;
  };
  add("sources", options.sources);
  add("step", options.step);
  add("max-iterations", options.max_iterations);
  add("tolerance", options.tolerance);
  return json;
}

Json to_json(const Summary& summary) {
  Json json;
  json["converged"] = summary.termination == Termination::converged;
  json["termination"] = name_of(summary.termination);
  json["samples"] = summary.samples;
  json["invalid_samples"] = summary.invalid_samples;
  json["rank"] = summary.rank;
  json["iterations"] = summary.iterations;
  json["objective"] = summary.objective;
  json["passes"] = summary.passes;
  json["seconds"] = summary.seconds;
  json["notes"] = summary.notes;
  return json;
}

std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace orthant::io
