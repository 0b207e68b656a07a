#include "report/content.hpp"

#include <regex>

#include "io/container.hpp"
#include "io/results/result_file.hpp"

namespace orthant::report {
namespace {

/// Among the labels that were copied from the input.
void read_channel_labels(const Record& file, Content& content) {
  const std::regex physical("wave|energ|freq|shift|mass|lambda|emission", std::regex::icase);
  for (const Entry& entry : file.entries()) {
    if (entry.shape != Shape{content.model.mixing.rows} ||
        entry.path.find('/', 1) != std::string::npos)
      continue;
    if (!entry.is_numeric) {
      content.channel_names = file.read_texts(entry.path);
    } else if (entry.path == content.sources.channel_scale ||
               std::regex_search(entry.path, physical)) {
      content.channel_positions = file.read(entry.path).values;
      content.channel_axis = entry.path.substr(1);
    }
  }
}

}  // namespace

Content read_content(const std::string& path) {
  const auto [model, summary] = io::read_result(path);
  Content content{.path = path,
                  .model = model,
                  .eigenvalues = summary.eigenvalues,
                  .history = summary.history,
                  .stability = summary.stability,
                  .ambiguity = summary.ambiguity,
                  .doubts = summary.doubts,
                  .doubted_sources = summary.doubted_sources,
                  .sources = io::read_glimpse(path, model.mixing.columns)};
  if (content.eigenvalues.empty())
    throw InputError(path + ":/eigenvalues: is missing; the result is damaged");
  for (const auto& [name, values] : content.history)
    if (values.size() != content.history.begin()->second.size())
      throw InputError(path + ":/history: its datasets differ in length; the result is damaged");
  const std::unique_ptr<const Record> file = io::open_record(path);
  const Json attributes = file->attributes("/");
  for (const auto& [name, value] : attributes.items()) {
    if (value.is_number()) {
      content.numbers[name] = value;
    } else {
      content.texts[name].assign(value.begin(), value.end());
    }
  }
  read_channel_labels(*file, content);
  return content;
}

}  // namespace orthant::report
