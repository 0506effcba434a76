// The output is the input less exactly the removed spans.
#include <filesystem>
#include <random>

#include <boost/json/parse.hpp>
#include <boost/json/stream_parser.hpp>
#include <gtest/gtest.h>

#include "agent/dialect/api_path.h"
#include "agent/edit/edit.h"
#include "agent/edit/prune.h"
#include "tests/support/paths.h"
#include "tests/support/traffic/traffic.h"

namespace secateur::agent {
namespace {

v1::ListSet Removing(const std::vector<std::string>& names) {
  v1::ListSet lists;
  lists.add_lists()->mutable_remove()->Assign(names.begin(), names.end());
  return lists;
}

struct Element {
  std::string text;
  boost::json::object value;
};

// The recorded bodies have no white space between tokens. Another parser finds the elements' ends.
std::vector<Element> ElementsAt(std::string_view body, size_t& at) {
  std::vector<Element> elements;
  do {
    boost::json::stream_parser parser;
    const size_t size = parser.write_some(body.substr(++at));
    elements.push_back({std::string(body.substr(at, size)), parser.release().as_object()});
    at += size;
  } while (body[at] == ',');
  return elements;
}

TEST(ExactnessTest, OnEveryRecordedMessagesAndChatBody) {
  std::mt19937_64 random(2);
  int bodies = 0;
  for (const testing::Recorded& recorded : testing::AllTraffic()) {
    const Dialect* dialect = ApiPathOf(recorded.path()).dialect;
    const size_t key = recorded.body.find(R"("tools":[{)");
    if ((dialect != &kAnthropic && dialect != &kChat) || key == std::string::npos) continue;
    const size_t open = recorded.body.find('[', key);
    size_t close = open;
    const std::vector<Element> tools = ElementsAt(recorded.body, close);
    ++bodies;

    for (int round = 0; round < 5; ++round) {
      std::vector<std::string> names;
      std::vector<std::string> kept;
      for (const auto& [text, tool] : tools) {
        const std::string name(
            (dialect == &kChat ? tool.at("function").at("name") : tool.at("name")).as_string());
        // The first tool is the one that the SDKs force.
        if (kept.empty() || random() % 2 == 0) {
          kept.push_back(text);
          continue;
        }
        names.push_back(name);
        if (name == "ToolSearch" || tool.contains("defer_loading")) {
          kept.push_back(text);
        } else if (tool.contains("cache_control")) {
          kept.back().insert(kept.back().size() - 1, R"(,"cache_control":{"type":"ephemeral"})");
        }
      }
      std::string want = recorded.body.substr(0, open);
      for (const std::string& text : kept) want += (&text == kept.data() ? "[" : ",") + text;
      want += recorded.body.substr(close);
      ASSERT_TRUE(Prune(recorded.body, dialect, Removing(names)).body == want) << recorded.name;
    }
  }
  EXPECT_GE(bodies, 50);
}

TEST(ExactnessTest, EachRecordedBodyTellsItsDialectAndLosesOnlyOneTool) {
  for (const testing::Recorded& recorded : testing::AllTraffic()) {
    SCOPED_TRACE(recorded.name);
    const Pruned whole = Prune(recorded.body, nullptr, {});
    ASSERT_TRUE(whole.body == recorded.body);
    if (whole.offered.size() < 3) continue;
    EXPECT_EQ(whole.dialect, ApiPathOf(recorded.path()).dialect->name);

    std::vector<rules::ToolId> rest = whole.offered;
    rest.erase(rest.begin() + 2);
    const Pruned pruned = Prune(recorded.body, nullptr, Removing({whole.offered[2].full()}));
    EXPECT_EQ(Prune(pruned.body, nullptr, {}).offered, rest);
    EXPECT_TRUE(boost::json::parse(pruned.body).is_object());
  }
}

// Writes a body with odd white space, escapes and key order, and beside it what should be left.
class Writer {
 public:
  explicit Writer(uint64_t seed) : random_(seed), chat_(seed % 2 == 0) {
    const size_t members = 1 + Pick(4);
    const size_t tools_at = Pick(members);
    Both(Space() + "{" + Space());
    for (size_t i = 0; i < members; ++i) {
      if (i > 0) Both(Space() + "," + Space());
      Both(Member(i == tools_at ? "tools" : "k" + std::to_string(i), i == tools_at ? "" : Any(3)));
      if (i == tools_at) Tools();
    }
    Both(Space() + "}" + Space());
  }

  const Dialect* dialect() const { return chat_ ? &kChat : &kAnthropic; }

