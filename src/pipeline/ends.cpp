#include "pipeline/ends.hpp"

#include "io/array.hpp"

namespace orthant::pipeline {
namespace {

io::JoinedSource open_input(const parallel::Ranks& comm, const Input& input) {
  return comm.all_or_none([&] {
    return input.is_spread ? io::JoinedSource(input, 0, 1)
                           : io::JoinedSource(input, comm.rank(), comm.size());
  });
}

/// Catches ranks that each give their own samples, but do not say so.
void require_same_input(const parallel::Ranks& comm, const io::JoinedSource& source) {
  if (comm.size() == 1) return;
  std::string facts = fmt::format("{} {}", source.share().total_samples, source.channels());
  for (const io::ArraySource& part : source.parts())
    facts += fmt::format(" {}", io::digest_of_memory(part.array()));
  const std::vector<Index> all =
      comm.all_gather(static_cast<Index>(std::hash<std::string>()(facts)));
  if (std::ranges::count(all, all[0]) < comm.size())
    throw InputError(
        "the ranks see different inputs; give all the same data, or set Input::is_spread if each "
        "has its own samples");
}

/// A failure of the caller's function is not the output file's.
samples::Sink sink_for(const std::function<void(const Batch&)>& on_batch) {
  return [&on_batch](Index first, const kernels::Rows& rows) {
    try {
      if (on_batch) on_batch({first, rows.samples, rows.channels, rows.precision, rows.data});
    } catch (const Stopped&) {
      throw;
    } catch (const std::exception& error) {
      throw InputError(fmt::format("Output::on_batch failed: {}", error.what()));
    }
  };
}

}  // namespace

Ends::Ends(const Context& context)
    : context_(context),
      joined_(open_input(context.comm, context.job.input)),
      precision_(joined_.precision()),
      read_files_(context.read_files([this] { return joined_.files(); })) {
  if (!context.job.input.is_spread) {
    require_same_input(context.comm, joined_);
    return;
  }
  spread_.emplace(context.comm, joined_);
  precision_ = static_cast<Precision>(
      std::ranges::max(context.comm.all_gather(static_cast<Index>(precision_))));
}

void Ends::claim_output() {
  if (!context_.job.output.path.empty())
    file_.emplace(context_.team, context_.job.output, read_files_);
}

void Ends::stage() {
  const samples::Team& team = context_.team;
  if (!spread_) return joined_.stage(team);
  team.comm.fail_together([&] {
    const Communicator self;
    const parallel::Ranks alone(self);
    joined_.stage({alone, team.threads, team.storage, team.should_stop});
  });
  spread_->fetch();
}

std::vector<io::SampleArray> Ends::arrays(const std::string& path, Index width) const {
  // The ranks' own shapes need not fit together.
  if (spread_) return {{path, {spread_->share().total_samples}, width}};
  return joined_.arrays(path, width);
}

std::vector<io::SampleArray> Ends::rebuilt_arrays() const {
  return spread_ ? arrays("/x", joined_.channels()) : joined_.arrays_like_input("/x");
}

void Ends::deliver(io::Contents contents, Index width) const {
  const Output& output = context_.job.output;
  contents.channel_names = reading().channel_names;
  if (!spread_) contents.labelled = &joined_.parts().front();
  if (output.model_only) contents.arrays.clear();
  const auto emit = contents.emit;
  const samples::Sink caller = sink_for(output.on_batch);
  const auto emit_alone = [&](const samples::Sink& sink) {
    context_.comm.fail_together([&] { emit(context_.team, sink); });
  };
  // The file comes last, so that it does not appear if the caller's function fails.
  if (std::ranges::max(context_.comm.all_gather(output.on_batch ? 1 : 0)) > 0) {
    if (spread_) {
      spread_->return_outputs(width, contents.precision, emit_alone, caller);
    } else if (!file_ || contents.arrays.empty()) {
      emit_alone(caller);
    } else {
      contents.emit = [&](const samples::Team& team, const samples::Sink& file) {
        emit(team, [&](Index first, const kernels::Rows& rows) {
          file(first, rows);
          caller(first, rows);
        });
      };
    }
  }
  if (file_) file_->write(contents);
}

}  // namespace orthant::pipeline
