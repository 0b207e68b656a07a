#pragma once

namespace orthant::optimize {

/// Notices when a search's steps have shrunk to the samples' rounding. One such step may be chance.
class RoundingStall {
 public:
  /// Rounding alone causes steps of a few times the resolution.
  static constexpr double usual_reach = 8;

  /// @param least_step Below this, a step is rounding.
  /// @param allowed How many such steps may pass.
  explicit RoundingStall(double least_step, int allowed = 10)
      : least_step_(least_step), allowed_(allowed) {}

  bool after(double step) { return step < least_step_ && ++tiny_steps_ > allowed_; }
  friend void serialize(auto& archive, RoundingStall& stall) { archive(stall.tiny_steps_); }

 private:
  double least_step_;
  int allowed_;
  int tiny_steps_ = 0;
};

}  // namespace orthant::optimize
