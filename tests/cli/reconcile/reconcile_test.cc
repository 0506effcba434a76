#include <atomic>
#include <random>

#include "agent/accounting/books.h"
#include "cli/reconcile/compare.h"
#include "common/http/listener.h"
#include "common/ledger/answer.h"
#include "tests/harness/harness.h"
#include "tests/support/rig/rig.h"
#include "tests/support/status.h"

namespace secateur::reconcile {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr Days kMonth = {absl::CivilDay(2026, 12, 1), absl::CivilDay(2027, 1, 1)};

// A month of conversations, through an agent's pipeline and books to the stand-in.
class ReconcileTest : public ::testing::Test {
 protected:
  struct Faults {
    // On this day one more host talks to the provider directly.
    int bypassed_day = 0;
    // The agent's figures of this day are lost.
    int lost_day = 0;
    // What the ledger's prices are multiplied by: it lacks a discount if this is above 1.
    int64_t overpricing = pricing::kMillion;
  };

  v1::UsageAnswer Play(const Faults& faults) {
    agent::Books books({}, [](const std::string&) { return v1::ConversationMemory(); });
    v1::PricingOverrides prices;
    prices.add_endpoints()->set_multiplier_millionths(faults.overpricing);
    books.SetHostPricing(prices);
    std::mt19937_64 random(1);
    const std::pair<standin::Api, const char*> kModels[] = {
        {standin::Api::kMessages, "claude-opus-5-6"},
        {standin::Api::kMessages, "claude-haiku-4-5-20251001"},
        {standin::Api::kResponses, "gpt-6.1-sol"},
        {standin::Api::kChat, "gpt-5.5"}};
    for (int day = 1; day <= 31; ++day) {
      const auto through_agent = [&](const standin::Request& request) {
        standin::Response response = testing::Relay(pipeline_, stand_in_.provider, request);
        sink_.record.host = "vendor";
        if (day != faults.lost_day) books.Book(sink_.record);
        return response;
      };
      const auto direct = [&](const auto& request) { return stand_in_.provider.Handle(request); };
      now_ = absl::FromCivil(kMonth.first + (day - 1), absl::UTCTimeZone());
      for (const auto& [api, model] : kModels) {
        standin::Conversation talk(
            {.api = api,
             .tools = standin::SampleTools({"A", "B"}, 4000 + random() % 9000),
             .stream = random() % 2 == 0,
             .model = model,
             .caching = day % 2 == 0 ? standin::Caching::kLong : standin::Caching::kShort});
        for (int turn = 0; turn < 3; ++turn) {
          now_ += absl::Seconds(random() % 600);
          EXPECT_EQ(talk.Turn(through_agent, {.calls = {{"A"}}}).status, 200);
        }
        if (day == faults.bypassed_day) talk.Turn(direct, {});
      }
    }
    const ledger::UsagePlan plan = ledger::PlanUsage(QueryFor(kMonth), now_, {}).value();
    ledger::AnswerBuilder builder(plan);
    const v1::Report report = books.TakeChanges(false).report;
    for (const v1::LedgerRow& row : report.rows()) {
      builder.Add(row.minute(), builder.GroupOf(row.key()), row.counts());
    }
    return std::move(builder).Finish().value();
  }

  Account AccountAt(Vendor vendor, const std::string& url) const {
    return {vendor, url, vendor == Vendor::kOpenAi ? "sk-admin-1" : "sk-ant-admin01-1"};
  }

  static VendorReport Read(const std::string& pages) {
    VendorReport report;
    std::string next;
    EXPECT_TRUE(ReadPages(pages, report, next).ok());
    return report;
  }

  // The ledger's rows for one vendor's models, against that vendor's report.
  v1::Reconciliation Reconcile(Vendor vendor, v1::UsageAnswer ledger, const std::string& url = "") {
    for (v1::Counts& row : *ledger.mutable_buckets()) {
      const bool openai = row.group_values(1).starts_with("gpt-");
      if (openai != (vendor == Vendor::kOpenAi)) row.set_group_values(0, "elsewhere");
    }
    const Account account = AccountAt(vendor, url.empty() ? stand_in_.server->url() : url);
    return Compare(Read(Download(account, kMonth).value()), ledger, kMonth, {"vendor"});
  }

