// Interleaved conversations against a provider that binds thinking, while all else changes.
#include <list>
#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/simulation/host.h"
#include "tests/simulation/operator.h"
#include "tests/simulation/shapes.h"

namespace secateur::simulation {
namespace {

constexpr size_t kRunningAtOnce = 12;
// The first is a laptop's; the other three are a pool.
constexpr size_t kHosts = 4;
constexpr int kChangesThatALostPinSurvives = 20;
// OpenAI rounds a hit down to 128 tokens.
constexpr int64_t kCacheRounding = 256;
// So that the shortened requests are still long enough to be cached.
constexpr int64_t kTokensAByte = 2;
constexpr int64_t kLeastCached = 2048;

struct Tally {
  int conversations = 0;
  int turns = 0;
  // The promises that were broken.
  int errors = 0;
  int rewrites = 0;
  // What the run went through.
  int cache_checks = 0;
  int recoveries = 0;
  int distant_recoveries = 0;
  int loads = 0;
  int unseen_calls = 0;
  int moves = 0;
  int hops = 0;
  int applies = 0;
  int rollout_steps = 0;
};

struct Talk {
  const Shape* shape;
  standin::Conversation conversation;
  size_t host;
  int turns_left;
  // Some never think, or never call a tool, and so leave fewer marks.
  bool thinks;
  bool calls;
  int opened_at_change;

  // Of the turn before; 0 where the client itself has changed the prefix.
  int64_t cached_tokens = 0;
  int64_t bytes = 0;
  // 0 if its host cannot have the pin of that turn.
  int last_step = 0;
  std::vector<std::string> tools;
  // It has waited for nearly as many changes as a lost pin must survive.
  bool dormant = false;
};

class World {
 public:
  World(uint64_t seed, bool pinning, bool defers)
      : random_(seed),
        pinning_(pinning),
        shapes_(RecordedShapes(defers)),
        provider_(
            {.clock = clock_,
             .count_tokens = [](std::string_view text) { return kTokensAByte * std::ssize(text); },
             .seed = seed,
             .log_limit = 2,
             .aliases = kAliases}),
        operator_(random_, kHosts, defers) {
    for (size_t i = 0; i < kHosts; ++i) hosts_.push_back(std::make_unique<Host>(i > 0, clock_));
    ChangeList();
  }

  Tally Run(int conversations) {
    while (tally_.conversations < conversations || !running_.empty()) {
      ++step_;
      if (running_.size() < kRunningAtOnce && tally_.conversations < conversations) Open();
      Disturb();
      const auto talk = std::next(running_.begin(), static_cast<int>(Pick(running_.size())));
      if (!TakeTurn(*talk) || --talk->turns_left == 0) {
        running_.erase(talk);
      } else if (!talk->dormant && OneIn(150)) {
        talk->dormant = true;
        dormant_.splice(dormant_.end(), running_, talk);
      } else {
        Branch(*talk);
      }
    }
    tally_.applies = operator_.applies();
    tally_.rollout_steps = operator_.rollout_steps();
    return tally_;
  }

 private:
  size_t Pick(size_t n) { return random_() % n; }
  bool OneIn(size_t n) { return Pick(n) == 0; }

  void GiveNewIds(Talk& talk) {
    const std::string id = fmt::format("{:x}", random_());
    for (const std::string& header : talk.shape->id_headers)
      talk.conversation.SetHeader(header, id);
    if (talk.shape->id_in_body) {
      talk.conversation.SetField("metadata", fmt::format(R"({{"user_id":"u_session_{}"}})", id));
    }
  }

  Talk& Add(Talk talk) {
    ++tally_.conversations;
    talk.turns_left = 2 + static_cast<int>(Pick(5));
    return running_.emplace_back(std::move(talk));
  }

  void Open() {
    const Shape& shape = shapes_[Pick(shapes_.size())];
    Talk& talk = Add({&shape, shape.opening, OneIn(2) ? 0 : 1 + Pick(kHosts - 1), 0, !OneIn(3),
                      !OneIn(4), operator_.changes()});
    GiveNewIds(talk);
    // The rest are jobs that always open with the same words.
    if (!OneIn(3)) talk.conversation.Say(fmt::format("Task {}.", random_()));
  }

  void Branch(Talk& talk) {
    if (OneIn(25)) {
      Talk& fork = Add(talk);
      GiveNewIds(fork);
      fork.conversation.Say("Try another way.");
    } else if (OneIn(25)) {
      // A subagent shares its parent's ids, and some clients add none of its own.
      Talk& subagent = Add(talk);
      if (!talk.shape->subagent_header.empty()) {
        subagent.conversation.SetHeader(talk.shape->subagent_header, fmt::format("a{}", step_));
      }
      BeginAfresh(subagent);
    } else if (OneIn(25)) {
      BeginAfresh(talk);
    } else if (talk.host > 0 && OneIn(4)) {
      const size_t next = 1 + Pick(kHosts - 1);
      if (std::exchange(talk.host, next) == next) return;
      talk.last_step = 0;
      ++tally_.hops;
    }
  }

