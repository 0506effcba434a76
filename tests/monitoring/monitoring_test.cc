#include <set>

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "common/base/text.h"
#include "common/http/client.h"
#include "tests/harness/harness.h"

namespace secateur::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsSubsetOf;
using ::testing::Not;

constexpr const char* kAlerts = "deploy/prometheus/alerts.yml";
constexpr const char* kGrafana = "deploy/grafana/secateur.json";

CliResult Promtool(const Arguments& arguments, const std::string& input = "") {
  const Home home;
  Arguments argv = {"/bin/bash", SourcePath("tests/monitoring/promtool.sh")};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  Process promtool(argv, home.environment, home.path(), input);
  return {promtool.Wait(), promtool.Out(), promtool.Err()};
}

#define EXPECT_PROMTOOL_PASSES(...)                                     \
  do {                                                                  \
    const CliResult result = Promtool(__VA_ARGS__);                     \
    if (result.exit_code == 77) GTEST_SKIP() << "there is no promtool"; \
    EXPECT_EQ(result.exit_code, 0) << result.out << result.err;         \
  } while (false)

// The words that start with `prefix`.
std::set<std::string> NamesIn(const std::string& text, const std::string& prefix) {
  const std::vector<std::string> words = absl::StrSplit(text, absl::ByAnyChar(" \n\"'`,([{}])"));
  std::set<std::string> names;
  for (const std::string& word : words) {
    if (word.starts_with(prefix) && !word.ends_with('_')) names.insert(word);
  }
  return names;
}

std::string Scrape(const std::string& url, const std::string& token = "",
                   const std::string& query = "") {
  return http::Fetch(
             {.url = url + "/metrics" + query, .headers = {{"Authorization", "Bearer " + token}}})
      .value()
      .body;
}

// A fleet of one that has pruned a conversation and failed open once. Each name that a client or
// an operator chose has "chosen" in it.
class MonitoringTest : public ::testing::Test {
 protected:
  void SetUp() override {
    home_.Ok({"lists", "set", "chosen-list", "--remove", "chosen_tool"});
    ASSERT_TRUE(WaitUntil([&] { return !up_.Api("/v1/state").at("lists").as_array().empty(); }));
    const std::vector<standin::Tool> tools = {{"Read", "Reads."},
                                              {"chosen_tool", std::string(9000, 'x')}};
    standin::Conversation talk({.tools = tools});
    talk.Turn(up_.To("anthropic"), {});
    standin::Conversation({.tools = tools, .model = "chosen-model"}).Turn(up_.To("anthropic"), {});
    standin::Request truncated = talk.Next();
    truncated.body.pop_back();
    up_.To("anthropic")(truncated);
    ASSERT_TRUE(WaitUntil([&] { return IntAt(home_.OkJson({"usage"}), "/totals/requests") == 3; }));

    token_ = Trim(home_.Ok({"tokens", "create", "--role", "viewer"}));
    server_ = Scrape(up_.http_port.url(), token_);
    agent_ = Scrape(up_.api_port.url());
  }

  Home home_;
  StandIn stand_in_;
  UpProcess up_{home_, stand_in_, {"--label", "team=chosen"}};
  std::string token_;
  std::string server_;
  std::string agent_;
};

double ValueOf(const std::string& metrics, const std::string& name) {
  return std::stod(metrics.substr(metrics.find("\n" + name + " ") + name.size() + 2));
}

TEST_F(MonitoringTest, MetricsPassPromtoolAndHoldNoChosenName) {
  for (const std::string& metrics : {server_, agent_}) {
    EXPECT_PROMTOOL_PASSES({"check", "metrics"}, metrics);
    EXPECT_THAT(metrics, AllOf(HasSubstr("_requests_total 3\n"), Not(HasSubstr("chosen"))));
  }
  EXPECT_NE(Promtool({"check", "metrics"}, "# TYPE calls counter\ncalls 1\n").exit_code, 0);
}

TEST_F(MonitoringTest, SpendAndSavingsAreSeriesOfTheirOwn) {
  const Json usage = home_.OkJson({"usage"});
  for (const auto& [name, figure] : {std::pair("spend", "cost"), std::pair("avoided", "avoided")}) {
    const auto micros = static_cast<double>(IntAt(usage, fmt::format("/totals/{}Micros", figure)));
    EXPECT_GT(micros, 0);
    EXPECT_DOUBLE_EQ(ValueOf(server_, fmt::format("secateur_fleet_{}_dollars_total", name)),
                     micros / 1e6);
    EXPECT_DOUBLE_EQ(ValueOf(agent_, fmt::format("secateur_agent_{}_dollars_total", name)),
                     micros / 1e6);
  }
}

TEST_F(MonitoringTest, AScrapeCanAskForTheMonthByListAndOneLabel) {
  const std::string metrics = Scrape(up_.http_port.url(), token_, "?group=list,label:team");
  EXPECT_PROMTOOL_PASSES({"check", "metrics"}, metrics);
  const double spend = ValueOf(metrics, "secateur_fleet_spend_dollars_total");
  EXPECT_EQ(
      ValueOf(metrics, R"(secateur_fleet_month_spend_dollars{group="label:team",value="chosen"})"),
      spend);
  for (const char* labels :
       {R"({group="list",value="chosen-list"})", R"({group="lever",value="remove"})"}) {
    EXPECT_GT(ValueOf(metrics, std::string("secateur_fleet_month_net_saved_dollars") + labels), 0);
  }
  EXPECT_THAT(Scrape(up_.http_port.url(), token_, "?group=host"), HasSubstr("one label:KEY"));
}

TEST_F(MonitoringTest, EveryMetricThatIsNamedIsServed) {
  const std::set<std::string> served = NamesIn(server_ + agent_, "secateur_");
  for (const char* file : {kAlerts, kGrafana}) {
    const std::set<std::string> named = NamesIn(Contents(SourcePath(file)), "secateur_");
    EXPECT_GT(named.size(), 10);
    EXPECT_THAT(named, IsSubsetOf(served)) << file;
  }
}

TEST(AlertsTest, EachFiresWhenItShould) {
  const std::string cases = SourcePath("tests/monitoring/alerts_test.yml");
  EXPECT_PROMTOOL_PASSES({"test", "rules", cases});
  EXPECT_EQ(NamesIn(Contents(cases), "Secateur"),
            NamesIn(Contents(SourcePath(kAlerts)), "Secateur"));
}

TEST(AlertsTest, TheExampleConfigIsValid) {
  EXPECT_PROMTOOL_PASSES(
      {"check", "config", "--syntax-only", SourcePath("deploy/prometheus/prometheus.yml")});
}

TEST(GrafanaTest, EveryQueryIsValid) {
  const Json dashboard = standin::Parse(Contents(SourcePath(kGrafana))).value();
  std::string rules = "groups:\n- name: panels\n  rules:\n";
  for (const Json& panel : dashboard.at("panels").as_array()) {
    for (const Json& target : panel.at("targets").as_array()) {
      rules += fmt::format("  - {{record: query, expr: '{}'}}\n", TextAt(target, "/expr"));
    }
  }
  const TempFolder folder;
  const std::string file = folder.Write(
      "rules.yml", absl::StrReplaceAll(rules, {{"$__range", "1d"}, {"$__rate_interval", "1m"}}));
  EXPECT_PROMTOOL_PASSES({"check", "rules", "--lint=none", file});
}

}  // namespace
}  // namespace secateur::testing
