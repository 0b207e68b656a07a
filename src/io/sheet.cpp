#include "io/sheet.hpp"

#include "base/files.hpp"
#include "io/array.hpp"

namespace orthant::io {
namespace {

ArrayInfo info_of(const Sheet& sheet, const Sheet::Labels& channels) {
  return {.shape = {sheet.table.rows, sheet.table.columns},
          .type = value_type_of<double>,
          .name = sheet.name,
          .channel_names = channels.names,
          .has_index_channel = sheet.has_label_column && sheet.rows.positions,
          .packing = {.steps = sheet.notes},
          .file = absolute_path(sheet.name),
          .coordinates = {sheet.rows.positions, sheet.columns.positions}};
}

class SheetArray : public MemoryArray {
 public:
  SheetArray(Sheet sheet, Sheet::Labels Sheet::*channels)
      : MemoryArray(info_of(sheet, sheet.*channels), sheet.table.values.data(), {}),
        sheet_(std::move(sheet)) {}

  const Sheet& sheet() const { return sheet_; }

 private:
  Sheet sheet_;
};

}  // namespace

std::vector<double> Sheet::column(Index number) const {
  std::vector<double> values(table.rows);
  for (Index i = 0; i < table.rows; ++i) values[i] = table(i, number);
  return values;
}

void Sheet::drop_column(Index number) {
  std::size_t kept = 0;
  for (Index at = 0; at < std::ssize(table.values); ++at)
    if (at % table.columns != number) table.values[kept++] = table.values[at];
  table.values.resize(kept);
  --table.columns;
  if (!columns.names.empty()) columns.names.erase(columns.names.begin() + number);
  columns.positions.reset();
}

void Sheet::drop_label_column() {
  if (has_label_column) drop_column(0);
  has_label_column = false;
}

void Sheet::transpose() {
  Table turned{table.columns, table.rows, {}};
  for (Index j = 0; j < table.columns; ++j)
    for (Index i = 0; i < table.rows; ++i) turned.values.push_back(table(i, j));
  table = std::move(turned);
  std::swap(rows, columns);
}

std::shared_ptr<Array> sheet_array(Sheet sheet) {
  return std::make_shared<SheetArray>(std::move(sheet), &Sheet::columns);
}

const Sheet* sheet_behind(const Array& array) {
  const auto* const own = dynamic_cast<const SheetArray*>(&array);
  return own != nullptr ? &own->sheet() : nullptr;
}

std::shared_ptr<Array> with_rows_as_channels(std::shared_ptr<Array> array) {
  if (sheet_behind(*array) == nullptr) return array;
  Sheet sheet = *sheet_behind(*array);
  if (sheet.has_label_column)
    sheet.notes.emplace_back("the first column labels the channels, and is no sample");
  sheet.drop_label_column();
  return std::make_shared<SheetArray>(std::move(sheet), &Sheet::rows);
}

}  // namespace orthant::io
