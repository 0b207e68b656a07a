#pragma once

#include <optional>
#include <vector>

#include "samples/team.hpp"

namespace orthant::io {

class ArraySource;

/// A rank's share of an array, rearranged in a scratch file so that consecutive samples are cheap
/// to read whatever the chunks are.
///
/// The samples are cut into tiles, and the channels into groups of bands, both along the chunks'
/// borders. One group of one tile is a slab. Each slab is decoded by one rank, which deals it out.
class Staging {
 public:
  /// Collective.
  /// @param owners Rank r will read the samples from owners[r] to owners[r + 1].
  Staging(const samples::Team& team, const ArraySource& source, const std::vector<Index>& owners);

  kernels::Rows read(Index first, Index count, kernels::Buffer& buffer) const;

 private:
  /// This rank's part of a tile. It lies in the file group by group, each sample by sample.
  struct Piece {
    Box tile;
    /// In the tile's own count.
    Index first;
    Index samples;
    /// In the file, in samples.
    Index position;
    /// The global indices of the tile's first and last samples.
    Index lowest, highest;
  };

  void choose_slabs(const ArraySource& source);
  void exchange_slabs(const samples::Team& team, const ArraySource& source,
                      const std::vector<Index>& owners);
  Box tile(Index number) const;
  /// How many of a tile's samples come before a global index.
  Index count_before(const Box& box, Index sample) const;
  /// Of a piece's sample and its group's first channel, in bytes.
  Index place_of(const Piece& piece, Index sample, Index channel) const;

  Shape shape_;  ///< Of the samples.
  Index channels_;
  Precision precision_;
  Shape tile_shape_;
  Index group_width_ = 1;
  std::map<Index, Piece> pieces_;  ///< By tile.
  std::optional<samples::ScratchFile> file_;
};

}  // namespace orthant::io
