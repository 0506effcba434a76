#include "tests/bench/savings/player.h"

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include <absl/strings/ascii.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "agent/dialect/loader.h"
#include "common/base/hash.h"
#include "common/base/quote.h"
#include "common/rules/protected_tools.h"
#include "tests/support/paths.h"
#include "tests/support/tokens/tokenizers.h"
#include "tests/support/traffic/traffic.h"

namespace secateur::bench {
namespace {

constexpr double kDailyLimitDollars = 10;
constexpr absl::Duration kBetweenSessions = absl::Minutes(10);
constexpr std::string_view kMarker = R"(,"cache_control":{"type":"ephemeral"})";
constexpr std::string_view kServedLoader = "mcp__secateur__load_tools";
// A short thought and the call.
constexpr int64_t kAskingTokens = 60;
// Claude makes about 30% more tokens of a text than the tokenizers that are public.
constexpr int64_t kClaudePercent = 130;

// A history of 100,000 tokens would take most of the time to parse. So a text may say how many
// tokens it stands for, as "#875 ...". Tools, system prompts and first messages are real text.
int64_t CountTokens(std::string_view text) {
  int64_t tokens = 0;
  const bool stands_in =
      text.starts_with('#') &&
      std::from_chars(text.data() + 1, text.data() + text.size(), tokens).ec == std::errc();
  return stands_in ? tokens : testing::Cl100k().Count(text) * kClaudePercent / 100;
}

std::string Inside(const boost::json::value& array) {
  const std::string text = boost::json::serialize(array);
  return text.substr(1, text.size() - 2);
}

const std::string& SourceText() {
  static const std::string kText =
      testing::Contents(testing::SourcePath("tests/data/counterfactual/code.txt"));
  return kText;
}

// Real text of about that many tokens, in whole lines.
std::string Excerpt(uint64_t index, int64_t tokens) {
  const size_t bytes = std::min<size_t>(4 * tokens * 100 / kClaudePercent, SourceText().size() / 2);
  const size_t start = SourceText().find('\n', index * 4001 % (SourceText().size() - bytes - 200));
  return fmt::format("{}{}", index,
                     SourceText().substr(start, SourceText().find('\n', start + bytes) - start));
}

const std::string& ProseText() {
  static const std::string kText =
      testing::Contents(testing::SourcePath("tests/data/counterfactual/prose.txt"));
  return kText;
}

// The recordings' prose is masked by filler, which no tokenizer treats like English. This puts
// English of the same length in its place.
void Unmask(boost::json::value& value, bool is_prose = false) {
  if (boost::json::array* items = value.if_array()) {
    for (boost::json::value& item : *items) Unmask(item);
  } else if (boost::json::object* members = value.if_object()) {
    for (auto& member : *members)
      Unmask(member.value(), member.key() == "description" || member.key() == "text");
  } else if (is_prose && value.is_string() &&
             !value.get_string().starts_with("x-anthropic-billing")) {
    size_t at = Hash(value.get_string());
    for (char& letter : value.get_string()) {
      const char next = ProseText()[at++ % ProseText().size()];
      letter = absl::ascii_isprint(next) ? next : ' ';
    }
  }
}

boost::json::value Recording(std::string_view name) {
  boost::json::value body = boost::json::parse(testing::Traffic(name).body);
  Unmask(body);
  return body;
}

const std::string& RareTool(const Client& client, uint64_t choice) {
  return client.rare_tools[choice % client.rare_tools.size()];
}

// The client and the model of one month.
class Player {
 public:
  explicit Player(const Play& play)
      : play_(play),
        host_({.count_tokens = CountTokens,
               .script = [this](const standin::Question&) { return answer_; },
               .log_limit = 0}),
        request_{play.model, play.client.tools, play.client.system},
        loader_(play.client.own_loader) {
    if (!play.list) return;
    host_.SetList(*play.list, kDailyLimitDollars);
    if (!loader_.empty() || host_.settings().policy.current().lists(0).defer().empty()) return;
    loader_ = play.client.is_claude_code ? kServedLoader : agent::kLoaderName;
    request_.tools += fmt::format(R"(,{{"name":"{}","description":"{}","input_schema":{}}})",
                                  loader_, agent::kLoaderDescription, agent::kLoaderSchema);
  }

  Played Run() {
    for (const Session& session : play_.month) {
      host_.Wait(
          std::max(testing::SimulatedHost::Start() + session.due - host_.now(), kBetweenSessions));
      session_ = fmt::format("session-{}", ++texts_);
      for (size_t i = 0; i < session.steps.size(); ++i) PlayStep(session, i);
    }
    host_.Wait(absl::Hours(5));
    played_.bill_micros = host_.BillMicros();
    if (play_.list) played_.booked = host_.Booked();
    if (play_.list && played_.booked.cost_micros() != played_.bill_micros) {
      throw std::runtime_error("the agent's spend is not the provider's bill");
    }
    return std::move(played_);
  }

 private:
  std::string Text(int64_t tokens) {
    // The agent places markers by the bytes of a prompt, so a program with none gets real text.
    return play_.client.is_claude_code ? fmt::format("#{} {}", tokens, ++texts_)
                                       : Excerpt(++texts_, tokens);
  }

  // `block` lacks its closing brace, so that the newest can take a marker.
  void Say(const std::string& block) {
    history_ += fmt::format(R"({{"role":"user","content":[{})", block);
  }

  void SayText(std::string_view text) {
    Say(fmt::format(R"({{"type":"text","text":{})", QuoteJson(text)));
  }

