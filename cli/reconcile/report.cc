#include "cli/reconcile/report.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/numbers.h>

#include "common/base/hash.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/json/document.h"
#include "common/ledger/times.h"
#include "common/pricing/names.h"
#include "common/pricing/tiers.h"

namespace secateur::reconcile {
namespace {

using json::Value;

constexpr double kMicrosACent = 1e4;
constexpr double kMicrosADollar = 1e6;
// No organisation's day has more, and sums of these cannot overflow.
constexpr double kLargestFigure = 1e14;

int64_t Count(Value count) {
  return std::clamp<int64_t>(count.Int().value_or(0), 0, static_cast<int64_t>(kLargestFigure));
}

absl::StatusOr<absl::Time> TimeOf(Value bucket, std::string_view anthropic,
                                  std::string_view openai) {
  if (const auto seconds = bucket[openai].Int()) return absl::FromUnixSeconds(*seconds);
  if (!bucket[anthropic].IsString()) return Invalid("an entry has no {} or {}", anthropic, openai);
  return ledger::ParseInstant(bucket[anthropic].String(), absl::UTCTimeZone());
}

absl::StatusOr<absl::CivilDay> DayOf(Value bucket) {
  ASSIGN_OR_RETURN(const absl::Time start, TimeOf(bucket, "starting_at", "start_time"));
  ASSIGN_OR_RETURN(const absl::Time end, TimeOf(bucket, "ending_at", "end_time"));
  if (end - start > absl::Hours(24))
    return Invalid("an entry spans several days; ask for 1d buckets");
  return absl::ToCivilDay(start, absl::UTCTimeZone());
}

pricing::Tokens TokensOf(Value usage) {
  if (usage["uncached_input_tokens"].IsSet()) {
    return {.input = Count(usage["uncached_input_tokens"]),
            .cache_read = Count(usage["cache_read_input_tokens"]),
            .short_write = Count(usage["cache_creation"]["ephemeral_5m_input_tokens"]),
            .long_write = Count(usage["cache_creation"]["ephemeral_1h_input_tokens"]),
            .output = Count(usage["output_tokens"])};
  }
  const int64_t read = Count(usage["input_cached_tokens"]);
  const int64_t written = Count(usage["input_cache_write_tokens"]);
  const int64_t long_write = std::min(written, Count(usage["input_cache_write_12h_tokens"]));
  return {.input = std::max<int64_t>(Count(usage["input_tokens"]) - read - written, 0),
          .cache_read = read,
          .short_write = written - long_write,
          .long_write = long_write,
          .output = Count(usage["output_tokens"])};
}

// Anthropic gives cents as text, and OpenAI dollars as a number.
absl::StatusOr<double> MicrosOf(Value cost) {
  const bool in_dollars = cost["amount"].IsObject();
  const Value number = in_dollars ? cost["amount"]["value"] : cost["amount"];
  const std::string currency = (in_dollars ? cost["amount"] : cost)["currency"].String();
  if (!currency.empty() && !EqualsIgnoringCase(currency, "usd")) {
    return Invalid("an amount is in {}, and the ledger is in US dollars", Printable(currency));
  }
  double amount = 0;
  const std::string text = number.IsString() ? number.String() : std::string(number.Raw());
  const bool parsed = absl::SimpleAtod(text, &amount);
  amount *= in_dollars ? kMicrosADollar : kMicrosACent;
  if (parsed && std::abs(amount) < kLargestFigure) return amount;
  return Invalid("the amount {} is not a number of dollars or cents",
                 Printable(text.substr(0, 40)));
}

// OpenAI's line items read "gpt-5, input", some with a tier and a bar before that.
std::string ChargedFor(Value group) {
  const std::string item = Lowercase(group["line_item"].String());
  if (group["cost_type"].Is("web_search") || item.find("web search") != std::string::npos) {
    return std::string(kSearches);
  }
  if (group["model"].IsString()) return PlainModel(group["model"].String());
  const size_t comma = item.find(',');
  if (comma == std::string::npos) return std::string(kOtherCharges);
  const std::string model = item.substr(0, comma);
  return PlainModel(model.substr(model.rfind('|') + 1));
}

// `group` says what the figures are for. In the analytics API the two are separate objects.
absl::Status ReadResult(absl::CivilDay day, Value group, Value figures, VendorReport& report) {
  if (figures["amount"].IsSet()) {
    ASSIGN_OR_RETURN(const double micros, MicrosOf(figures));
    report.figures[{day, ChargedFor(group)}].micros += micros;
    report.has_costs = true;
  } else if (figures["output_tokens"].IsSet()) {
    const pricing::Tokens more = TokensOf(figures);
    if (more == pricing::Tokens()) return absl::OkStatus();
    if (!group["model"].IsString()) return Invalid("usage names no model; ask for it by model");
    pricing::Tokens& sum = report.figures[{day, PlainModel(group["model"].String())}].tokens;
    for (const pricing::Tier& tier : pricing::kTiers) sum.*tier.tokens += more.*tier.tokens;
    report.has_usage = true;
  }
  return absl::OkStatus();
}

absl::Status ReadPage(Value page, VendorReport& report, std::string& next_page) {
  if (!page["data"].IsArray()) return Invalid("not a usage or cost report: it has no `data` list");
  for (const Value bucket : page["data"].Elements()) {
    ASSIGN_OR_RETURN(const absl::CivilDay day, DayOf(bucket));
    report.vendors.insert(bucket["start_time"].IsSet() ? Vendor::kOpenAi : Vendor::kAnthropic);
    report.days.insert(day);
    if (!report.seen.insert(Hash(bucket.Raw())).second) continue;
    for (const Value result : bucket["results"].Elements()) {
      RETURN_IF_ERROR(ReadResult(day, result, result, report));
    }
    for (const char* part : {"usage", "cost"}) {
      RETURN_IF_ERROR(ReadResult(day, bucket["group"], bucket[part], report));
    }
  }
  next_page = page["has_more"].IsTrue() ? page["next_page"].String() : "";
  ++(next_page.empty() ? report.last_pages : report.continued_pages);
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadPages(std::string_view text, VendorReport& report, std::string& next_page) {
  json::Document document;
  const Value root = document.Parse(WithoutByteOrderMark(text));
  if (!root) return Invalid("not JSON in UTF-8; give the API's answers, and not a CSV export");
  if (!root.IsArray()) return ReadPage(root, report, next_page);
  for (const Value page : root.Elements()) RETURN_IF_ERROR(ReadPage(page, report, next_page));
  return absl::OkStatus();
}

absl::Status CheckSaved(const VendorReport& report, Vendor vendor, const Days& days) {
  if (!report.has_costs) return Invalid("there are no costs; add the cost report");
  if (report.vendors != std::set{vendor}) return Invalid("that has the other vendor's report");
  if (report.continued_pages > 0 && report.last_pages < (report.has_usage ? 2 : 1)) {
    return Invalid("a page says `has_more`, and the last one is missing");
  }
  if (report.days.lower_bound(days.first) != report.days.lower_bound(days.end)) {
    return absl::OkStatus();
  }
  return Invalid("that covers {} to {}, and no day from {} to {}; give --window",
                 absl::FormatCivilTime(*report.days.begin()),
                 absl::FormatCivilTime(*report.days.rbegin()), absl::FormatCivilTime(days.first),
                 absl::FormatCivilTime(days.end - 1));
}

std::string PlainModel(std::string_view name) { return pricing::Spellings(name).back().name; }

}  // namespace secateur::reconcile
