// Using a fitted model on data: its sources, or the data again.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/names.hpp"
#include "base/option_text.hpp"
#include "io/results/result_file.hpp"
#include "methods/rebuilder.hpp"
#include "pipeline/sources.hpp"

namespace orthant {
namespace {

std::string name_of(const Model& model) { return model.file.empty() ? "the model" : model.file; }

/// The input is read as that of the fit was, and the model's own file is not replaced.
Job job_for(const Communicator& comm, const Model& model, Input input, const Options& options,
            Output output) {
  parallel::Ranks(comm).fail_together([&] { methods::check_model(model); });
  if (!input.join && model.reading.join == Join::channels) input.join = Join::channels;
  if (!input.fill_value) input.fill_value = model.reading.fill_value;
  if (!input.channel_axes) input.channel_axes = model.reading.channel_axes;
  std::ranges::copy(model.protected_files, std::back_inserter(output.protected_files));
  return {std::move(input), options, std::move(output)};
}

/// Makes sure that the input suits the model, and readies both ends.
Account begin(const pipeline::Context& context, const Model& model, pipeline::Ends& ends) {
  const samples::Source& source = ends.source();
  if (source.channels() != model.mixing.rows)
    throw InputError(fmt::format("{}: has {} channels, and the model {}; check `channel_axes`",
                                 source.name(), source.channels(), model.mixing.rows));
  context.comm.fail_together([&] {
    io::require_same_channels(model.reading, name_of(model), ends.reading(), source.name(),
                              source.channels());
  });
  ends.claim_output();
  ends.stage();
  Account account{source.share().total_samples, model.mixing.columns};
  if (ends.reading().masks.empty() && !model.reading.masks.empty())
    account.notes.emplace_back(
        "the fit had a mask, and none is given here, so every sample is used");
  return account;
}

Table levels_for(const pipeline::Context& context, const Model& model,
                 const samples::Source& source, Account& account) {
  methods::KnownLevels known = methods::known_levels(context.team, model, source);
  if (known.strangers > 0)
    account.notes.push_back(
        fmt::format("the fit's inputs kept their own levels; {} of these are new, and are measured "
                    "from the common offset",
                    known.strangers));
  return std::move(known.levels);
}

Account emit_sources(const Communicator& comm, const Model& model, const Job& job,
                     bool with_likelihood) {
  const std::vector<Method> takers = methods::takers_of("variances");
  if (job.output.variances && std::ranges::count(takers, methods::method_of(model)) == 0)
    throw InputError(fmt::format("`variances`: {} is not from `method` {}; drop it", name_of(model),
                                 fmt::join(to_names(takers), " or ")));
  if (job.output.abundances && model.endmembers.rows == 0)
    throw InputError(fmt::format(
        "`abundances`: {} has no endmembers, as its sources are signed or version 0.1.0 wrote it; "
        "drop the option, or fit again, with that file as `fixed_columns` to keep its spectra",
        name_of(model)));
  const pipeline::Context context(comm, job);
  pipeline::Ends ends(context);
  Account account = begin(context, model, ends);
  const Precision precision = job.options.precision;
  const samples::RecordedSource recorded(ends.source(), context.team.threads);
  const samples::LevelledSource source(job.output.abundances ? recorded : ends.source(),
                                       levels_for(context, model, ends.source(), account));
  methods::Application application = methods::definition_of(model).application(
      context.team, model, source, with_likelihood ? std::optional(precision) : std::nullopt);
  account.log_likelihood = application.log_likelihood;

  const auto describe = [&](Record& file) {
    io::write_origin(file, ends.reading());
    io::write_model(file, model);
    file.add_attributes("/", {{"result", model.file}});
    // That is how NeXus says which dataset to read.
    if (file.has("/sources")) file.add_attributes("/", {{"signal", "sources"}});
    if (account.log_likelihood)
      file.add_attributes("/", {{"log_likelihood", *account.log_likelihood}});
  };
  account.lack_of_fit = pipeline::deliver_sources(context, ends, model, recorded,
                                                  application.columns(source, precision),
                                                  application.readout, describe);
  return account;
}

methods::Kept kept_by(const Blend& blend, const Model& model) {
  const bool keeps = !blend.keep.empty();
  if (keeps && !blend.drop.empty()) throw InputError("`keep` excludes `drop`; give one of them");
  std::vector<std::uint8_t> is_kept =
      flags_of(keeps ? blend.keep : blend.drop, model.mixing.columns, name_of(model),
               keeps ? "keep" : "drop");
  for (std::uint8_t& flag : is_kept) flag = (flag != 0) == keeps ? 1 : 0;
  return {indices_of(is_kept), !keeps};
}

template <class T>
std::vector<T> separate_values(const Model& model, std::span<const T> values, int threads) {
  methods::check_model(model);
  Input input = pipeline::own_samples(values, model.mixing.rows);
  input.channel_axes = std::vector<Index>{1};  // whatever the fit's were
  std::vector<T> sources(values.size() / model.mixing.rows * model.mixing.columns);
  if (values.empty()) return sources;
  const Options options{.precision = kernels::precision_of<T>,
                        .threads = std::clamp(threads, 1, most_threads)};
  emit_sources({}, model,
               job_for({}, model, input, options, {.on_batch = copy_into(std::span(sources))}),
               false);
  return sources;
}

}  // namespace

Account apply(const Communicator& comm, const Model& model, const Input& input,
              const Options& options, const Output& output) {
  return emit_sources(comm, model, job_for(comm, model, input, options, output), true);
}

Account rebuild(const Communicator& comm, const Model& model, const Input& input,
                const Blend& blend, const Options& options, const Output& output) {
  const pipeline::Context context(comm, job_for(comm, model, input, options, output));
  const methods::Kept kept = kept_by(blend, model);
  pipeline::Ends ends(context);
  Account account = begin(context, model, ends);
  account.sources = std::ssize(kept.sources);
  const methods::Rebuilder rebuilder(context.team, model, ends.source(),
                                     levels_for(context, model, ends.source(), account));

  const Precision precision = output.rebuilt_precision.value_or(ends.precision());
  const auto describe = [&](Record& file) {
    io::write_origin(file, ends.reading());
    file.add_attributes("/", {{"result", model.file},
                              {"kept", fmt::format("{}", fmt::join(kept.sources, ","))},
                              {"keeps_residual", kept.keeps_residual}});
  };
  const auto emit = [&](const samples::Team& team, const samples::Sink& sink) {
    rebuilder.emit(team, kept, precision, sink);
  };
  ends.deliver({.arrays = ends.rebuilt_arrays(),
                .precision = precision,
                .describe = describe,
                .is_rebuilt = true,
                .emit = emit},
               model.mixing.rows);
  return account;
}

std::vector<float> separate(const Model& model, std::span<const float> samples, int threads) {
  return separate_values(model, samples, threads);
}

std::vector<double> separate(const Model& model, std::span<const double> samples, int threads) {
  return separate_values(model, samples, threads);
}

}  // namespace orthant