  void SayResult(std::string_view content) {
    Say(fmt::format(R"({{"type":"tool_result","tool_use_id":"{}","content":{})", call_id_,
                    content));
  }

  void PlayStep(const Session& session, size_t index) {
    const Step& step = session.steps[index];
    const bool continues = index > 0 && !step.compacts;
    if (!continues) {
      history_.clear();
      SayText(play_.client.first_message + Excerpt(++texts_, step.compacts ? 2000 : 100));
    } else if (call_id_.empty()) {
      SayText(Text(step.new_tokens));
    } else {
      SayResult(QuoteJson(Text(step.new_tokens)));
    }
    if (play_.fault) play_.fault(index, request_);

    const std::string tool = step.rare_tool ? RareTool(play_.client, *step.rare_tool) : "Read";
    if (step.rare_tool && !shown_.Shows(tool)) Load(tool);
    standin::Answer answer{.text = Text(step.output_tokens), .think = false};
    if (!step.ends_turn) answer.calls = {{tool}};
    if (step.rare_tool) answer.sees = {tool};
    if (index > 0) played_.requests.back().gap = session.steps[index - 1].gap;
    played_.requests.push_back(Send(std::move(answer)));
    played_.requests.back().continues = continues;
    if (index + 1 < session.steps.size()) host_.Wait(step.gap);
  }

  void Load(const std::string& tool) {
    const bool searches = !play_.client.own_loader.empty();
    Send({.text = fmt::format("#{} {}", kAskingTokens, ++texts_),
          .calls = {{loader_, searches ? fmt::format(R"({{"query":"select:{}"}})", tool)
                                       : fmt::format(R"({{"names":["{}"]}})", tool)}},
          .think = false});
    SayResult(searches ? fmt::format(R"([{{"type":"tool_reference","tool_name":"{}"}}])", tool)
                       : R"("Loaded.")");
  }

  Billed Send(standin::Answer answer) {
    answer_ = std::move(answer);
    standin::Request request{
        "/v1/messages",
        fmt::format(
            R"({{"model":"{}","messages":[{}{}}}]}}],"system":[{}],"tools":[{}],"max_tokens":32000}})",
            request_.model, history_, play_.client.is_claude_code ? kMarker : "", request_.system,
            request_.tools),
        {{"x-api-key", "dummy"}}};
    if (play_.client.is_claude_code) {
      request.headers.emplace_back("user-agent", "claude-cli/2.1.358 (external, cli)");
      request.headers.emplace_back("x-claude-code-session-id", session_);
    }
    standin::Receipt receipt;
    const std::string body = host_.Send(std::move(request), &receipt).Body();
    if (receipt.status != 200) throw std::runtime_error(body);
    shown_ = std::move(receipt.question);

    const boost::json::value content = boost::json::parse(body).at("content");
    call_id_ = answer_.calls.empty() ? "" : content.as_array().back().at("id").as_string().c_str();
    history_ += fmt::format(R"(}}]}},{{"role":"assistant","content":{}}},)",
                            boost::json::serialize(content));
    Billed billed{request_.model, receipt.tokens};
    if (play_.list) {
      const v1::Events events = host_.LastEvents();
      billed.cause = events.events().rbegin()->cache_miss();
      billed.waste_micros = events.events().rbegin()->waste_micros();
    }
    return billed;
  }

  const Play& play_;
  standin::Answer answer_;
  testing::SimulatedHost host_;
  Request request_;
  std::string loader_;
  std::string session_;
  std::string history_;
  std::string call_id_;
  standin::Question shown_;
  // Makes each text differ from all others.
  uint64_t texts_ = 0;
  Played played_;
};

}  // namespace

Client Client::ClaudeCode(std::string_view recording) {
  const boost::json::value body = Recording(recording);
  Client client{.tools = Inside(body.at("tools")), .system = Inside(body.at("system"))};
  for (const boost::json::value& message : body.at("messages").as_array()) {
    for (const boost::json::value& block : message.at("content").as_array()) {
      client.first_message += block.at("text").as_string();
    }
  }
  for (const boost::json::value& tool : body.at("tools").as_array()) {
    const rules::ToolId id(tool.at("name").as_string().c_str());
    if (rules::IsToolSearch(id)) client.own_loader = id.full();
    if (!rules::LoadsTools(id) && !rules::IsNeverDeferred(id))
      client.rare_tools.push_back(id.full());
  }
  return client;
}

Client Client::SdkProgram() {
  const boost::json::value body = Recording("claude-code-mcp-nosearch/01");
  Client client{.system = fmt::format(R"({{"type":"text","text":{}}})", QuoteJson(ProseText())),
                .is_claude_code = false};
  boost::json::array tools;
  for (const boost::json::value& tool : body.at("tools").as_array()) {
    const std::string name = tool.at("name").as_string().c_str();
    const bool rare = name.starts_with("mcp__github__");
    if (rare) client.rare_tools.push_back(name);
    if (rare || name == "Read" || name.starts_with("mcp__filesystem__")) tools.push_back(tool);
  }
  client.tools = Inside(tools);
  return client;
}

Played Run(const Play& play) { return Player(play).Run(); }

std::set<std::string> RareToolsCalled(const Client& client, const Month& month) {
  std::set<std::string> called;
  for (const Session& session : month) {
    for (const Step& step : session.steps) {
      if (step.rare_tool) called.insert(RareTool(client, *step.rare_tool));
    }
  }
  return called;
}

}  // namespace secateur::bench
