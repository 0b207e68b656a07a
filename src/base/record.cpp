#include "base/record.hpp"

#include <fmt/format.h>

#include "base/matrix.hpp"

namespace orthant {

Table Record::read_finite(const std::string& path, Index rows, Index columns) const {
  Table table = read(path);
  if (table.rows != rows || table.columns != columns || table.values.empty() ||
      !to_vector(table.values).allFinite())
    throw InputError(fmt::format("{}:{}: expected {} x {} finite numbers; the result is damaged",
                                 name(), path, rows, columns));
  return table;
}

}  // namespace orthant
