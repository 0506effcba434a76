// Interleaved conversations against a provider that binds thinking, while all else changes.
#include <list>
#include <random>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/simulation/host.h"
#include "tests/simulation/shapes.h"

namespace secateur::simulation {
namespace {

constexpr size_t kRunningAtOnce = 12;
// The first is a laptop's; the other three are a pool.
constexpr size_t kHosts = 4;
constexpr int kChangesThatALostPinSurvives = 3;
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
  int recoveries_at_the_limit = 0;
  int moves = 0;
  int hops = 0;
  int beyond_recovery = 0;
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
};

class World {
 public:
  World(uint64_t seed, bool pinning)
      : random_(seed),
        pinning_(pinning),
        provider_(
            {.clock = clock_,
             .count_tokens = [](std::string_view text) { return kTokensAByte * std::ssize(text); },
             .seed = seed,
             .log_limit = 0}) {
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
      } else {
        Branch(*talk);
      }
    }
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
                      !OneIn(4), changes_});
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
    talk.opened_at_change = changes_;
  }

  void Disturb() {
    if (OneIn(35)) ChangeList();
    if (OneIn(400)) {
      policy_.set_halt(v1::HALT_OBSERVE);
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

  // A new list, a rollback or a switch of mode; now and then with --now.
  void ChangeList() {
    v1::ToolList list;
    if (history_.size() > 2 && OneIn(5)) {
      list = history_[history_.size() - 2];
    } else if (!history_.empty() && OneIn(5)) {
      list = history_.back();
      list.set_mode(list.mode() == v1::MODE_OBSERVE ? v1::MODE_ENFORCE : v1::MODE_OBSERVE);
    } else {
      for (const std::string& name : kListable) {
        if (OneIn(2)) list.add_remove(name);
      }
    }
    list.set_name("fleet");
    list.set_revision(++changes_);
    history_.push_back(list);

    const int64_t generation = policy_.move_generation() + (OneIn(8) ? 1 : 0);
    policy_.Clear();
    policy_.set_move_generation(generation);
    *policy_.mutable_current()->add_lists() = list;
    for (size_t back = 2; back <= std::min<size_t>(history_.size(), 8); ++back) {
      *policy_.add_earlier()->add_lists() = history_[history_.size() - back];
    }
    if (generation > moved_generation_) last_move_step_ = step_;
    moved_generation_ = generation;
    Publish();
  }

  void Publish() {
    for (const auto& host : hosts_) host->Configure(policy_);
  }

  standin::Answer AnswerFor(const Talk& talk) {
    standin::Answer answer{.text = OneIn(2) ? "Done." : fmt::format("Step {}.", step_),
                           .think = talk.thinks && !OneIn(5)};
    if (!talk.shape->forced.empty() && talk.tools.empty()) {
      answer.calls = {{talk.shape->forced}};
    } else if (talk.calls && !OneIn(4)) {
      // Like a model, it picks from the tools that it is shown.
      pick_ = random_();
    }
    return answer;
  }

  // Returns whether the client got an answer.
  bool TakeTurn(Talk& talk) {
    Host& host = *hosts_[talk.host];
    if (!pinning_) host.DeletePinStore();
    pick_.reset();
    standin::Answer answer = AnswerFor(talk);
    provider_.SetScript([&](const standin::Question& question) {
      if (pick_) {
        const std::string& tool = question.tools[*pick_ % question.tools.size()];
        if (tool != "web_search" && tool != "DeferredToolPlaceholder") answer.calls = {{tool}};
      }
      return answer;
    });
    standin::Receipt receipt;
    const standin::Request request = talk.conversation.Next();
    const standin::Response response = host.Relay(provider_, request, receipt);
    const int64_t growth =
        std::ssize(request.body) - std::exchange(talk.bytes, request.body.size());
    ++tally_.turns;

    const bool pin_survives = talk.last_step > 0;
    const int changes = changes_ - talk.opened_at_change;
    if (response.status != 200) {
      const bool excused = !pin_survives && changes > kChangesThatALostPinSurvives;
      ++(excused ? tally_.beyond_recovery : tally_.errors);
      EXPECT_TRUE(excused || !pinning_)
          << "step " << step_ << ", shape " << talk.shape - shapes_.data() << ", host " << talk.host
          << ", " << changes << " changes, " << host.record().resends.size() << " resends, pin "
          << pin_survives << ": " << receipt.error;
      return false;
    }
    if (!host.record().resends.empty()) {
      ++tally_.recoveries;
      tally_.recoveries_at_the_limit += changes == kChangesThatALostPinSurvives ? 1 : 0;
    }
    if (pin_survives && talk.cached_tokens > 0) CheckCache(talk, receipt, growth);

    EXPECT_TRUE(talk.conversation.Hear(response).ok());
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
    const bool asked = last_move_step_ >= talk.last_step || policy_.halt() != v1::HALT_UNSPECIFIED;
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
  const std::vector<Shape> shapes_ = RecordedShapes();
  standin::Provider provider_;
  std::optional<uint64_t> pick_;

  std::vector<std::unique_ptr<Host>> hosts_;
  int flushed_[kHosts] = {};
  v1::Policy policy_;
  std::vector<v1::ToolList> history_;
  int changes_ = 0;
  int64_t moved_generation_ = 0;
  int last_move_step_ = 0;

  std::list<Talk> running_;
  Tally tally_;
};

void Print(const Tally& t) {
  fmt::print(
      "{} conversations, {} turns: {} errors, {} rewrites in {} cache checks; {} hops, {} moves, "
      "{} lost pins found again ({} three changes back), {} lost further back\n",
      t.conversations, t.turns, t.errors, t.rewrites, t.cache_checks, t.hops, t.moves, t.recoveries,
      t.recoveries_at_the_limit, t.beyond_recovery);
}

// --gtest_random_seed=N runs another world.
uint64_t Seed() { return 1 + GTEST_FLAG_GET(random_seed); }

TEST(ConversationsTest, NoneBreaksAndNoCacheIsRewritten) {
  const Tally tally = World(Seed(), true).Run(10'000);
  Print(tally);
  EXPECT_EQ(tally.errors, 0);
  EXPECT_EQ(tally.rewrites, 0);
  EXPECT_GT(tally.cache_checks, 20'000);
  EXPECT_GT(tally.recoveries_at_the_limit, 0);
  EXPECT_GT(tally.moves, 0);
}

TEST(ConversationsTest, WithoutPinsTheSameRunFails) {
  const Tally tally = World(Seed(), false).Run(1000);
  Print(tally);
  EXPECT_GT(tally.rewrites, 100);
}

}  // namespace
}  // namespace secateur::simulation
