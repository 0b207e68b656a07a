#include "samples/samples.hpp"

#include <fmt/format.h>

#include <exception>
#include <limits>
#include <map>
#include <orthant/error.hpp>

#include "linalg/dense.hpp"
#include "samples/selections.hpp"

namespace orthant::samples {
namespace {

// The root's orders. Each concerns one selection, and may make another.

struct Finish {};
struct Release {};
struct Gather {};
struct Keep {};

template <class Order>
requires std::is_empty_v<Order>
void serialize(auto& /*archive*/, Order& /*order*/) {}

struct Sum {
  kernels::Request request;

  friend void serialize(auto& archive, Sum& sum) { archive(sum.request); }
};

struct DrawSubset {
  Index stride = 0;

  friend void serialize(auto& archive, DrawSubset& order) { archive(order.stride); }
};

struct Pick {
  kernels::Rule rule;
  Index most = 0;

  friend void serialize(auto& archive, Pick& pick) { archive(pick.rule, pick.most); }
};

struct HoldOut {
  kernels::Rule rule;

  friend void serialize(auto& archive, HoldOut& order) { archive(order.rule); }
};

struct GatherFolded {
  Fold fold;
  Index most = 0;
  std::optional<kernels::Rule> rule;

  friend void serialize(auto& archive, GatherFolded& order) {
    archive(order.fold, order.most, order.rule);
  }
};

/// The selection's number, and the order.
using Command = std::pair<Index, std::variant<Release, Finish, Sum, DrawSubset, Pick, HoldOut,
                                              Gather, GatherFolded, Keep>>;

/// A subset is a copy, so it must be small beside the samples, or small outright.
bool is_small(Index count, Index rows, Index total) {
  // Many sources need a pilot of hundreds of samples each, which is then worth more memory.
  const bool is_pilot = 4 * count <= total && count <= 1000 * rows && count * rows <= 50'000'000;
  return 16 * count <= total || count * rows <= 7'000'000 || is_pilot;
}

}  // namespace

/// Holds a rank's selections, and carries out the root's orders on them.
class Conductor {
 public:
  using Ticket = Samples::Ticket;

  Conductor(const Team& team, Store& store, std::uint64_t seed)
      : team_(team), all_(store), seed_(seed) {
    const Selection fitted(store);
    held_.emplace(0, Held{{&store, [](Store* /*the caller's*/) {}}, fitted});
    std::array<Index, 2> counts{fitted.count(), Selection(store, &Placement::eligible).count()};
    team.comm.sum(counts);
    total_ = counts[0];
    eligible_ = counts[1];
  }

  void lead(const std::function<Samples(const Samples&)>& method) {
    std::exception_ptr failure;
    try {
      const Samples kept =
          method({*this, std::make_shared<Ticket>(Ticket{0, total_, total_, true})});
      if (!kept.is_all()) throw std::logic_error("a store cannot fit a copy of its samples");
      if (kept.ticket_->id != 0) issue(*kept.ticket_, Keep{});
    } catch (...) {
      failure = std::current_exception();
    }
    send(0, Finish{});
    if (failure) std::rethrow_exception(failure);
  }

  void follow() {
    const auto timing = team_.comm.spend(Activity::passes);
    for (Command command; !std::holds_alternative<Finish>(command.second);) {
      team_.comm.broadcast(command);
      try {
        std::visit([this, id = command.first](const auto& order) { execute(id, order); },
                   command.second);
      } catch (const Error&) {
        continue;  // the root has the same error, and decides what follows
      }
    }
  }

  /// A handle on the selection that the last order made.
  Samples adopt(Ticket ticket) {
    ticket.id = last_id_;
    ticket.earlier_reorderings = std::ssize(*ticket.reorderings);
    const auto release = [this](const Ticket* own) {
      send(own->id, Release{});
      delete own;
    };
    return {*this, {new Ticket(std::move(ticket)), release}};
  }

  Samples subset(const Ticket& from, Index stride) {
    issue(from, DrawSubset{stride});
    return adopt({0, from.count / stride, from.count / stride, false});
  }

