#include "samples/samples.hpp"

#include <fmt/format.h>

#include <exception>
#include <limits>
#include <map>
#include <orthant/error.hpp>

#include "samples/pass.hpp"
#include "samples/selections.hpp"

namespace orthant::samples {
namespace {

struct Finish {};

struct Sum {
  Index selection = 0;
  kernels::Request request;

  friend void fields(auto& archive, Sum& sum) { archive(sum.selection, sum.request); }
};

struct DrawSubset {
  Index from = 0;
  Index stride = 0;
  Index id = 0;
};

struct Release {
  Index selection = 0;
};

struct Pick {
  Index from = 0;
  kernels::Rule rule;
  Index most = 0;
  Index id = 0;

  friend void fields(auto& archive, Pick& pick) {
    archive(pick.from, pick.rule, pick.most, pick.id);
  }
};

struct HoldOut {
  Index selection = 0;
  kernels::Rule rule;

  friend void fields(auto& archive, HoldOut& order) { archive(order.selection, order.rule); }
};

struct Readmit {
  Index selection = 0;
};

struct Gather {
  Index selection = 0;
};

using Command = std::variant<Finish, Sum, DrawSubset, Release, Pick, HoldOut, Readmit, Gather>;

/// A selection is a copy, so it must be small beside the samples, or small outright.
bool is_small(Index count, Index rows, Index total) {
  // Many sources need a pilot of hundreds of samples each, which is then worth more memory.
  const bool is_pilot = 4 * count <= total && count <= 1000 * rows && count * rows <= 50'000'000;
  return 16 * count <= total || count * rows <= 7'000'000 || is_pilot;
}

}  // namespace

/// Holds a rank's selections, and carries out the root's commands on them.
class Conductor {
 public:
  Conductor(const Team& team, Store& store, std::uint64_t seed)
      : team_(team), all_(store), seed_(seed), total_(count_of(store)), fitted_(total_) {
    kept_ = store.local_count() + store.local_held_out();
    team.comm.sum({&kept_, 1});
  }

  void lead(const std::function<void(const Samples&)>& method) {
    std::exception_ptr failure;
    try {
      method(Samples(*this,
                     std::make_shared<Samples::Selection>(Samples::Selection{0, total_, total_})));
    } catch (...) {
      failure = std::current_exception();
    }
    issue(Finish{});
    if (failure) std::rethrow_exception(failure);
  }

  void follow() {
    const auto timing = team_.comm.spend(parallel::Activity::passes);
    for (Command command = Release{}; !std::holds_alternative<Finish>(command);) {
      team_.comm.broadcast(command);
      try {
        std::visit([this](const auto& order) { execute(order); }, command);
      } catch (const Error&) {
        continue;  // the root has the same error, and decides what follows
      }
    }
  }

  /// Gives an order that goes through a selection's samples once.
  template <class Order>
  auto visit(const Samples::Selection& selection, const Order& order) {
    samples_visited_ += static_cast<double>(selection.stored);
    return issue(order);
  }

  /// A handle on the selection that the last order made.
  Samples adopt(Index count, Index stored) {
    const auto release = [this](const Samples::Selection* selection) {
      issue(Release{selection->id});
      delete selection;
    };
    return {*this, {new Samples::Selection{last_id_, count, stored}, release}};
  }

  Samples subset(const Samples::Selection& from, Index stride) {
    issue(DrawSubset{from.id, stride, next_id()});
    return adopt(from.count / stride, from.count / stride);
  }

  Index next_id() { return ++last_id_; }
  double& samples_visited() { return samples_visited_; }
  const Store& all() const { return all_; }
  Index kept() const { return kept_; }
  Index fitted() const { return fitted_; }
  Index total() const { return total_; }
  double passes() const { return samples_visited_ / static_cast<double>(total_); }

 private:
  Index count_of(const Store& store) const {
    Index count = store.local_count();
    team_.comm.sum({&count, 1});
    return count;
  }
  Index recount(Index selection) {
    const Index count = count_of(store(selection));
    if (selection == 0) fitted_ = count;
    return count;
  }
  Store& store(Index selection) { return selection == 0 ? all_ : subsets_.at(selection); }

  void execute(const Finish& /*order*/) {}
  std::vector<double> execute(const Sum& order) {
    return sum_store(team_, store(order.selection), order.request);
  }
  void execute(const DrawSubset& order) {
    subsets_.emplace(order.id, draw_subset(team_, store(order.from), order.stride, seed_));
  }
  void execute(const Release& order) { subsets_.erase(order.selection); }

