#pragma once

#include <functional>
#include <string>

#include "kernels/block.hpp"
#include "samples/share.hpp"

namespace orthant::samples {

enum class Role : std::uint8_t {
  fitted,
  ineligible,  ///< Gets sources, but the user keeps it out of the fit.
  masked,
};

/// Takes the outputs of consecutive samples, from the global index `first`; invalid samples have
/// NaN. Several threads may call at once, in any order.
using Sink = std::function<void(Index first, const kernels::Rows& outputs)>;

/// Raw samples, as one rank sees them.
class Source {
 public:
  virtual ~Source() = default;

  virtual Index channels() const = 0;
  virtual const Share& share() const = 0;
  /// Samples of this rank's share, by global index, in a type that holds them exactly.
  /// The view may point into `buffer`. Several threads may call at once.
  virtual kernels::Rows read(Index first, Index count, kernels::Buffer& buffer) const = 0;

  /// Of the same samples; empty if all are fitted.
  virtual std::vector<Role> roles(Index /*first*/, Index /*count*/) const { return {}; }
  /// Ascending.
  virtual std::vector<Index> unwanted_channels() const { return {}; }
  /// Where each of the inputs that are joined along samples begins, and then where the last ends.
  virtual std::vector<Index> input_bounds() const { return {0, share().total_samples}; }

  /// For messages.
  virtual std::string name() const = 0;
  /// What was done to the stored values, in words.
  virtual std::vector<std::string> notes() const { return {}; }
  virtual std::string describe_sample(Index sample) const { return std::to_string(sample); }
};

/// Another source's samples, whose values a subclass reads in its own way.
class SourceView : public Source {
 public:
  explicit SourceView(const Source& viewed) : viewed_(viewed) {}

  Index channels() const override { return viewed_.channels(); }
  const Share& share() const override { return viewed_.share(); }
  std::vector<Role> roles(Index first, Index count) const override {
    return viewed_.roles(first, count);
  }
  std::vector<Index> input_bounds() const override { return viewed_.input_bounds(); }
  std::string name() const override { return viewed_.name(); }
  std::string describe_sample(Index sample) const override {
    return viewed_.describe_sample(sample);
  }

 protected:
  const Source& viewed() const { return viewed_; }

 private:
  const Source& viewed_;
};

}  // namespace orthant::samples