  absl::Time now_;
  testing::StandIn stand_in_{{.clock = [this] { return now_; }, .log_limit = 0}};
  agent::PinBook pins_;
  testing::LastRecord sink_;
  agent::Pipeline pipeline_{pins_, sink_, [this] { return now_; }};
};

TEST_F(ReconcileTest, AMonthMatchesEachVendorsReport) {
  const v1::UsageAnswer ledger = Play({});
  int64_t billed = 0;
  for (const Vendor vendor : {Vendor::kAnthropic, Vendor::kOpenAi}) {
    const v1::Reconciliation result = Reconcile(vendor, ledger);
    EXPECT_TRUE(result.matches()) << result.DebugString();
    EXPECT_EQ(result.rows_size(), 62);
    const v1::Comparison& totals = result.totals();
    EXPECT_EQ(totals.ledger_tokens(), totals.vendor_tokens());
    EXPECT_NEAR(totals.ledger_micros(), totals.vendor_micros(),
                static_cast<double>(totals.vendor_micros()) / 1e4);
    billed += totals.vendor_micros();
  }
  EXPECT_NEAR(billed, stand_in_.provider.GetBill().Micros(), 62);
}

TEST_F(ReconcileTest, TellsABypassingHostADiscountAndAMissingDayApart) {
  const v1::UsageAnswer ledger =
      Play({.bypassed_day = 9, .lost_day = 20, .overpricing = 1'250'000});
  for (const Vendor vendor : {Vendor::kAnthropic, Vendor::kOpenAi}) {
    const v1::Reconciliation result = Reconcile(vendor, ledger);
    EXPECT_FALSE(result.matches());
    for (const v1::Comparison& row : result.rows()) {
      SCOPED_TRACE(row.ShortDebugString());
      const char* const discount = "priced differently: times 0.800";
      if (row.day() == "2026-12-20") {
        EXPECT_THAT(row.findings(), ElementsAre("the ledger lacks this day"));
      } else if (row.day() == "2026-12-09") {
        EXPECT_THAT(row.findings(), ElementsAre("not seen by the fleet", discount));
      } else {
        EXPECT_THAT(row.findings(), ElementsAre(discount));
      }
    }
    const v1::Comparison& all = result.totals();
    EXPECT_EQ(all.vendor_micros() - all.ledger_micros(),
              all.unseen_micros() - all.unbilled_micros() + all.price_difference_micros());
    EXPECT_EQ(result.models(0).multiplier(), 0.8);
  }
}

TEST_F(ReconcileTest, RetriesAsTheSdksDoAndFallsBackToAnthropicsOlderApi) {
  const v1::UsageAnswer ledger = Play({});
  std::atomic<int> calls = 0;
  std::atomic<bool> down = false;
  http::Routes routes;
  for (const char* path : {"analytics/usage", "usage_report/messages", "cost_report"}) {
    routes.Add("GET", std::string("/v1/organizations/") + path, [&](const http::Request& request) {
      if (++calls % 3 != 0 || down) {
        return http::Response{.status = calls % 2 == 0 ? 429 : 503,
                              .headers = {{"retry-after-ms", "1"}}};
      }
      if (request.target.find("analytics") != std::string::npos)
        return http::Response{.status = 400};
      const auto answer = stand_in_.provider.Handle({request.target, "", request.headers, "GET"});
      return http::Response{.status = answer.status, .body = answer.Body()};
    });
  }
  ASSERT_OK_AND_ASSIGN(const auto flaky,
                       http::Listener::Start({.address = {"127.0.0.1", 0}}, routes));
  const std::string url = fmt::format("http://127.0.0.1:{}", flaky->address().port);
  EXPECT_TRUE(Reconcile(Vendor::kAnthropic, ledger, url).matches());

  down = true;
  calls = 0;
  EXPECT_THAT(testing::ErrorOf(Download(AccountAt(Vendor::kAnthropic, url), kMonth)),
              HasSubstr("HTTP 503"));
  EXPECT_EQ(calls, 3);
  const std::string refused = testing::ErrorOf(
      Download({Vendor::kOpenAi, stand_in_.server->url(), "sk-proj-secret"}, kMonth));
  EXPECT_THAT(refused, HasSubstr("need an admin key"));
  EXPECT_THAT(refused, Not(HasSubstr("secret")));
  // The stand-in refuses a longer range, as the API does.
  EXPECT_OK(Download(AccountAt(Vendor::kAnthropic, stand_in_.server->url()),
                     {kMonth.first - 40, kMonth.end}));
}

TEST(ReportTest, SavedPagesMustBeTheWholeOfThatVendorsReportForThoseDays) {
  const std::string entry = R"({"data":[{"starting_at":"2026-12-01T00:00:00Z",
      "ending_at":"2026-12-02T00:00:00Z","cost":{"amount":"1"}}],)";
  VendorReport report;
  std::string next;
  const auto error = [&](Vendor vendor, const Days& days) {
    return testing::ErrorOf(CheckSaved(report, vendor, days));
  };
  EXPECT_THAT(error(Vendor::kAnthropic, kMonth), HasSubstr("no costs"));
  ASSERT_OK(ReadPages(entry + R"("has_more":true,"next_page":"2"})", report, next));
  EXPECT_THAT(error(Vendor::kAnthropic, kMonth), HasSubstr("the last one is missing"));
  ASSERT_OK(ReadPages(entry + R"("has_more":false})", report, next));
  EXPECT_OK(CheckSaved(report, Vendor::kAnthropic, kMonth));
  EXPECT_THAT(error(Vendor::kOpenAi, kMonth), HasSubstr("other vendor's"));
  EXPECT_THAT(error(Vendor::kAnthropic, {kMonth.end, kMonth.end + 31}),
              HasSubstr("covers 2026-12-01 to 2026-12-01, and no day from 2027-01-01"));
}

