#include "common/ledger/sums.h"

#include <span>

namespace secateur::ledger {
namespace {

constexpr int8_t kNoColumn = -1;

const std::array<int8_t, kMaxColumnField + 1>& ColumnsByField() {
  static const auto kColumns = [] {
    std::array<int8_t, kMaxColumnField + 1> columns{};
    columns.fill(kNoColumn);
    int8_t index = 0;
    for (const Column& column : Columns()) columns[column.field] = index++;
    return columns;
  }();
  return kColumns;
}

}  // namespace

Sums::Sums(const v1::Counts& counts) {
  int index = 0;
  for (const Column& column : Columns()) {
    if (const int64_t figure = (counts.*column.get)(); figure != 0) Add(index, figure);
    ++index;
  }
}

bool Sums::AddEncoded(std::string_view counts) {
  const auto& columns = ColumnsByField();
  wire::Reader reader(counts);
  while (reader.Next()) {
    if (reader.field() < columns.size() && columns[reader.field()] != kNoColumn) {
      Add(columns[reader.field()], reader.number());
    }
  }
  return reader.ok();
}

char* Sums::Encode(char* out) const {
  const std::span<const Column> columns = Columns();
  ForEach(
      [&](int index, int64_t figure) { out = wire::PutNumber(columns[index].field, figure, out); });
  return out;
}

void Sums::AddTo(v1::Counts& counts) const {
  const std::span<const Column> columns = Columns();
  ForEach([&](int index, int64_t figure) {
    const Column& column = columns[index];
    (counts.*column.set)(SaturatingAdd((counts.*column.get)(), figure));
  });
  Derive(counts);
}

}  // namespace secateur::ledger
