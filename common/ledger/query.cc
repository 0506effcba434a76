#include "common/ledger/query.h"

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::ledger {

absl::StatusOr<v1::UsageQuery> QueryFromParameters(
    const std::map<std::string, std::string, std::less<>>& parameters) {
  v1::UsageQuery query;
  for (const auto& [name, value] : parameters) {
    const auto* field = v1::UsageQuery::descriptor()->FindFieldByName(name);
    if (field == nullptr) {
      return Invalid(
          "\"{}\" is none of the parameters window, from, to, tz, resolution, group, hosts and "
          "labels",
          Printable(name));
    }
    v1::UsageQuery::GetReflection()->SetString(&query, field, value);
  }
  return query;
}

}  // namespace secateur::ledger
