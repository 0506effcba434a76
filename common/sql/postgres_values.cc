#include "common/sql/postgres_values.h"

#include <boost/endian/conversion.hpp>

namespace secateur::sql {
namespace {

// From the catalogue pg_type, in which they never change.
constexpr Oid kInferred = 0;
constexpr Oid kBytea = 17;
constexpr Oid kBigint = 20;
constexpr Oid kInteger = 23;
constexpr Oid kText = 25;

constexpr int kBinary = 1;

template <typename T>
void AppendBytes(const std::vector<T>& items, std::string& out) {
  out.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T));
}

class PostgresRow final : public Row {
 public:
  PostgresRow(const PGresult* result, int row) : result_(result), row_(row) {}

  int64_t Int(int column) const override {
    const std::string_view bytes = View(column);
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
    if (type == kBigint || type == kInteger) return Int(column);
    return type == kBytea ? Value(Blob{View(column)}) : Value(View(column));
  }

 private:
  const PGresult* result_;
  int row_;
};

}  // namespace

Parameters::Parameters(Values values) : formats(values.size(), kBinary) {
  numbers_.reserve(values.size());
  const auto add = [this](Oid type, std::string_view bytes) {
    types.push_back(type);
    // libpq takes a null pointer for NULL, and an empty view may hold one.
    data.push_back(type == kInferred ? nullptr : bytes.empty() ? "" : bytes.data());
    lengths.push_back(static_cast<int>(bytes.size()));
  };
  for (const Value& value : values) {
    if (const auto* number = std::get_if<int64_t>(&value.held)) {
      const uint64_t& swapped =
          numbers_.emplace_back(boost::endian::native_to_big(static_cast<uint64_t>(*number)));
      add(kBigint, {reinterpret_cast<const char*>(&swapped), sizeof swapped});
    } else if (const auto* text = std::get_if<std::string_view>(&value.held)) {
      add(kText, *text);
    } else if (const auto* blob = std::get_if<Blob>(&value.held)) {
      add(kBytea, blob->bytes);
    } else {
      add(kInferred, {});
    }
  }
}

std::string Parameters::Signature(std::string_view sql) const {
  std::string signature(sql);
  AppendBytes(types, signature);
  return signature;
}

std::string Parameters::Fingerprint(std::string_view sql) const {
  std::string fingerprint = Signature(sql);
  AppendBytes(lengths, fingerprint);
  for (size_t i = 0; i < data.size(); ++i) fingerprint += std::string_view(data[i], lengths[i]);
  return fingerprint;
}

void VisitRows(const PGresult* result, Connection::Visit visit) {
  for (int row = 0, rows = PQntuples(result); row < rows; ++row) visit(PostgresRow(result, row));
}

}  // namespace secateur::sql
