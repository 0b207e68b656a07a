#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "base/coordinates.hpp"
#include "base/names.hpp"
#include "base/option_text.hpp"
#include "checkpoint/checkpoint.hpp"
#include "io/array.hpp"
#include "io/joined_source.hpp"
#include "io/results/result_file.hpp"
#include "pipeline/context.hpp"
#include "samples/pass.hpp"

namespace orthant {
namespace {

/// Over all values, row by row: the sum, the weighted sum and the count of those that are not
/// finite.
std::vector<double> sum_values(const samples::Team& team, const io::ArraySource& source) {
  const samples::Share& share = source.share();
  std::vector<kernels::Buffer> buffers(team.threads);
  const auto add_block = [&](int thread, samples::Run /*run*/, Index block,
                             std::span<double> sums) {
    const Index first = share.start(block);
    const Checksum own =
        kernels::checksum_of(source.read(first, share.length(block), buffers[thread]), first);
    std::ranges::copy(std::array{own.sum, own.weighted_sum, own.non_finite}, sums.begin());
  };
  return samples::sum_blocks(team, share, sizeof(double), 3, add_block);
}

/// A check that an array reads as it does elsewhere. Collective.
Json checksums_of(const samples::Team& team, const Data& data) {
  const auto open = [&](bool is_unpacked) {
    return team.comm.all_or_none([&] {
      return io::ArraySource(io::array_of(data), {std::vector<Index>(), is_unpacked},
                             team.comm.rank(), team.comm.size());
    });
  };
  const std::vector<double> stored = sum_values(team, open(false));
  const io::ArraySource physical = open(true);
  const std::vector<double> unpacked =
      physical.notes().empty() ? stored : sum_values(team, physical);
  return {{"sum", stored[0]},
          {"weighted_sum", stored[1]},
          {"non_finite", stored[2]},
          {"unpacked_sum", unpacked[0]},
          {"unpacked_non_finite", unpacked[2]}};
}

Json describe_axes(const Reading& reading, Index channels) {
  constexpr std::size_t most_names = 64;
  Json json = Json::object();
  if (const auto& names = reading.channel_names; !names.empty())
    json["channel_names"] = fmt::format(
        "{}{}", fmt::join(std::span(names).first(std::min(names.size(), most_names)), ", "),
        names.size() > most_names ? ", ..." : "");
  if (reading.channel_coordinate)
    json["channel_scale"] = coordinate_text(*reading.channel_coordinate, channels);
  for (std::size_t axis = 0; axis < reading.sample_coordinates.size(); ++axis)
    if (const auto& own = reading.sample_coordinates[axis])
      json[fmt::format("sample_scale_{}", axis)] = coordinate_text(*own);
  return json;
}

Json describe_result(const Record& file) {
  const Model model = io::read_result(file.name()).model;
  Json json{{"sources", model.mixing.columns}, {"channels", model.mixing.rows}};
  if (!model.source_names.empty()) json["source_names"] = model.source_names;
  json.update(describe_axes(model.reading, model.mixing.rows));
  json.update(file.attributes("/"));
  for (Json& value : json)
    if (const double number = value.is_number_float() ? value.get<double>() : NAN;
        std::abs(number) < 1e18 && number == std::floor(number))
      value = static_cast<Index>(number);
  return json;
}

Json describe_checkpoint(const std::string& path) {
  const checkpoint::Checkpoint saved = checkpoint::read_checkpoint(path);
  Json json{
      {"checkpoint", saved.position ? "resumes exactly"
                                    : "is from another program, and resumes from its estimate"},
      {"seconds", saved.seconds}};
  json.update(Json(saved.settings));
  return json;
}

/// How `fit` would read it.
Json describe_input(const Input& input) {
  try {
    const io::JoinedSource source(input, 0, 1);
    Json json{{"input", source.name()},
              {"channel_axis", axes_text(source.parts().front().channel_axes())},
              {"channels", source.channels()},
              {"samples", source.share().total_samples}};
    json.update(describe_axes(source.reading(), source.channels()));
    json["notes"] = Json::array();
    for (const std::string& note : source.notes()) json["notes"].push_back(respell(note));
    return json;
  } catch (const InputError& error) {
    return {{"problem", respell(error.what())}};
  }
}

Json describe_first(Input input, const Json& sums) {
  Data& first = input.arrays.front();
  const io::Location location = io::Location::parse(first.location);
  const std::unique_ptr<const Record> file =
      io::is_hdf5(location.file) ? io::open_record(location.file) : nullptr;
  // Where nothing is left to choose, failing to open it is an error, and no mere finding.
  if (!file || location.dataset) first = io::array_of(first);
  Json json = file && checkpoint::is_checkpoint(location.file) ? describe_checkpoint(location.file)
              : file && io::is_result(*file) && !location.dataset ? describe_result(*file)
                                                                  : describe_input(input);
  json.update(sums);
  const auto own_entry = [](const ArrayInfo& info) {
    return std::vector<Entry>{{"/x", info.shape, io::type_name(info.type)}};
  };
  json["datasets"] = Json::array();
  for (const Entry& entry : file ? file->entries() : own_entry(first.array->info()))
    json["datasets"].push_back(
        {{"path", entry.path}, {"shape", entry.shape}, {"type", entry.type}});
  return json;
}

}  // namespace

std::string describe(const Communicator& comm, const Input& input, bool with_sums) {
  if (input.arrays.empty()) throw InputError("there is no input; name an array or a file");
  if (input.is_spread && comm.size() > 1)
    throw InputError("only whole arrays can be described; for spread samples, use plan");
  const pipeline::Context context(comm, {input});
  const Json sums = with_sums ? checksums_of(context.team, input.arrays.front()) : Json::object();
  return context.comm.on_root([&] { return to_text(describe_first(input, sums), 2); });
}

std::string describe(const Result& result) {
  const auto& [model, summary] = result;
  Json json{{"method", to_name(model.method)},
            {"optimizer",
             attribute<std::string>(Json::parse(summary.options, nullptr, false), "optimizer")
                 .value_or("")},
            {"sources", model.mixing.columns},
            {"channels", model.mixing.rows}};
  json.update(io::figures_of(summary));
  if (!summary.stability.empty()) json["stability"] = summary.stability;
  if (!summary.ambiguity.empty()) json["ambiguity"] = summary.ambiguity;
  if (!summary.doubted_sources.empty()) json["doubted_sources"] = summary.doubted_sources;
  const Timing& timing = summary.timing;
  if (timing.parts.empty()) return to_text(json, 2);
  json["total_seconds"] = timing.seconds;
  for (const auto& [activity, seconds, imbalance] : timing.parts) {
    json["time"][activity] = seconds;
    if (imbalance) json["imbalance"][activity] = *imbalance;
  }
  json.update({{"collectives", timing.collectives},
               {"ranks", timing.ranks},
               {"threads", timing.threads},
               {"instruction_set", kernels::instruction_set()}});
  return to_text(json, 2);
}

}  // namespace orthant
