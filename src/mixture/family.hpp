#pragma once

#include "mixture/evidence.hpp"
#include "mixture/face_search.hpp"
#include "mixture/pilot.hpp"
#include "mixture/points.hpp"
#include "mixture/view.hpp"

namespace orthant::mixture {

/// The family's candidates. A mixture X = S A' has two cones: the samples lie in that of A, and the
/// channels in that of S. Either may have pure points or filled faces, so each is bounded from
/// within and from without, and each bound starts a search.
class Family {
 public:
  enum class Side { samples, channels };
  struct Candidate {
    FaceSearch search;
    Side side = Side::samples;
    /// In nats a point; see `face_likelihood`.
    double evidence = 0;
  };

  /// Keeps a reference to the view.
  /// @param samples See `outer_cone`.
  Family(const View& view, const Pilot& pilot, std::uint64_t seed, const samples::Samples& samples);
  Family(const Family&) = delete;
  Family& operator=(const Family&) = delete;

  /// The best first.
  const std::vector<Candidate>& candidates() const { return candidates_; }
  const Candidate& best() const { return candidates_.front(); }
  /// m x m: from the view's coordinates to the candidates'.
  const Matrix& rotation() const { return rotation_; }
  /// channels x k, in the data's units.
  Matrix mixing(const FaceSearch& search) const;
  /// That of another model's mixing matrix, taken as a cone.
  double evidence_for(const Matrix& mixing) const;

 private:
  void weigh_samples(const Pilot& pilot, std::uint64_t seed, const samples::Samples& samples);
  void weigh_channels(std::uint64_t seed, const samples::Samples& samples);
  void search_from(const Matrix& edges, double sparsity, Side side);
  Matrix known_edges() const;
  /// Turns the edges of either side's cone into the other's.
  Matrix dual(const Matrix& edges) const;
  /// With the gain less that by chance.
  FaceLikelihood likelihood(const Matrix& columns, Side side) const;
  /// Scores the candidates from `first` on, and puts the best of all in front.
  void rank(Index first);

  const View& view_;
  Matrix rotation_;
  Matrix basis_;
  /// The root mean square of the samples' directions along each of the k axes.
  Vector strengths_;
  kernels::FaceModel model_;
  Pilot trial_;
  Points samples_;
  Points channels_;
  std::vector<Candidate> candidates_;
};

/// The family's best on the frame's excerpt, as a start for another model: channels x k, scaled for
/// amounts whose mean is one. None unless the data may be a mixture.
std::optional<Matrix> starting_mixing(const prepare::Frame& frame, std::uint64_t seed,
                                      const samples::Samples& samples);

}  // namespace orthant::mixture
