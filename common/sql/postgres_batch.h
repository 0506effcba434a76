#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/sql/postgres_link.h"
#include "common/sql/postgres_values.h"

namespace secateur::sql {

// Many runs of one statement, sent as one run over arrays of their values. PostgreSQL spends longer
// on starting a statement than on finding or storing a row.
class Batch {
 public:
  // An array needs a type, which NULL does not give.
  static bool Takes(Values values);

  // `sql` is as for ForEachOfArrays. Every run's values have the types of these.
  Batch(std::string_view sql, Values values);

  bool IsFor(std::string_view sql, Values values) const;
  // Returns the run's number.
  int Add(Values values);
  size_t bytes() const { return bytes_; }

  std::string Statement() const;
  // They borrow from the batch.
  Parameters Arrays() const;

  // The statement's answer, once it has come.
  Result& result() { return result_; }
  void VisitRowsOf(int run, Connection::Visit visit);

  // The number of the connection's send that takes the statement; 0 until it is queued.
  uint64_t send = 0;

 private:
  struct Array {
    // As Value::held has it.
    size_t type;
    std::string bytes;
  };

  const std::string sql_;
  std::vector<Array> arrays_;
  int runs_ = 0;
  size_t bytes_ = 0;
  Result result_;
  // Each row's run and place in `result_`, in order.
  std::vector<std::pair<int, int>> rows_;
};

}  // namespace secateur::sql
