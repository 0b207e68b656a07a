#include "samples/samples.hpp"

#include <fmt/format.h>

#include <exception>
#include <limits>
#include <map>
#include <orthant/error.hpp>

#include "samples/pass.hpp"
#include "samples/subset.hpp"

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

using Command = std::variant<Finish, Sum, DrawSubset, Release>;

}  // namespace

/// Holds a rank's selections, and carries out the root's commands on them.
class Conductor {
 public:
  Conductor(const Team& team, const Store& store, std::uint64_t seed)
      : team_(team), all_(store), seed_(seed), total_(store.local_count()) {
    team.comm.sum({&total_, 1});
  }

  void lead(const std::function<void(const Samples&)>& method) {
    std::exception_ptr failure;
    try {
      method(Samples(*this, std::make_shared<Samples::Selection>(Samples::Selection{0, total_})));
    } catch (...) {
      failure = std::current_exception();
    }
    issue(Finish{});
    if (failure) std::rethrow_exception(failure);
  }

  void follow() {
    for (Command command = Release{}; !std::holds_alternative<Finish>(command);) {
      team_.comm.broadcast(command);
      try {
        std::visit([this](const auto& order) { execute(order); }, command);
      } catch (const Error&) {
        continue;  // the root has the same error, and decides what follows
      }
    }
  }

  Averages average(const Samples::Selection& selection, const kernels::Request& request) {
    samples_visited_ += static_cast<double>(selection.count);
    return {issue(Sum{selection.id, request}), selection.count};
  }

  Samples subset(const Samples::Selection& from, Index stride) {
    issue(DrawSubset{from.id, stride, ++last_id_});
    const auto release = [this](const Samples::Selection* selection) {
      issue(Release{selection->id});
      delete selection;
    };
    return {*this, {new Samples::Selection{last_id_, from.count / stride}, release}};
  }

  const Store& all() const { return all_; }
  Index total() const { return total_; }
  double passes() const { return samples_visited_ / static_cast<double>(total_); }

 private:
  const Store& store(Index selection) const {
    return selection == 0 ? all_ : subsets_.at(selection);
  }

  void execute(const Finish& /*order*/) {}
  std::vector<double> execute(const Sum& order) {
    return sum_store(team_, store(order.selection), order.request);
  }
  void execute(const DrawSubset& order) {
    subsets_.emplace(order.id, draw_subset(team_, store(order.from), order.stride, seed_));
  }
  void execute(const Release& order) { subsets_.erase(order.selection); }

  template <class Order>
  auto issue(const Order& order) -> decltype(execute(order)) {
    Command command = order;
    team_.comm.broadcast(command);
    return execute(order);
  }

  const Team& team_;
  const Store& all_;
  std::uint64_t seed_;
  Index total_;
  std::map<Index, Store> subsets_;
  Index last_id_ = 0;
  double samples_visited_ = 0;
};

Index Samples::rows() const { return conductor_->all().rows(); }

double Samples::epsilon() const {
  return kernels::with_type(conductor_->all().precision(),
                            []<class T>(T) -> double { return std::numeric_limits<T>::epsilon(); });
}

double Samples::passes() const { return conductor_->passes(); }

std::string Samples::description() const {
  return is_all() ? "all samples"
                  : fmt::format("1/{} of the samples", conductor_->total() / count());
}

Averages Samples::average(const kernels::Request& request) const {
  return conductor_->average(*selection_, request);
}

Moments Samples::moments() const {
  return {average(kernels::MomentSums{linear_map(Matrix::Identity(rows(), rows()))}), rows()};
}

Samples Samples::subset(Index count) const {
  const Index stride = this->count() / count;
  // A subset is a copy, so it must be small beside the samples, or small outright.
  const bool is_small = stride >= 16 || count * rows() <= 7'000'000;
  return stride >= 2 && is_small ? conductor_->subset(*selection_, stride) : *this;
}

void Samples::climb(Index smallest, const std::function<void(const Samples&)>& body) const {
  constexpr Index growth = 8;
  for (Index size = smallest; size * growth / 2 <= count(); size *= growth) {
    const Samples rung = subset(size);
    if (rung.count() < count()) body(rung);
  }
  body(*this);
}

void run_on_root(const Team& team, const Store& store, std::uint64_t seed,
                 const std::function<void(const Samples&)>& method) {
  Conductor conductor(team, store, seed);
  if (!team.comm.is_root()) conductor.follow();
  team.comm.on_root([&] { conductor.lead(method); });
}

}  // namespace orthant::samples