  void BeginAfresh(Talk& talk) {
    talk.conversation.Compact(fmt::format("Summary {}.", random_()));
    talk.cached_tokens = 0;
    talk.opened_at_change = operator_.changes();
  }

  void Disturb() {
    if (OneIn(35)) ChangeList();
    if (OneIn(400)) {
      operator_.Halt();
      Publish();
    }
    const size_t host = Pick(kHosts);
    if (OneIn(3)) {
      hosts_[host]->Flush();
      flushed_[host] = step_;
    } else if (OneIn(200)) {
      hosts_[host]->Kill();
      LosePins(host, flushed_[host]);
    } else if (OneIn(200)) {
      hosts_[host]->DeletePinStore();
      LosePins(host, 0);
    }
  }

  void LosePins(size_t host, int from_step) {
    for (Talk& talk : running_) {
      if (talk.host == host && talk.last_step >= from_step) talk.last_step = 0;
    }
  }

  void ChangeList() {
    operator_.ChangeLists();
    Publish();
    // These wake at a host that has lost their pins, and take one more turn.
    for (auto talk = dormant_.begin(); talk != dormant_.end();) {
      const auto woken = talk++;
      if (operator_.changes() - woken->opened_at_change < kChangesThatALostPinSurvives) continue;
      hosts_[woken->host]->DeletePinStore();
      LosePins(woken->host, 0);
      woken->last_step = 0;
      TakeTurn(*woken);
      dormant_.erase(woken);
    }
  }

  void Publish() {
    const std::vector<v1::Policy> policies = operator_.Policies();
    for (size_t i = 0; i < kHosts; ++i) hosts_[i]->Configure(policies[i]);
    halted_ = policies[0].halt() != v1::HALT_UNSPECIFIED;
    if (std::exchange(moved_generation_, policies[0].move_generation()) < moved_generation_) {
      last_move_step_ = step_;
    }
  }

  // Like a model, it loads a tool that it wants and cannot see; now and then it calls it anyway.
  standin::Answer AnswerFor(const Talk& talk, const standin::Question& question, uint64_t dice,
                            std::string& searched) {
    const Shape& shape = *talk.shape;
    const auto one_in = [&](uint64_t n) { return std::exchange(dice, dice / n) % n == 0; };
    standin::Answer answer{.text = one_in(2) ? "Done." : fmt::format("Step {}.", step_),
                           .think = talk.thinks && !one_in(5)};
    searched.clear();
    if (!shape.forced.empty() && talk.tools.empty()) {
      answer.calls = {{shape.forced}};
    } else if (talk.calls && !one_in(4)) {
      const bool calls_unseen = one_in(4);
      const std::string& tool = shape.tools[dice % shape.tools.size()];
      if (question.Shows(tool) || calls_unseen) {
        answer.calls = {{tool}};
        tally_.unseen_calls += question.Shows(tool) ? 0 : 1;
      } else if (question.Shows(shape.loader)) {
        answer.calls = {{shape.loader, fmt::format(R"({{"names":["{}"]}})", tool)}};
        if (shape.loader == "ToolSearch") searched = tool;
      }
    }
    return answer;
  }

  // Returns whether the client got an answer.
  bool TakeTurn(Talk& talk) {
    Host& host = *hosts_[talk.host];
    if (!pinning_) host.DeletePinStore();
    std::string searched;
    provider_.SetScript([&, dice = random_()](const standin::Question& question) {
      return AnswerFor(talk, question, dice, searched);
    });
    standin::Receipt receipt;
    const standin::Request request = talk.conversation.Next();
    const standin::Response response = host.Relay(provider_, request, receipt);
    const int64_t growth =
        std::ssize(request.body) - std::exchange(talk.bytes, request.body.size());
    ++tally_.turns;

    const bool pin_survives = talk.last_step > 0;
    const int changes = operator_.changes() - talk.opened_at_change;
    const agent::RequestRecord& record = host.record();
    if (response.status != 200) {
      ++tally_.errors;
      ADD_FAILURE() << "step " << step_ << ", shape " << talk.shape - shapes_.data() << ", host "
                    << talk.host << ", " << changes << " changes, " << record.resends.size()
                    << " resends, pin " << pin_survives << ": " << receipt.error;
      return false;
    }
    EXPECT_FALSE(record.fallback) << "step " << step_ << ", shape " << talk.shape - shapes_.data()
                                  << ": " << provider_.Log().front().receipt.error;
    EXPECT_EQ(NameOf(record.fail_open), "") << "step " << step_;
    if (!record.resends.empty()) {
      ++tally_.recoveries;
      tally_.distant_recoveries += changes >= kChangesThatALostPinSurvives ? 1 : 0;
    }
    const bool loads = !record.loaded_now.empty();
    tally_.loads += loads ? 1 : 0;
    if (loads) {
      EXPECT_TRUE(receipt.question.Shows(record.manifest->tools[record.loaded_now[0]].id.full()));
    }
    // On the models that cannot defer, a load costs one rewrite.
    const bool restores = loads && record.applied->loading == agent::Loading::kByRestoring;
    if (pin_survives && talk.cached_tokens > 0 && !restores) CheckCache(talk, receipt, growth);

    EXPECT_TRUE(talk.conversation.Hear(response).ok());
    if (!searched.empty()) talk.conversation.ReferToTool(searched);
    talk.cached_tokens = receipt.question.dialect == standin::Dialect::kMessages
                             ? receipt.tokens.Prompt() - receipt.tokens.input
                             : receipt.tokens.Prompt();
    if (talk.cached_tokens < kLeastCached) talk.cached_tokens = 0;
    if (!talk.shape->forced.empty() && talk.tools.empty()) {
      // A change of tool_choice is the client's own rewrite.
      talk.conversation.SetField("tool_choice", "");
      talk.cached_tokens = 0;
    }
    talk.tools = receipt.question.tools;
    talk.last_step = step_;
    return true;
  }

