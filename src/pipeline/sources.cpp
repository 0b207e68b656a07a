#include "pipeline/sources.hpp"

#include "base/names.hpp"
#include "methods/abundances.hpp"

namespace orthant::pipeline {

std::optional<double> deliver_sources(const Context& context, const Ends& ends, const Model& model,
                                      const samples::Source& raw, const samples::Columns& sources,
                                      kernels::Readout& readout,
                                      const std::function<void(Record&)>& describe) {
  const Output& output = context.job.output;
  const Index k = model.mixing.columns;
  io::Contents contents{.precision = sources.precision, .describe = describe};
  Index width = 0;
  const auto add_arrays = [&](const char* path, Index columns, bool has_row_axis) {
    for (io::SampleArray array : ends.arrays(path, columns)) {
      array.first_column = width;
      array.has_row_axis = has_row_axis;
      contents.arrays.push_back(std::move(array));
    }
    width += columns;
  };
  add_arrays("/sources", k, true);
  if (output.variances) {
    std::get<kernels::PosteriorMoments>(readout).with_variances = true;
    add_arrays("/source_variance", k, true);
  }

  std::vector parts{sources};
  methods::Application abundances;
  std::optional<parallel::OrderFreeSum> own_sums;
  std::optional<double> lack_of_fit;
  if (output.abundances) {
    abundances = context.comm.on_root(
        [&] { return methods::abundance_application(model, *output.abundances); });
    parts.emplace_back(raw, abundances.projection, Precision::float64, abundances.readout);
    add_arrays("/abundances", k, true);
    add_arrays("/residual", 1, false);
    contents.conclude = [&] {
      context.comm.sum(own_sums.value());
      const std::vector<double> sums = own_sums->values();
      lack_of_fit = sums[0] > 0 ? std::sqrt(sums[0] / sums[1]) : 0;
      return Json{{"abundances", to_name(*output.abundances)}, {"lack_of_fit", *lack_of_fit}};
    };
  }
  contents.emit = [&](const samples::Team& team, const samples::Sink& sink) {
    own_sums = samples::emit(team, parts, sources.precision, sink);
  };
  ends.deliver(contents, width);
  if (contents.conclude && own_sums && !lack_of_fit) contents.conclude();
  return lack_of_fit;
}

}  // namespace orthant::pipeline
