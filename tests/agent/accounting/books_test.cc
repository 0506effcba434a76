#include "agent/accounting/books.h"

#include "agent/api/pipeline_metrics.h"
#include "common/ledger/counts.h"
#include "tests/agent/accounting/records.h"
#include "tests/support/proto.h"
#include "tests/support/status.h"

namespace secateur::agent {
namespace {

using testing::CutOf;
using ::testing::HasSubstr;
using testing::Pruned;
using testing::Record;

constexpr pricing::Tokens kWarm{.cache_read = 10'000, .short_write = 400, .output = 100};
constexpr int64_t kWarmMicros = 5000 + 2500 + 2500;

std::unique_ptr<Books> NewBooks() {
  return std::make_unique<Books>(v1::AccountState(),
                                 [](const std::string&) { return v1::ConversationMemory(); });
}

v1::Report ReportOf(const std::vector<RequestRecord>& records) {
  const auto books = NewBooks();
  for (const RequestRecord& record : records) books->Book(record);
  return books->TakeChanges(true).report;
}

v1::Counts Sum(const v1::Report& report, const std::string& list = "*") {
  v1::Counts sum;
  for (const v1::LedgerRow& row : report.rows()) {
    if (list == "*" || row.key().list() == list) ledger::Add(row.counts(), sum);
  }
  return sum;
}

v1::Counts Booked(const std::vector<RequestRecord>& records) { return Sum(ReportOf(records)); }

template <typename Change>
RequestRecord With(RequestRecord record, Change change) {
  change(record);
  return record;
}

TEST(BooksTest, SpendIsTheSameWithAndWithoutASavingAndTheSavingLands) {
  const v1::Counts plain = Booked({Record(kWarm)});
  const v1::Counts pruned = Booked({Pruned(kWarm)});
  EXPECT_EQ(plain.cost_micros(), kWarmMicros);
  EXPECT_EQ(pruned.cost_micros(), kWarmMicros);
  EXPECT_EQ(plain.avoided_micros(), 0);
  EXPECT_EQ(pruned.avoided_micros(), 500);
}

TEST(BooksTest, ASavingIsPricedAtTheTierThatTheToolsWouldHaveHad) {
  const std::pair<pricing::Tokens, int64_t> kCases[] = {
      {{.input = 9000}, 5000},
      {{.cache_read = 2000, .short_write = 7000}, 500},
      {{.input = 10, .short_write = 9000}, 6250},
      {{.short_write = 5000, .long_write = 4000}, 10'000},
      // The read reaches half way through the tools.
      {{.cache_read = 800, .short_write = 8000}, 250 + 3125},
  };
  for (const auto& [tokens, micros] : kCases)
    EXPECT_EQ(Booked({Pruned(tokens)}).avoided_micros(), micros);
}

TEST(BooksTest, KeepingAPromptOutOfTheDearBandIsSavedToo) {
  const auto sonnet = [](RequestRecord& record) { record.model = "claude-sonnet-4-5"; };
  EXPECT_EQ(Booked({With(Pruned({.input = 199'500}), sonnet)}).avoided_micros(),
            200'500 * 6 - 199'500 * 3);
}

TEST(BooksTest, CalibratesOnWhatASampleWasBilled) {
  RequestRecord opening = Pruned({.input = 286 + 3000 * 13 / 10});
  opening.prompt_sample = opening.manifest->tools[0].definition;
  EXPECT_EQ(Booked({opening}).avoided_micros(), 1300 * 5);
  opening.usage->passes[0].tokens.input = 50'000;
  EXPECT_EQ(Booked({opening}).avoided_micros(), 1000 * 5) << "no tokenizer differs that much";
}

TEST(BooksTest, OnlyARewriteThatTheEditCausedIsRewarm) {
  const RequestRecord before = Record({.short_write = 50'000});
  const RequestRecord moved = Pruned({.short_write = 49'500});
  const v1::Counts ours = Booked({before, moved});
  EXPECT_EQ(ours.rewarm_micros(), 49'000 * 575 / 100);
  EXPECT_EQ(ours.avoided_micros(), 500);
  EXPECT_LT(ours.net_micros(), 0);

  const auto rewarm = [&](auto change) {
    return Booked({before, With(moved, change)}).rewarm_micros();
  };
  EXPECT_EQ(rewarm([](RequestRecord& r) { r.start += absl::Minutes(6); }), 0);
  EXPECT_EQ(rewarm([](RequestRecord& r) { r.model = "claude-sonnet-5"; }), 0);
  EXPECT_EQ(rewarm([](RequestRecord& r) { r.manifest = testing::ManifestOf({"A", "B"}); }), 0);
  // After a compaction, only the tools would have been read.
  EXPECT_EQ(rewarm([](RequestRecord& r) { r.usage->passes[0].tokens.short_write = 8000; }),
            2000 * 575 / 100);
  EXPECT_EQ(Booked({moved, moved}).rewarm_micros(), 0);
}

TEST(BooksTest, KeepsApartWhatIsNotADollarSpentOrSaved) {
  const v1::Counts flat = Booked({With(Pruned(kWarm), [](auto& r) { r.subscription = true; })});
  EXPECT_EQ(flat.cost_micros() + flat.avoided_micros() + flat.priced_requests(), 0);
  EXPECT_EQ(flat.subscription_requests(), 1);
  EXPECT_EQ(flat.equivalent_cost_micros(), kWarmMicros);
  EXPECT_EQ(flat.equivalent_avoided_micros(), 500);

  const v1::Counts observed =
      Booked({With(Record(kWarm), [](auto& r) { r.projected = CutOf({{1, "trial", 2}}); })});
  EXPECT_EQ(observed.projected_micros(), 500);
  EXPECT_EQ(observed.avoided_micros() + observed.net_micros(), 0);

  const v1::Counts unpriced =
      Booked({With(Pruned(kWarm), [](auto& r) { r.model = "gpt-5.4-micro"; })});
  EXPECT_EQ(unpriced.unpriced_requests(), 1);
  EXPECT_EQ(unpriced.priced_requests() + unpriced.cost_micros() + unpriced.avoided_micros(), 0);
  EXPECT_EQ(unpriced.cache_read_tokens(), 10'000);

  const v1::Counts unmetered = Booked({With(Pruned(kWarm), [](auto& r) { r.usage.reset(); }),
                                       Pruned({.input = -5}), Pruned({.input = INT64_MAX})});
  EXPECT_EQ(unmetered.unmetered_requests(), 3);
  EXPECT_EQ(unmetered.input_tokens() + unmetered.avoided_micros(), 0);
}

TEST(BooksTest, AFailedRequestSavesNothingAndAnAbandonedOneIsBookedAsSeen) {
  const v1::Counts failed =
      Booked({With(Pruned(kWarm), [](auto& r) { r.outcome = Outcome::kFailed; })});
  EXPECT_EQ(failed.errors(), 1);
  EXPECT_EQ(failed.cost_micros(), kWarmMicros);
  EXPECT_EQ(failed.avoided_micros(), 0);

  const auto books = NewBooks();
  books->Book(With(Record({.input = 25}), [](auto& r) { r.outcome = Outcome::kAbandoned; }));
  EXPECT_EQ(books->ReadTotals().counts.input_tokens(), 25);
  EXPECT_EQ(books->ReadTotals().counts.cost_micros(), 125);
  EXPECT_EQ(books->timeline().Read(0, 1).events(1).note(), "incomplete");
}

TEST(BooksTest, LosesNoFractionOfAMicroOverAMillionRequests) {
  // Each costs 0.13 micros and saves 0.01: one token of a tool, read at $0.01 a million.
  RequestRecord record = Pruned({.cache_read = 13});
  record.model = "claude-haiku-5-5";
  record.manifest = std::make_shared<Manifest>(
      Manifest{7, {{rules::ToolId("Read"), "a"}, {rules::ToolId("Workflow"), "b"}}});
  const auto books = NewBooks();
  for (int i = 0; i < 1'000'000; ++i) books->Book(record);
  const v1::Counts sum = Sum(books->TakeChanges(true).report);
  EXPECT_EQ(sum.cost_micros(), 130'000);
  EXPECT_EQ(sum.avoided_micros(), 10'000);
}

TEST(BooksTest, EachListGetsItsOwnSavingAndTheRequestCountsOnce) {
  RequestRecord record = Pruned(kWarm);
  record.applied = CutOf({{1, "b", 4}, {2, "c", 9}});
  record.lists = std::make_shared<std::vector<ListRevision>>(
      std::vector<ListRevision>{{"b", 4}, {"c", 9}, {"a", 1, true}});
  const v1::Report report = ReportOf({record});
  EXPECT_EQ(Sum(report).requests(), 1);
  EXPECT_EQ(Sum(report, "b").cost_micros(), kWarmMicros);
  EXPECT_EQ(Sum(report, "b").avoided_micros(), 500);
  EXPECT_EQ(Sum(report, "c").avoided_micros(), 500);
}

TEST(BooksTest, ToolEvidenceCountsConversationsOnceADayAndEveryCall) {
  const RequestRecord calling =
      With(Pruned(kWarm), [](auto& r) { r.calls = {"Read", "Read", "Workflow", "Invented"}; });
  const RequestRecord grown =
      With(Record(kWarm), [](auto& r) { r.manifest = testing::ManifestOf({"Read", "New"}); });
  std::map<std::string, v1::ToolRow> tools;
  const v1::Report report = ReportOf({calling, Pruned(kWarm), Record(kWarm, "other"), grown});
  for (const v1::ToolRow& row : report.tools()) ledger::Add(row, tools[row.tool()]);
  EXPECT_EQ(tools.size(), 4);
  EXPECT_EQ(testing::ToText(tools["Read"]),
            "bytes: 5000 tokens: 1000 conversations: 2 calls: 2 cost_micros: 2000 "
            "calling_conversations: 1 projected_load_micros: 7700 catalogue_tokens: 4");
  EXPECT_EQ(
      testing::ToText(tools["Workflow"]),
      "bytes: 5000 tokens: 1000 conversations: 2 removed_conversations: 1 calls: 1 "
      "removed_calls: 1 cost_micros: 500 calling_conversations: 1 projected_load_micros: 7700 "
      "avoided_micros: 1000 catalogue_tokens: 4");
  EXPECT_EQ(tools["New"].conversations(), 1);
}

TEST(BooksTest, GateFiguresCountEachConversationOnceForEachRevision) {
  RequestRecord staged = Pruned(kWarm);
  staged.projected = CutOf({{2, "default", 2}});
  staged.lists = std::make_shared<std::vector<ListRevision>>(
      std::vector<ListRevision>{{"default", 1}, {"default", 2, true}});
  const RequestRecord rejected = With(staged, [](auto& r) { r.status = 400; });
  const v1::Report report =
      ReportOf({With(staged, [](auto& r) { r.calls = {"Read", "Cron"}; }), rejected, rejected,
                With(staged, [](auto& r) { r.fallback = true; }),
                With(Record(kWarm, "outage"), [](auto& r) { r.status = 529; })});
  std::map<int64_t, v1::RevisionRow> by_revision;
  for (const v1::RevisionRow& row : report.revisions()) by_revision[row.revision()] = row;
  EXPECT_EQ(by_revision[0].conversations(), 2);
  EXPECT_EQ(by_revision[1].conversations(), 2);
  EXPECT_EQ(by_revision[1].harmed_conversations(), 1);
  // An observed row has the calls to every tool, for the server to judge.
  EXPECT_EQ(by_revision[1].removed_tool_calls_size(), 0);
  EXPECT_EQ(by_revision[2].removed_tool_calls_size(), 2);
  EXPECT_EQ(by_revision[0].calling_conversations_size(), 2);
  by_revision[2].clear_minute();
  by_revision[2].clear_removed_tool_calls();
  by_revision[2].clear_calling_conversations();
  EXPECT_EQ(
      testing::ToText(by_revision[2]),
      "list: \"default\" revision: 2 observed: true conversations: 1 rejected_conversations: 1 "
      "fallback_conversations: 1 harmed_conversations: 1");
}

// The conversations that `report` counts, as "list/revision".
std::map<std::string, int64_t> ConversationsByRevision(const v1::Report& report) {
  std::map<std::string, int64_t> counts;
  for (const v1::RevisionRow& row : report.revisions()) {
    counts[fmt::format("{}/{}", row.list(), row.revision())] += row.conversations();
  }
  return counts;
}

RequestRecord Under(std::vector<ListRevision> lists) {
  RequestRecord record = Pruned(kWarm);
  record.pin_state = PinState::kPinned;
  record.lists = std::make_shared<std::vector<ListRevision>>(std::move(lists));
  return record;
}

TEST(BooksTest, AConversationWhoseListsChangeCountsAgainOnlyForNewRevisions) {
  const RequestRecord before = Under({{"a", 1}, {"b", 1}});
  const RequestRecord after = Under({{"a", 1}, {"b", 2}});
  Books first({}, [](const std::string&) { return v1::ConversationMemory(); });
  first.Book(before);
  v1::ConversationMemory stored;
  ASSERT_TRUE(stored.ParseFromString(first.TakeChanges(true).sessions.at(0).memory));

  Books restarted({}, [&](const std::string&) { return stored; });
  for (const RequestRecord& record : {after, before, after}) restarted.Book(record);
  EXPECT_EQ(ConversationsByRevision(restarted.TakeChanges(true).report),
            (std::map<std::string, int64_t>{{"b/2", 1}}));

  // 0.1.0 stored a mark for each revision.
  for (const uint64_t revision : stored.counted_revisions()) {
    stored.add_marks()->set_revision(revision);
  }
  stored.clear_counted_revisions();
  stored.clear_counted_set();
  Books upgraded({}, [&](const std::string&) { return stored; });
  for (const RequestRecord& record : {before, after}) upgraded.Book(record);
  EXPECT_EQ(ConversationsByRevision(upgraded.TakeChanges(true).report),
            (std::map<std::string, int64_t>{{"b/2", 1}}));
}

TEST(BooksTest, EndlessNamesMakeFewRowsAndLoseNoSpend) {
  const auto books = NewBooks();
  RequestRecord record = Pruned(kWarm);
  for (uint64_t i = 0; i < 100'000; ++i) {
    record.model = fmt::format("\xff{}/claude-opus-5", i);
    record.manifest = std::make_shared<Manifest>(
        Manifest{i, {{rules::ToolId(record.model), "a"}, {rules::ToolId(std::to_string(i)), "b"}}});
    books->Book(record);
  }
  const v1::Report report = books->TakeChanges(true).report;
  EXPECT_LE(report.rows_size(), 2 * 501) << "one for a model's requests, and one for its savings";
  EXPECT_EQ(report.tools_size(), 5001);
  EXPECT_EQ(books->ReadTotals().applied.by_tool.size(), 501);
  EXPECT_EQ(Sum(report).cost_micros(), 100'000 * kWarmMicros);
  EXPECT_TRUE(v1::Report().ParseFromString(report.SerializeAsString()));
  EXPECT_EQ(books->timeline().Read(0, INT64_MAX).events_size(), 2 * Timeline::kRequests);
}

TEST(BooksTest, AProjectionIsNeverShownAsASaving) {
  const auto books = NewBooks();
  const auto metrics = [&] {
    std::map<std::string, v1::Metric> by_name;
    const v1::PipelineMetrics all = DescribeTotals(books->ReadTotals());
    for (const v1::Metric& metric : all.metrics()) by_name[metric.name()] = metric;
    return by_name;
  };
  books->Book(With(Record(kWarm), [](auto& r) { r.projected = CutOf({{2, "trial", 1}}); }));
  auto observed = metrics();
  EXPECT_FALSE(observed.contains("requests pruned"));
  EXPECT_EQ(observed["requests projected"].value(), 1);
  EXPECT_EQ(observed["bytes removed"].note(), "projected");
  EXPECT_EQ(observed["$ saved"].value(), 0);
  EXPECT_EQ(observed["$ projected"].value(), 0.0005);

  books->Book(Pruned({.short_write = 9000}, "d"));
  auto both = metrics();
  EXPECT_EQ(both["removed: Workflow"].value(), 1);
  EXPECT_EQ(both["removed: Cron (projected)"].value(), 1);
  EXPECT_EQ(both["bytes removed / request"].value(), 5000);
  EXPECT_THAT(both["$ saved"].note(), HasSubstr("n=1"));
  EXPECT_THAT(both["$ saved"].note(), HasSubstr("overstated if you have a discount"));
}

}  // namespace
}  // namespace secateur::agent