  double& samples_visited() { return samples_visited_; }
  const Store& all() const { return all_; }
  bool keeps_outliers() const { return team_.keeps_outliers; }
  Index eligible() const { return eligible_; }
  double passes() const { return samples_visited_ / static_cast<double>(total_); }

 private:
  struct Held {
    std::shared_ptr<Store> store;
    Selection selection;
  };

  const Selection& selection(Index id) const { return held_.at(id).selection; }
  void hold(Held held) { held_.emplace(++last_id_, std::move(held)); }
  void hold(Store copy) {
    const auto store = std::make_shared<Store>(std::move(copy));
    hold({store, Selection(*store)});
  }

  void execute(Index /*id*/, const Finish& /*order*/) {}
  void execute(Index id, const Release& /*order*/) { held_.erase(id); }
  std::vector<double> execute(Index id, const Sum& order) {
    return team_.backend->sum(team_, selection(id), order.request);
  }
  void execute(Index id, const DrawSubset& order) {
    hold(draw_subset(team_, selection(id), order.stride, seed_));
  }
  std::optional<Index> execute(Index id, const Pick& order) {
    std::optional<Store> picked = pick(team_, selection(id), order.rule, order.most);
    if (!picked) return std::nullopt;
    const Index count = picked->share().total_samples;
    hold(std::move(*picked));
    return count;
  }
  Index execute(Index id, const HoldOut& order) {
    const Held& from = held_.at(id);
    hold({from.store, select_without(team_, *from.store, from.selection, order.rule)});
    Index count = selection(last_id_).count();
    team_.comm.sum({&count, 1});
    return count;
  }
  Table execute(Index id, const Gather& /*order*/) { return gather_on_root(team_, selection(id)); }
  Table execute(Index id, const GatherFolded& order) {
    return gather_on_root(team_, selection(id), order.fold, order.most, order.rule);
  }
  void execute(Index id, const Keep& /*order*/) {
    for (Index index = all_.share().first_block; index < all_.share().end_block; ++index)
      all_.set_fitted(index, selection(id).count(index));
  }

  template <class Order>
  auto send(Index id, const Order& order) -> decltype(execute(id, order)) {
    const auto timing = team_.comm.spend(Activity::passes);
    if (team_.comm.size() > 1) {
      Command command{id, order};
      team_.comm.broadcast(command);
    }
    return execute(id, order);
  }

 public:
  template <class Order>
  auto issue(const Ticket& ticket, const Order& order) -> decltype(execute(0, order)) {
    for (const Index reordered : std::span(*ticket.reorderings).subspan(ticket.earlier_reorderings))
      if (reordered > ticket.count) throw std::logic_error("a selection was used after it expired");
    return send(ticket.id, order);
  }

  /// Gives an order that goes through a selection's samples once.
  template <class Order>
  auto visit(const Ticket& ticket, const Order& order) {
    samples_visited_ += static_cast<double>(ticket.stored);
    return issue(ticket, order);
  }

