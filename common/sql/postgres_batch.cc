#include "common/sql/postgres_batch.h"

#include <algorithm>
#include <array>

#include <boost/endian/conversion.hpp>

#include "common/sql/postgres_dialect.h"

namespace secateur::sql {
namespace {

// An array starts with five words: its dimensions, whether it has NULLs, its elements' type, its
// length and its first index. Each element then has its size before it.
constexpr size_t kWord = 4;
constexpr size_t kLengthOffset = 3 * kWord;

void PutWord(size_t word, char* out) {
  boost::endian::store_big_u32(reinterpret_cast<unsigned char*>(out), static_cast<uint32_t>(word));
}

void AppendWord(size_t word, std::string& out) {
  std::array<char, kWord> bytes{};
  PutWord(word, bytes.data());
  out.append(bytes.data(), bytes.size());
}

}  // namespace

bool Batch::Takes(Values values) {
  return !values.empty() && std::ranges::none_of(values, [](const Value& value) {
    return std::holds_alternative<std::monostate>(value.held);
  });
}

Batch::Batch(std::string_view sql, Values values) : sql_(sql) {
  for (const Value& value : values) {
    Array& array = arrays_.emplace_back(Array{.type = value.held.index()});
    for (const Oid word : {1U, 0U, kTypes[array.type].one, 0U, 1U}) AppendWord(word, array.bytes);
  }
}

bool Batch::IsFor(std::string_view sql, Values values) const {
  return sql == sql_ && std::ranges::equal(arrays_, values, {}, &Array::type,
                                           [](const Value& value) { return value.held.index(); });
}

int Batch::Add(Values values) {
  ++runs_;
  for (size_t i = 0; i < values.size(); ++i) {
    uint64_t number = 0;
    const std::string_view bytes = BytesOf(values[i], number);
    std::string& array = arrays_[i].bytes;
    PutWord(runs_, array.data() + kLengthOffset);
    AppendWord(bytes.size(), array);
    array += bytes;
    bytes_ += kWord + bytes.size();
  }
  return runs_;
}

std::string Batch::Statement() const { return ForEachOfArrays(sql_, arrays_.size()); }

Parameters Batch::Arrays() const {
  Parameters parameters;
  for (const Array& array : arrays_) parameters.Add(kTypes[array.type].array, array.bytes);
  return parameters;
}

void Batch::VisitRowsOf(int run, Connection::Visit visit) {
  if (rows_.empty()) {
    const int last = PQnfields(result_.get()) - 1;
    for (int row = 0; row < PQntuples(result_.get()); ++row) {
      VisitRow(result_.get(), row,
               [&](const Row& each) { rows_.emplace_back(static_cast<int>(each.Int(last)), row); });
    }
    std::ranges::sort(rows_);
  }
  for (const auto& [same, row] :
       std::ranges::equal_range(rows_, run, {}, &std::pair<int, int>::first)) {
    VisitRow(result_.get(), row, visit);
  }
}

}  // namespace secateur::sql
