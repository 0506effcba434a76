#include "common/sql/postgres_values.h"

#include <boost/endian/conversion.hpp>

namespace secateur::sql {
namespace {

constexpr Oid kInteger = 23;
constexpr int kBinary = 1;

class PostgresRow final : public Row {
 public:
  PostgresRow(const PGresult* result, int row) : result_(result), row_(row) {}

  int64_t Int(int column) const override {
    const std::string_view bytes = View(column);
    if (bytes.size() == sizeof(int64_t)) {
      return boost::endian::load_big_s64(reinterpret_cast<const unsigned char*>(bytes.data()));
    }
    uint64_t number = !bytes.empty() && static_cast<signed char>(bytes.front()) < 0 ? ~0ULL : 0;
    for (const char byte : bytes) number = number << 8 | static_cast<unsigned char>(byte);
    return static_cast<int64_t>(number);
  }

  std::string_view View(int column) const override {
    return {PQgetvalue(result_, row_, column),
            static_cast<size_t>(PQgetlength(result_, row_, column))};
  }

  int columns() const override { return PQnfields(result_); }

  Value At(int column) const override {
    if (PQgetisnull(result_, row_, column) != 0) return std::nullopt;
    const Oid type = PQftype(result_, column);
    if (type == kBigint.one || type == kInteger) return Int(column);
    return type == kBytea.one ? Value(Blob{View(column)}) : Value(View(column));
  }

 private:
  const PGresult* result_;
  int row_;
};

}  // namespace

std::string_view BytesOf(const Value& value, uint64_t& room) {
  if (const auto* number = std::get_if<int64_t>(&value.held)) {
    room = boost::endian::native_to_big(static_cast<uint64_t>(*number));
    return {reinterpret_cast<const char*>(&room), sizeof room};
  }
  if (const auto* text = std::get_if<std::string_view>(&value.held)) return *text;
  const auto* blob = std::get_if<Blob>(&value.held);
  return blob != nullptr ? blob->bytes : std::string_view();
}

Parameters::Parameters(Values values) : numbers_(values.size()) {
  for (size_t i = 0; i < values.size(); ++i) {
    Add(kTypes[values[i].held.index()].one, BytesOf(values[i], numbers_[i]));
  }
}

void Parameters::Add(Oid type, std::string_view bytes) {
  types.push_back(type);
  // libpq takes a null pointer for NULL, and an empty view may hold one.
  data.push_back(type == kInferred.one ? nullptr : bytes.empty() ? "" : bytes.data());
  lengths.push_back(static_cast<int>(bytes.size()));
  formats.push_back(kBinary);
}

std::string Parameters::Signature(std::string_view sql) const {
  return std::string(sql).append(reinterpret_cast<const char*>(types.data()),
                                 types.size() * sizeof(Oid));
}

void TakeFingerprint(std::string_view sql, Values values, std::string& fingerprint) {
  fingerprint = sql;
  for (const Value& value : values) {
    uint64_t number = 0;
    const std::string_view bytes = BytesOf(value, number);
    const size_t size_and_type = bytes.size() * kTypes.size() + value.held.index();
    fingerprint.append(reinterpret_cast<const char*>(&size_and_type), sizeof size_and_type);
    fingerprint += bytes;
  }
}

void VisitRow(const PGresult* result, int row, Connection::Visit visit) {
  visit(PostgresRow(result, row));
}

void VisitRows(const PGresult* result, Connection::Visit visit) {
  for (int row = 0, rows = PQntuples(result); row < rows; ++row) VisitRow(result, row, visit);
}

}  // namespace secateur::sql
