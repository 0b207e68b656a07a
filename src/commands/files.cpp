#include "commands/files.hpp"

#include <fmt/format.h>

#include "io/formats.hpp"
#include "io/labels.hpp"
#include "io/result_file.hpp"
#include "pipeline/fit.hpp"
#include "pipeline/result_fields.hpp"

namespace orthant::commands {
namespace {

io::InputSpec repeat_preparation(const parallel::Communicator& comm, const std::string& result_file,
                                 io::InputSpec spec) {
  std::optional<std::string> join;
  std::optional<std::string> axes;
  std::optional<double> fill_value;
  comm.on_root([&] {
    const io::Handle file = io::open_for_reading(result_file);
    join = io::read_text(file, "join");
    axes = io::read_text(file, "channel_axis");
    fill_value = io::read_number(file, "fill_value");
  });
  comm.broadcast(join);
  comm.broadcast(axes);
  comm.broadcast(fill_value);
  if (!spec.joins_channels && join == "channels") spec.joins_channels = true;
  if (!spec.fill_value) spec.fill_value = fill_value;
  if (!spec.channel_axes && axes) spec.channel_axes = io::parse_axes(*axes);
  return spec;
}

}  // namespace

Table read_small(const parallel::Communicator& comm, const std::string& text,
                 const std::string& usual) {
  return comm.on_root([&] {
    const io::Location location = io::Location::parse(text);
    const io::Handle file = io::open_input_file(location.file);
    const bool is_plain_array = H5Fis_hdf5(location.file.c_str()) <= 0;
    return io::read_table(file, location.dataset.value_or(is_plain_array ? "/x" : usual));
  });
}

io::Input open_input(const parallel::Communicator& comm, const io::InputSpec& spec) {
  return comm.all_or_none([&] { return io::Input(spec, comm.rank(), comm.size()); });
}

void describe_input(hid_t file, const io::Input& input, const io::InputSpec& spec) {
  io::write_origin(file, input.names());
  io::write_attribute(file, "join",
                      std::string(spec.joins_channels == true ? "channels" : "samples"));
  if (spec.fill_value) io::write_attribute(file, "fill_value", *spec.fill_value);
  if (spec.channel_axes)
    io::write_attribute(file, "channel_axis", io::format_axes(*spec.channel_axes));
  for (const auto& [name, masks] :
       {std::pair("masks", &spec.masks), {"fit_masks", &spec.fit_masks}})
    if (!masks->empty()) io::write_attribute(file, name, *masks);
}

std::vector<std::string> complete_options(const parallel::Communicator& comm, FitJob& job) {
  Options& options = job.options;
  if (job.write_variances && (options.method != Method::noisy || !job.write_sources))
    throw InputError(
        "--posterior-variance: needs --method noisy, and the sources written; drop it");
  if (job.init_file) options.initial_mixing = read_small(comm, *job.init_file, "/mixing");
  if (job.fixed_columns) options.fixed_columns = read_small(comm, *job.fixed_columns, "/mixing");
  if (job.noise_covariance)
    options.noise_covariance = read_small(comm, *job.noise_covariance, "/noise_covariance");
  for (const auto& [name, seconds] : {std::pair("--time-limit", job.time_limit),
                                      {"--checkpoint-interval", job.checkpoint_interval}})
    if (seconds && !(*seconds >= 0))
      throw InputError(fmt::format("{} {}: give seconds from 0 up", name, *seconds));
  pipeline::check_options(options);
  std::vector<std::string> inputs = job.input.files();
  for (const auto& other : {job.truth_file, job.init_file, job.fixed_columns, job.noise_covariance})
    if (other) inputs.push_back(io::Location::parse(*other).file);
  return inputs;
}

ModelAndInput::ModelAndInput(const parallel::Communicator& comm, const std::string& result_file,
                             const io::InputSpec& given)
    : model(comm.on_root([&] { return io::read_model(result_file); })),
      spec(repeat_preparation(comm, result_file, given)),
      input(open_input(comm, spec)),
      files(spec.files()) {
  files.push_back(result_file);
  comm.on_root([&] {
    const io::Handle file = io::open_for_reading(result_file);
    if (io::exists(file, "/channel_names"))
      io::require_same_order(io::read_text_dataset(file, "/channel_names"), result_file,
                             input.channel_names(), input.name());
    if (spec.masks.empty() && !io::read_texts(file, "masks").empty())
      notes.emplace_back("the fit had a mask, and none is given here, so every sample is used");
  });
}

SourceArrays::SourceArrays(const io::Input& input, kernels::Readout& readout, bool with_variances,
                           Precision precision)
    : width_(kernels::output_count(readout)), arrays_(input.arrays("/sources", width_, precision)) {
  if (!with_variances) return;
  std::get<kernels::PosteriorMoments>(readout).with_variances = true;
  for (const auto& array : input.arrays("/source_variance", width_, precision))
    arrays_.push_back(array);
}

samples::Sink SourceArrays::sink(const std::vector<samples::Sink>& sinks) const {
  return [this, &sinks](Index first, const kernels::Rows& rows) {
    const Index parts = rows.channels / width_;
    const Index bytes = rows.sample_bytes() / parts;
    std::vector<std::byte> copy(parts > 1 ? rows.samples * bytes : 0);
    for (Index i = 0; i < parts; ++i) {
      for (Index t = 0; t < rows.samples && parts > 1; ++t)
        std::copy_n(static_cast<const std::byte*>(rows.slice(t, 1).data) + i * bytes, bytes,
                    &copy[t * bytes]);
      for (const samples::Sink& sink :
           std::span(sinks).subspan(i * sinks.size() / parts, sinks.size() / parts))
        sink(first, {parts > 1 ? copy.data() : rows.data, rows.precision, width_, rows.samples});
    }
  };
}

}  // namespace orthant::commands
