#include <fmt/format.h>

#include <memory>
#include <orthant/error.hpp>

#include "cli.hpp"
#include "io/checkpoint_file.hpp"
#include "io/formats.hpp"
#include "io/json.hpp"
#include "io/result_file.hpp"

namespace orthant::app {
namespace {

struct InfoArguments {
  io::InputSpec input;
  bool sums = false;
  bool json = false;
};

io::Json describe_result(hid_t file, const std::string& path) {
  const Model model = io::read_model(path);
  io::Json json;
  json["sources"] = model.mixing.columns;
  json["channels"] = model.mixing.rows;
  for (const std::string& name : io::attribute_names(file)) {
    if (const auto number = io::read_number(file, name)) {
      const bool is_whole = std::abs(*number) < 1e18 && *number == std::floor(*number);
      json[name] = is_whole ? io::Json(static_cast<Index>(*number)) : io::Json(*number);
    } else if (name == "notes" || name == "inputs" || name.ends_with("masks")) {
      json[name] = io::read_texts(file, name);
    } else {
      json[name] = io::read_text(file, name).value_or("");
    }
  }
  return json;
}

io::Json describe_checkpoint(const std::string& path) {
  const pipeline::Checkpoint checkpoint = io::read_checkpoint(path);
  io::Json json{{"checkpoint", checkpoint.position
                                   ? "resumes exactly"
                                   : "is from another program, and resumes from its estimate"},
                {"seconds", checkpoint.seconds}};
  json.update(io::Json(checkpoint.settings));
  return json;
}

/// How `fit` would read the file.
io::Json describe_input(const io::InputSpec& spec) {
  io::Json json;
  try {
    const io::Input source(spec, 0, 1);
    json["input"] = source.name();
    json["channel_axis"] = io::format_axes(source.parts().front().channel_axes());
    json["channels"] = source.channels();
    json["samples"] = source.share().total_samples;
    json["notes"] = source.notes();
  } catch (const InputError& error) {
    json["problem"] = error.what();
  }
  return json;
}

void print_info(const InfoArguments& arguments, const std::optional<commands::Checksums>& sums) {
  const io::Location location = io::Location::parse(arguments.input.locations.front());
  const io::Handle file = io::open_input_file(location.file);
  if (std::string place; location.dataset) io::open_dataset(file, location, place);
  io::Json json = io::is_result(file) && !location.dataset ? describe_result(file, location.file)
                                                           : describe_input(arguments.input);
  if (io::is_checkpoint(location.file)) json = describe_checkpoint(location.file);
  if (sums)
    json.update({{"sum", sums->sum},
                 {"weighted_sum", sums->weighted_sum},
                 {"non_finite", sums->non_finite},
                 {"unpacked_sum", sums->unpacked_sum},
                 {"unpacked_non_finite", sums->unpacked_non_finite}});
  const std::vector<io::Entry> entries = io::list_datasets(file);
  if (arguments.json) {
    for (const io::Entry& entry : entries)
      json["datasets"].push_back(
          {{"path", entry.path}, {"shape", entry.shape}, {"type", entry.type}});
    fmt::print("{}\n", io::to_text(json, 2));
    return;
  }
  for (const auto& [name, value] : json.items())
    for (const io::Json& line : value)
      fmt::print("{:<16} {}\n", name, line.is_string() ? line.get<std::string>() : line.dump());
  fmt::print("\n");
  for (const io::Entry& entry : entries)
    fmt::print("{:<32} {:<8} {}\n", entry.path, entry.type, io::describe(entry.shape));
}

}  // namespace

Action declare_info(CLI::App& command) {
  const auto arguments = std::make_shared<InfoArguments>();
  add_input(command, arguments->input);
  command.option_defaults()->group("Output");
  command.add_flag("--json", arguments->json, "Print JSON");
  command.add_flag("--sums", arguments->sums,
                   "Read the first input through, and print its checksums");
  command.footer("Example:\n  orthant info scan.h5");
  return [arguments](const parallel::Communicator& comm) {
    std::optional<commands::Checksums> sums;
    if (arguments->sums) sums = commands::checksums(comm, arguments->input.locations.front());
    comm.on_root([&] { print_info(*arguments, sums); });
    return success;
  };
}

}  // namespace orthant::app