  std::string input;
  std::string want;
  std::vector<std::string> removed;

 private:
  size_t Pick(size_t n) { return random_() % n; }
  void Both(const std::string& text) {
    input += text;
    want += text;
  }
  std::string Space() { return std::string(Pick(3) == 0 ? Pick(4) : 0, " \t\r\n"[Pick(4)]); }
  std::string Quoted(const std::string& text) {
    std::string quoted = "\"";
    for (const char c : text) {
      char escaped[7];
      std::snprintf(escaped, sizeof escaped, "\\u%04X", c);
      quoted += Pick(8) == 0 ? escaped : std::string(1, c);
    }
    return quoted + "\"";
  }
  std::string Member(const std::string& key, const std::string& value) {
    return Quoted(key) + Space() + ":" + Space() + value;
  }
  std::string Any(int depth) {
    const char* const kScalars[] = {"null",        "-0.10E+2",
                                    "1e400",       R"("\ud83d")",
                                    R"("]}\"\\")", R"("\"tools\":[{\"name\":\"t0\"}]")",
                                    "\"é😀\"",     "true"};
    if (depth == 0 || Pick(2) == 0) return kScalars[Pick(std::size(kScalars))];
    return Pick(2) == 0 ? "[" + Any(depth - 1) + Space() + "," + Any(depth - 1) + "]"
                        : "{" + Member(Pick(2) == 0 ? "tools" : "name", Any(depth - 1)) + "}";
  }
  std::string Object(const std::string& member) {
    const std::string other = Member("description", Any(2));
    return "{" + Space() + (Pick(2) == 0 ? member + "," + other : other + "," + member) + Space() +
           "}";
  }
  void Tools() {
    const size_t count = 1 + Pick(6);
    const size_t last_kept = Pick(count);
    Both("[" + Space());
    for (size_t i = 0; i < count; ++i) {
      const std::string name = "t" + std::to_string(i);
      std::string tool = Object(Member("name", Quoted(name)));
      if (chat_) tool = Object(Member("function", tool));
      const std::string comma = i + 1 < count ? Space() + "," + Space() : "";
      input += tool + comma;
      if (i == last_kept) {
        want += tool;
      } else if (i < last_kept && Pick(2) == 0) {
        want += tool + comma;
      } else {
        removed.push_back(name);
      }
    }
    Both(Space() + "]");
  }

  std::mt19937_64 random_;
  const bool chat_;
};

TEST(ExactnessTest, OnSeededBodiesWithOddSpacingEscapesAndOrder) {
  for (uint64_t seed = 0; seed < 5000; ++seed) {
    const Writer writer(seed);
    ASSERT_EQ(Prune(writer.input, writer.dialect(), Removing(writer.removed)).body, writer.want)
        << "seed " << seed;
  }
}

TEST(ExactnessTest, AnInvalidValueForwardsTheBodyAndAValidOneIsPruned) {
  const auto folder = testing::SharedPath("json-conformance");
  if (!folder) GTEST_SKIP() << "no conformance suite beside the project";
  for (const auto& file : std::filesystem::directory_iterator(*folder)) {
    if (file.path().extension() != ".json") continue;
    const std::string front = R"({"x":)" + testing::Contents(file.path()) + R"(,"tools":[)";
    const std::string body = front + R"({"name":"A"},{"name":"B"}]})";
    const bool valid = file.path().filename().string()[0] == 'y';
    EXPECT_EQ(Prune(body, &kAnthropic, Removing({"A"})).body,
              valid ? front + R"({"name":"B"}]})" : body)
        << file.path();
  }
}

TEST(VerifyTest, RefusesAnEditThatIsWrongOrNoShorter) {
  const ParsedBody body(R"({"tools":[{"name":"A","description":"long"},{"name":"B"}]})",
                        &kAnthropic);
  const auto failure = [&](const std::string& compacted) {
    const Plan plan{.placements = {Placement::kStays, Placement::kStays},
                    .rewritten = {{0, compacted}},
                    .effect = 1};
    return NameOf(Edit(body, plan).failure);
  };
  EXPECT_EQ(failure(R"({"name":"A"})"), "");
  EXPECT_EQ(failure(R"({"name":"Z"})"), "did_not_verify");
  EXPECT_EQ(failure(R"({"name":"A",})"), "did_not_verify");
  EXPECT_EQ(failure(R"({"name":"A","description":"longer"})"), "did_not_shrink");
}

}  // namespace
}  // namespace secateur::agent