  std::optional<Index> execute(const Pick& order) {
    std::optional<Store> picked = pick(team_, store(order.from), order.rule, order.most);
    if (!picked) return std::nullopt;
    return subsets_.emplace(order.id, std::move(*picked)).first->second.share().total_samples;
  }
  Index execute(const HoldOut& order) {
    hold_out(team_, store(order.selection), order.rule);
    return recount(order.selection);
  }
  Index execute(const Readmit& order) {
    store(order.selection).readmit();
    return recount(order.selection);
  }
  Table execute(const Gather& order) { return gather_on_root(team_, store(order.selection)); }

 public:
  template <class Order>
  auto issue(const Order& order) -> decltype(execute(order)) {
    const auto timing = team_.comm.spend(parallel::Activity::passes);
    Command command = order;
    team_.comm.broadcast(command);
    return execute(order);
  }

 private:
  const Team& team_;
  Store& all_;
  std::uint64_t seed_;
  Index total_;  ///< Fitted at the start.
  Index fitted_;
  Index kept_ = 0;
  std::map<Index, Store> subsets_;
  Index last_id_ = 0;
  double samples_visited_ = 0;
};

Index Samples::rows() const { return conductor_->all().rows(); }

double Samples::epsilon() const {
  return kernels::with_type(conductor_->all().precision(),
                            []<class T>(T) -> double { return std::numeric_limits<T>::epsilon(); });
}

Index Samples::held_out() const { return conductor_->kept() - conductor_->fitted(); }

double Samples::passes() const { return conductor_->passes(); }

void Samples::archive_work(parallel::Archive& archive) const {
  archive(conductor_->samples_visited());
}

std::string Samples::description() const {
  if (is_working_set()) return "a working set";
  const Index stride = conductor_->total() / count();
  return stride == 1 ? "all samples" : fmt::format("1/{} of the samples", stride);
}

Averages Samples::average(const kernels::Request& request) const {
  return {conductor_->visit(*selection_, Sum{selection_->id, request}), count()};
}

Moments Samples::moments() const {
  return Moments::read(average(kernels::MomentSums{linear_map(Matrix::Identity(rows(), rows()))}),
                       rows());
}

Samples Samples::subset(Index count) const {
  const Index stride = this->count() / count;
  const bool pays = stride >= 2 && is_small(this->count() / stride, rows(), this->count());
  return pays ? conductor_->subset(*selection_, stride) : *this;
}

Samples Samples::pilot(Index count) const {
  return this->count() < 2 * count && is_small(this->count(), rows(), 0)
             ? conductor_->subset(*selection_, 1)
             : subset(count);
}

std::optional<Samples> Samples::working_set(const kernels::Rule& rule,
                                            double expected_share) const {
  const Index most = std::min(count() / 2, count() / 16 + 6'000'000 / rows());
  if (1.1 * expected_share * static_cast<double>(count()) > static_cast<double>(most))
    return std::nullopt;
  const std::optional<Index> stored =
      conductor_->visit(*selection_, Pick{selection_->id, rule, most, conductor_->next_id()});
  if (!stored) return std::nullopt;
  return conductor_->adopt(count(), *stored);
}

Index Samples::hold_out(const kernels::Rule& rule) const {
  const Index before = count();
  selection_->count = selection_->stored =
      conductor_->visit(*selection_, HoldOut{selection_->id, rule});
  return before - count();
}

void Samples::readmit() const {
  selection_->count = selection_->stored = conductor_->issue(Readmit{selection_->id});
}

Matrix Samples::gather() const { return to_matrix(conductor_->issue(Gather{selection_->id})); }

void Samples::climb(Index smallest, const std::function<void(const Samples&)>& body) const {
  constexpr Index growth = 8;
  for (Index size = smallest; size * growth / 2 <= count(); size *= growth) {
    const Samples rung = subset(size);
    if (rung.count() < count()) body(rung);
  }
  body(*this);
}

void run_on_root(const Team& team, Store& store, std::uint64_t seed,
                 const std::function<void(const Samples&)>& method) {
  Conductor conductor(team, store, seed);
  if (!team.comm.is_root()) conductor.follow();
  team.comm.on_root([&] { conductor.lead(method); });
}

}  // namespace orthant::samples
