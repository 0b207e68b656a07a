#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/deque.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <functional>
#include <string>

#include "base/matrix.hpp"

namespace orthant {

/// Packs values for another process of the same build, or unpacks them: one list serves both ways.
/// A struct lists its members in `serialize(auto& archive, Struct&)`.
class Archive {
 public:
  using List = std::function<void(Archive&)>;

  static std::string pack(const List& list);
  /// Throws `Error` if the bytes end early.
  static void unpack(const std::string& bytes, const List& list);

  void operator()(auto&... values) {
    packer_ != nullptr ? void((*packer_)(values...)) : void((*unpacker_)(values...));
  }

 private:
  cereal::BinaryOutputArchive* packer_ = nullptr;
  cereal::BinaryInputArchive* unpacker_ = nullptr;
};

void serialize(auto& archive, Table& table) { archive(table.rows, table.columns, table.values); }

}  // namespace orthant

namespace Eigen {

template <class Dense>
requires std::is_base_of_v<PlainObjectBase<Dense>, Dense>
void serialize(auto& archive, Dense& values) {
  Index rows = values.rows();
  Index columns = values.cols();
  archive(rows, columns);
  values.resize(rows, columns);
  archive(cereal::binary_data(values.data(), values.size() * sizeof(typename Dense::Scalar)));
}

}  // namespace Eigen