  void CheckCache(const Talk& talk, const standin::Receipt& receipt, int64_t growth) {
    ++tally_.cache_checks;
    if (receipt.tokens.cache_read + kCacheRounding >= talk.cached_tokens) return;
    // Without ids, two conversations that are word for word alike are one, and share a cache.
    const bool nameless = talk.shape->id_headers.empty() && !talk.shape->id_in_body;
    if (nameless && receipt.tokens.Prompt() - receipt.tokens.cache_read <= kTokensAByte * growth)
      return;
    // An operator may ask for a move.
    const bool asked = last_move_step_ >= talk.last_step || halted_;
    const bool bound = receipt.question.dialect == standin::Dialect::kMessages &&
                       receipt.question.thinking_blocks > 0;
    if (asked && !bound) {
      ++tally_.moves;
      return;
    }
    ++tally_.rewrites;
    EXPECT_FALSE(pinning_) << "step " << step_ << ", shape " << talk.shape - shapes_.data()
                           << ", same tools " << (talk.tools == receipt.question.tools) << ", read "
                           << receipt.tokens.cache_read << " of " << talk.cached_tokens;
  }

  std::mt19937_64 random_;
  const bool pinning_;
  int step_ = 0;
  const Clock clock_ = [this] {
    return absl::FromUnixSeconds(1'800'000'000) + step_ * absl::Milliseconds(200);
  };
  const std::vector<Shape> shapes_;
  standin::Provider provider_;
  Operator operator_;

  std::vector<std::unique_ptr<Host>> hosts_;
  int flushed_[kHosts] = {};
  bool halted_ = false;
  int64_t moved_generation_ = 0;
  int last_move_step_ = 0;

  std::list<Talk> running_;
  std::list<Talk> dormant_;
  Tally tally_;
};

void Print(const Tally& t) {
  fmt::print(
      "{} conversations, {} turns: {} errors, {} rewrites in {} cache checks; {} hops, {} moves, "
      "{} lost pins found again ({} after 20 changes), {} loads, {} calls to unseen tools, "
      "{} applies, {} rollout steps\n",
      t.conversations, t.turns, t.errors, t.rewrites, t.cache_checks, t.hops, t.moves, t.recoveries,
      t.distant_recoveries, t.loads, t.unseen_calls, t.applies, t.rollout_steps);
}

// --gtest_random_seed=N runs another world.
uint64_t Seed() { return 1 + GTEST_FLAG_GET(random_seed); }

Tally RunTenThousand(bool defers) {
  const Tally tally = World(Seed(), /*pinning=*/true, defers).Run(10'000);
  Print(tally);
  EXPECT_EQ(tally.errors, 0);
  EXPECT_EQ(tally.rewrites, 0);
  EXPECT_GT(tally.cache_checks, 15'000);
  for (const int events : {tally.distant_recoveries, tally.moves, tally.unseen_calls, tally.applies,
                           tally.rollout_steps}) {
    EXPECT_GT(events, 10);
  }
  return tally;
}

TEST(ConversationsTest, NoneBreaksAndNoCacheIsRewritten) { RunTenThousand(/*defers=*/false); }

TEST(ConversationsTest, NorWithDeferredTools) {
  EXPECT_GT(RunTenThousand(/*defers=*/true).loads, 1000);
}

TEST(ConversationsTest, WithoutPinsTheSameRunRewritesCaches) {
  const Tally tally = World(Seed(), /*pinning=*/false, /*defers=*/false).Run(1000);
  Print(tally);
  EXPECT_GT(tally.rewrites, 100);
}

}  // namespace
}  // namespace secateur::simulation