 private:
  const Team& team_;
  Store& all_;
  std::uint64_t seed_;
  Index total_ = 0;  ///< Fitted at the start.
  Index eligible_ = 0;
  std::map<Index, Held> held_;
  Index last_id_ = 0;
  double samples_visited_ = 0;
};

Index Samples::rows() const { return conductor_->all().rows(); }

double Samples::epsilon() const {
  return kernels::with_type(conductor_->all().precision(),
                            []<class T>(T) -> double { return std::numeric_limits<T>::epsilon(); });
}

Index Samples::held_out() const { return is_all() ? conductor_->eligible() - count() : 0; }

double Samples::passes() const { return conductor_->passes(); }

void Samples::archive_work(Archive& archive) const { archive(conductor_->samples_visited()); }

std::string Samples::description() const {
  if (is_working_set()) return "a working set";
  const Index stride = conductor_->eligible() / count();
  return is_all() || stride == 1 ? "all samples" : fmt::format("1/{} of the samples", stride);
}

Averages Samples::average(const kernels::Request& request) const {
  return {conductor_->visit(*ticket_, Sum{request}), count()};
}

Moments Samples::moments() const {
  return read_moments(average(kernels::MomentSums{linear_map(Matrix::Identity(rows(), rows()))}),
                      rows());
}

Samples Samples::subset(Index count) const {
  const Index stride = this->count() / count;
  const bool pays = stride >= 2 && is_small(this->count() / stride, rows(), this->count());
  return pays ? conductor_->subset(*ticket_, stride) : *this;
}

Samples Samples::pilot(Index count) const {
  return this->count() < 2 * count && is_small(this->count(), rows(), 0)
             ? conductor_->subset(*ticket_, 1)
             : subset(count);
}

std::optional<Samples> Samples::working_set(const kernels::Rule& rule,
                                            double expected_share) const {
  const Index most = std::min(count() / 2, count() / 16 + 6'000'000 / rows());
  if (1.1 * expected_share * static_cast<double>(count()) > static_cast<double>(most))
    return std::nullopt;
  const std::optional<Index> stored = conductor_->visit(*ticket_, Pick{rule, most});
  if (!stored) return std::nullopt;
  return conductor_->adopt({0, count(), *stored, false});
}

Samples Samples::without(const kernels::Rule& rule) const {
  if (conductor_->keeps_outliers()) return *this;
  const Index left = conductor_->visit(*ticket_, HoldOut{rule});
  if (left < count()) ticket_->reorderings->push_back(count());
  return conductor_->adopt({0, left, left, is_all(), ticket_->reorderings});
}

Matrix Samples::gather() const { return to_matrix(conductor_->issue(*ticket_, Gather{})); }

Matrix Samples::gather(const Fold& fold, Index most,
                       const std::optional<kernels::Rule>& rule) const {
  const GatherFolded order{fold, most, rule};
  return to_matrix(rule ? conductor_->visit(*ticket_, order) : conductor_->issue(*ticket_, order));
}

std::vector<Index> Samples::ladder(Index smallest, Index growth) const {
  std::vector<Index> sizes;
  for (Index size = smallest; size * growth / 2 <= count(); size *= growth) sizes.push_back(size);
  return sizes;
}

void Samples::climb(Index smallest, const std::function<void(const Samples&)>& body) const {
  for (const Index size : ladder(smallest))
    if (const Samples rung = subset(size); rung.count() < count()) body(rung);
}

bool Population::is_covered_by(const Population& part) const {
  // Sampling alone seldom takes a direction's variance this low, even under heavy tails.
  constexpr double least_share = 0.25;
  if (part.samples.count() == samples.count()) return true;
  const Matrix surplus = part.moments.covariance - least_share * moments.covariance;
  return linalg::eigensystem(surplus).values.minCoeff() >=
         -samples.epsilon() * moments.covariance.trace();
}

Population Population::subset(Index count) const {
  for (;; count *= 2)
    if (Population part = on(samples.subset(count)); is_covered_by(part)) return part;
}

Population Population::pilot(Index count) const {
  for (;; count *= 2)
    if (Population part = on(samples.pilot(count)); is_covered_by(part)) return part;
}

void Population::climb(Index smallest, const std::function<void(const Population&)>& body) const {
  samples.climb(smallest, [&](const Samples& subset) {
    if (const Population rung = on(subset); is_covered_by(rung)) body(rung);
  });
}

void select_on_root(const Team& team, Store& store, std::uint64_t seed,
                    const std::function<Samples(const Samples&)>& method) {
  Conductor conductor(team, store, seed);
  if (!team.comm.is_root()) conductor.follow();
  team.comm.on_root([&] { conductor.lead(method); });
}

void run_on_root(const Team& team, Store& store, std::uint64_t seed,
                 const std::function<void(const Samples&)>& method) {
  select_on_root(team, store, seed, [&](const Samples& all) {
    method(all);
    return all;
  });
}

}  // namespace orthant::samples
