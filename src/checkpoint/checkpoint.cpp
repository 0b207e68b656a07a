#include "checkpoint/checkpoint.hpp"

#include <fmt/format.h>

#include <orthant/config.hpp>

#include "io/container.hpp"
#include "io/results/result_file.hpp"

namespace orthant::checkpoint {
namespace {

constexpr Index checkpoint_version = 1;
constexpr std::string_view surveys_group = "/surveys/";

/// Differs wherever the position's layout or the arithmetic might.
std::string program_identity() {
  return fmt::format("{} {} {}", ORTHANT_VERSION, kernels::instruction_set(), build_digest());
}

Checkpoint read_parts(const Record& file, const Json& attributes) {
  Checkpoint checkpoint{
      .seconds = attribute<double>(attributes, "seconds").value_or(0),
      .least_seconds = attribute<double>(attributes, "least_seconds").value_or(0)};
  const Json settings = file.attributes("/settings");
  if (settings.empty()) throw Error("it has no settings");
  for (const auto& [name, value] : settings.items())
    checkpoint.settings[name] = attribute<std::string>(settings, name).value_or("");
  // Version 0.1.0 wrote this beside --noise-variance, which says it all.
  checkpoint.settings.erase("--noise-fixed");
  for (const Entry& entry : file.entries())
    if (entry.path.starts_with(surveys_group))
      checkpoint.surveys[entry.path.substr(surveys_group.size())] = file.read(entry.path).values;
  if (file.has("/mixing")) checkpoint.estimate = file.read("/mixing");
  if (attribute<std::string>(attributes, "program") == program_identity())
    Archive::unpack(file.read_bytes("/position"), [&](Archive& archive) {
      archive(checkpoint.position.emplace(Checkpoint::Position()));
    });
  return checkpoint;
}

}  // namespace

bool is_checkpoint(const std::string& path) {
  try {
    return attribute<double>(io::open_record(path)->attributes("/"), "checkpoint_version")
        .has_value();
  } catch (const InputError&) {
    return false;
  }
}

Checkpoint read_checkpoint(const std::string& path) {
  if (!is_checkpoint(path))
    throw InputError(path +
                     ": not a checkpoint, or a damaged one; delete it to start afresh, or name "
                     "another file with `checkpoint`");
  const std::unique_ptr<const Record> file = io::open_record(path);
  const Json attributes = file->attributes("/");
  io::require_version(path, attributes["checkpoint_version"], checkpoint_version);
  try {
    return read_parts(*file, attributes);
  } catch (const Error& error) {
    throw InputError(fmt::format("{}: the checkpoint is damaged ({}); delete it to start afresh",
                                 path, error.what()));
  }
}

std::string image_of(const Checkpoint& checkpoint) {
  return io::image_of([&](Record& file) {
    file.add_attributes("/", {{"checkpoint_version", checkpoint_version},
                              {"program", program_identity()},
                              {"seconds", checkpoint.seconds},
                              {"least_seconds", checkpoint.least_seconds}});
    file.add_attributes("/settings", checkpoint.settings);
    for (const auto& [name, values] : checkpoint.surveys)
      file.write(std::string(surveys_group) + name, values);
    if (checkpoint.estimate) file.write("/mixing", *checkpoint.estimate);
    Checkpoint::Position position = checkpoint.position.value();
    const std::string bytes = Archive::pack([&](Archive& archive) { archive(position); });
    file.write_values("/position", value_type_of<std::uint8_t>, {std::ssize(bytes)}, bytes.data());
  });
}

}  // namespace orthant::checkpoint
