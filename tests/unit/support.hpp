#pragma once

#include <gtest/gtest.h>

#include <orthant/orthant.hpp>
#include <vector>

#include "base/matrix.hpp"
#include "base/random.hpp"
#include "prepare/frame.hpp"
#include "samples/samples.hpp"
#include "samples/store.hpp"
#include "samples/team.hpp"

// Tests use EXPECT, not ASSERT: a rank that returned early would strand the others.
namespace orthant::test {

const parallel::Ranks& world();
const parallel::Ranks& alone();

inline Random random(std::uint64_t seed) { return {seed, Random::Purpose::noise}; }

/// Standard normal entries.
Matrix gaussian(Index rows, Index columns, std::uint64_t seed);
/// Exponential entries of mean one.
Matrix exponentials(Index samples, Index k, std::uint64_t seed);

/// This rank's share of samples x rows values that every rank holds.
samples::Store make_store(const parallel::Ranks& comm, const Matrix& values,
                          Precision precision = Precision::float64);

/// Runs `method` on the root, over a store of these values.
void with_samples(const samples::Team& team, const Matrix& values,
                  const std::function<void(const samples::Samples&)>& method);

/// A mixture with its truth, a sample per row. `x` holds values that float32 holds exactly.
struct Drawn {
  Matrix x, sources, mixing;
};
Drawn draw(const Recipe& recipe);

/// With all of the samples as its excerpt, and no number of sources.
prepare::Frame frame_of(const Matrix& x);

/// Views samples x channels values.
Input input_of(const Matrix& x);
/// On all ranks.
Result fit_of(const Matrix& x, const Options& options = {});
/// All ranks' batches, on every rank.
/// @param job Gets the output to use.
Matrix collect(Index samples, Index width, const std::function<void(const Output&)>& job);

/// The message of the `InputError` that `body` must throw.
std::string refusal(const std::function<void()>& body);

/// An empty folder that all ranks share while this lives.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  ~Folder();
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

inline double largest(const Matrix& matrix) {
  return matrix.cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
}

}  // namespace orthant::test