TEST(ReportTest, ReadsSavedPagesOnceAndNamesWhatIsWrong) {
  const std::string page = R"({"data":[{"start_time":1796083200,"end_time":1796169600,"results":[
      {"line_item":"priority | gpt-5.5-2026-04-23, input","amount":{"value":1.5,"currency":"usd"}},
      {"line_item":"web search tool calls","amount":{"value":"0.25"}},
      {"line_item":"storage","amount":{"value":2e-2}}]}]})";
  VendorReport report;
  std::string next;
  ASSERT_OK(ReadPages("\xEF\xBB\xBF[" + page + ",\r\n" + page + "]", report, next));
  EXPECT_EQ(report.figures.at({kMonth.first, "gpt-5.5"}).micros, 1'500'000);
  EXPECT_EQ(report.figures.at({kMonth.first, std::string(kSearches)}).micros, 250'000);
  EXPECT_EQ(report.figures.at({kMonth.first, std::string(kOtherCharges)}).micros, 20'000);

  const std::string day = R"({"data":[{"starting_at":"2026-12-01T00:00:00Z","ending_at":"2026-12-)";
  const std::pair<std::string, const char*> kCases[] = {
      {"day,cost\n", "not JSON"},
      {"{}", "no `data`"},
      {day + R"(31T00:00:00Z"}]})", "several days"},
      {day + R"(02T00:00:00Z","cost":{"amount":"1","currency":"EUR"}}]})", "in EUR"},
      {day + R"(02T00:00:00Z","cost":{"amount":"1,5"}}]})", "not a number"},
      {day + R"(02T00:00:00Z","usage":{"output_tokens":1}}]})", "by model"},
  };
  for (const auto& [text, cause] : kCases) {
    EXPECT_THAT(testing::ErrorOf(ReadPages(text, report, next)), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace secateur::reconcile
