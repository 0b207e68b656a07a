#include "prepare/suspects.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace orthant::prepare {
namespace {

/// Two samples may line up by chance.
constexpr Index least_sharing = 3;
/// The sine of the angle within which a source's samples lie, if its noise grows with it or its
/// material varies.
constexpr double source_scatter = 0.2;

/// Of each row from a line through the origin.
Vector distances_from(const Vector& line, const Matrix& rows) {
  const Vector unit = line.normalized();
  return (rows - rows * unit * unit.transpose()).rowwise().norm();
}

class Inquiry {
 public:
  Inquiry(const Bulk& bulk, const Matrix& suspects)
      : bulk_(bulk),
        values_(suspects),
        white_(bulk.whiten(suspects)),
        lengths_(white_.rowwise().norm()),
        shrinking_(Matrix::Identity(white_.cols(), white_.cols())) {
    Eigen::ArrayX<bool> is_spike = Eigen::ArrayX<bool>::Constant(white_.rows(), false);
    for (const auto axis : bulk.whitening.colwise())
      is_spike = is_spike || distances_from(axis, white_).array() <= bulk.radius;
    for (Index t = 0; t < white_.rows(); ++t)
      if (!is_spike(t) && !dwarfs_the_bulk(t)) open_.push_back(t);
    std::ranges::stable_sort(open_, [&](Index a, Index b) { return lengths_(a) > lengths_(b); });
  }

  Acquittal run() && {
    drop_stuck();
    // A rarer source stands out once the samples of the commoner ones are gone.
    for (std::size_t before = 0; std::exchange(before, open_.size()) != open_.size();)
      for (const Index leader : std::vector(open_))
        if (std::ranges::count(open_, leader) > 0) admit(sharers(leader));
    // What is odd, but in no channel far from the usual, does the fit little harm, and may be all
    // there is of a material.
    std::vector<Index> harmless = open_;
    std::erase_if(harmless, [&](Index t) { return bulk_.range.has_peak(values_.row(t)); });
    admit(harmless);
    return {shrinking_ * bulk_.whitening, (remaining().array() > limit()).any()};
  }

 private:
  double limit() const { return suspect_factor * bulk_.radius; }
  Vector remaining() const { return (white_ * shrinking_.transpose()).rowwise().norm(); }
  Vector excursions(Index t) const {
    return (values_.row(t).transpose() - bulk_.centre).cwiseProduct(bulk_.scale).cwiseAbs();
  }
  /// Beside it, the other samples would be lost to rounding.
  bool dwarfs_the_bulk(Index t) const {
    return !(excursions(t).maxCoeff() * std::numeric_limits<float>::epsilon() < 1);
  }

  /// The suspects about this one's line, if they crowd there more than about the lines around it.
  std::vector<Index> sharers(Index leader) const {
    const Eigen::ArrayXd off =
        distances_from(white_.row(leader), white_(open_, Eigen::indexing::all));
    // There are no more sources than coordinates, so the commonest has a fair share of them.
    const Index least = std::max(least_sharing, std::ssize(open_) / (2 * white_.cols()));
    for (const double scatter : {0.0, source_scatter}) {
      const Eigen::ArrayXd tube = (scatter * lengths_(open_)).cwiseMax(bulk_.radius);
      std::vector<Index> members;
      for (Index i = 0; i < off.size(); ++i)
        if (off(i) <= tube(i)) members.push_back(open_[i]);
      const Index around = (off > tube && off <= 2 * tube).count();
      if (std::ssize(members) >= least + around) return members;
    }
    return {};
  }

  /// Closes the cases of suspects that have one value where they are loudest, as fill values do.
  void drop_stuck() {
    // Ties are no sign where the bulk has them too, as sources that are on or off do; unless no
    // second direction varies at all, since beside a huge value the rest is rounded to one.
    const bool is_lone_direction = bulk_.resting_share == 1 && !open_.empty() &&
                                   std::ssize(sharers(open_[0])) == white_.rows();
    if (bulk_.resting_share > 0.5 && !is_lone_direction) return;
    std::vector<Index> unstuck;
    for (const Index t : open_) {
      Index loudest = 0;
      excursions(t).maxCoeff(&loudest);
      const Index ties = (values_(open_, loudest).array() == values_(t, loudest)).count();
      // Counts tie by chance, but not most of a direction's samples.
      if (ties < least_sharing || 2 * ties < std::ssize(sharers(t))) unstuck.push_back(t);
    }
    open_ = std::move(unstuck);
  }

  /// Makes room for some suspects, and so for all that they span.
  void admit(const std::vector<Index>& suspects) {
    if (suspects.empty()) return;
    for (const Index t : suspects) {
      const Vector place = shrinking_ * white_.row(t).transpose();
      if (place.norm() <= limit()) continue;
      const Vector unit = place.normalized();
      shrinking_ -= (1 - bulk_.radius / place.norm()) * unit * (unit.transpose() * shrinking_);
    }
    const Vector left = remaining();
    std::erase_if(open_, [&](Index t) { return left(t) <= limit(); });
  }

  const Bulk& bulk_;
  const Matrix& values_;
  Matrix white_;
  Vector lengths_;
  Matrix shrinking_;
  /// The suspects that may yet prove to be a source's, greatest first.
  std::vector<Index> open_;
};

}  // namespace

Acquittal acquit(const Bulk& bulk, const Matrix& suspects) { return Inquiry(bulk, suspects).run(); }

}  // namespace orthant::prepare
