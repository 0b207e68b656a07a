#pragma once

#include "io/hdf5/catalog.hpp"

namespace orthant::io {

/// A numeric dataset, or a numeric field of a compound one.
class Hdf5Array : public Array {
 public:
  /// Throws `InputError`.
  explicit Hdf5Array(const Location& location);

  void read(const Box& box, void* values) const override;
  void keep_chunks(Index count) override;
  /// From a text dataset beside this one.
  std::vector<std::string> channel_names(Index count) const override;
  std::vector<std::string> files() const override;
  std::vector<std::optional<Coordinate>> axis_coordinates() const override;

  hid_t dataset() const { return dataset_; }
  /// Over what may label it: the vectors and the tables of two columns in its group.
  void for_each_label(
      const std::function<void(hid_t dataset, const std::string& path)>& body) const;

 private:
  void choose_type();
  void choose_field();
  void reopen_with_cache(Index chunks, Index bytes);

  Handle file_;
  Found found_;
  Handle dataset_;
  Handle memory_type_;
  /// A field that is an array adds its own axes.
  Shape field_shape_;
};

}  // namespace orthant::io
