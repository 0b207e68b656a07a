#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/archive.hpp"
#include "base/matrix.hpp"

namespace orthant::optimize {

/// Depends on every bit of the values; within one program, on nothing else.
std::uint64_t digest(const Matrix& values, std::uint64_t earlier = 0);

/// The saved states of the loops that one stretch of serial code runs in turn.
///
/// A fit is deterministic. So to resume one, the same code runs again, and each loop jumps to the
/// state that it had reached. A loop without a saved state is simply repeated.
class Trail {
 public:
  struct Loop {
    /// Lists all that the iterations change.
    Archive::List state;
    /// The current estimate. At the start, it tells this loop from any other.
    std::function<Matrix()> point;
    /// Does one iteration, and tells whether to go on.
    std::function<bool()> iterate;
  };

  struct Mark {
    std::uint64_t start = 0;  ///< The digest of the loop's first point.
    Index iterations = 0;
    bool is_final = false;
    std::string state;

    friend void serialize(auto& archive, Mark& mark) {
      archive(mark.start, mark.iterations, mark.is_final, mark.state);
    }
  };
  /// By the loop's number.
  using Marks = std::map<Index, Mark>;

  /// Gets each new mark's point, its loop's number and its iterations.
  using Observer = std::function<void(const Matrix&, Index, Index)>;

  /// Saves nothing.
  Trail() = default;
  /// @param marks Where states are found and saved.
  /// @param spacing The seconds between marks that there is no need to undercut.
  Trail(Marks& marks, double spacing, Observer on_mark)
      : marks_(&marks), spacing_(spacing), on_mark_(std::move(on_mark)) {}

  void run(const Loop& loop);

 private:
  Marks* marks_ = nullptr;
  double spacing_ = 0;
  Observer on_mark_;
  Index loops_ = 0;
};

}  // namespace orthant::optimize
