#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <libpq-fe.h>

#include "common/sql/connection.h"

// Values in PostgreSQL's binary format.
namespace secateur::sql {

// For each kind of Value::held in turn, from the catalogue pg_type, in which they never change.
struct Type {
  Oid one;
  Oid array;
};
inline constexpr Type kInferred{0, 0}, kBigint{20, 1016}, kText{25, 1009}, kBytea{17, 1001};
inline constexpr std::array kTypes{kInferred, kBigint, kText, kBytea};

// A number's bytes are put into `room`.
std::string_view BytesOf(const Value& value, uint64_t& room);

// A statement's values as libpq takes them. It borrows their text.
struct Parameters {
  explicit Parameters(Values values = {});
  Parameters(Parameters&&) = default;

  void Add(Oid type, std::string_view bytes);

  int count() const { return static_cast<int>(types.size()); }
  // Equal for the same statement with values of the same types.
  std::string Signature(std::string_view sql) const;

  std::vector<Oid> types;
  std::vector<const char*> data;
  std::vector<int> lengths;
  std::vector<int> formats;

 private:
  std::vector<uint64_t> numbers_;
};

// Makes `fingerprint` equal for the same statement with the same values.
void TakeFingerprint(std::string_view sql, Values values, std::string& fingerprint);

// Numbers must be integers, so cast a SUM.
void VisitRow(const PGresult* result, int row, Connection::Visit visit);
void VisitRows(const PGresult* result, Connection::Visit visit);

}  // namespace secateur::sql
