#pragma once

#include <string>
#include <vector>

#include <libpq-fe.h>

#include "common/sql/connection.h"

// Values in PostgreSQL's binary format.
namespace secateur::sql {

// A statement's values as libpq takes them. It borrows their text.
struct Parameters {
  explicit Parameters(Values values);
  Parameters(const Parameters&) = delete;
  Parameters& operator=(const Parameters&) = delete;

  int count() const { return static_cast<int>(types.size()); }
  // Equal for the same statement with values of the same types; and with the same values.
  std::string Signature(std::string_view sql) const;
  std::string Fingerprint(std::string_view sql) const;

  std::vector<Oid> types;
  std::vector<const char*> data;
  std::vector<int> lengths;
  std::vector<int> formats;

 private:
  std::vector<uint64_t> numbers_;
};

// Numbers must be integers, so cast a SUM.
void VisitRows(const PGresult* result, Connection::Visit visit);

}  // namespace secateur::sql
