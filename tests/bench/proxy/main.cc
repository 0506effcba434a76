#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>

#include <fmt/format.h>

#include "common/base/text.h"
#include "tests/bench/proxy/parts.h"

namespace secateur::bench {
namespace {

constexpr std::string_view kUsage =
    "usage: ./dev bench proxy [plain] [connect] [tunnel] [lists] [globs] [streams] [huge]\n"
    "         [portkey] [pause] [soak]\n"
    "         [--apis=messages,unmarked,chat,responses,gemini,converse] [--kb=50,200,500,2000]\n"
    "         [--rounds=5] [--seed=0] [--pause-seconds=300] [--soak-seconds=1800]\n"
    "Without a part, all but the last three run.";

void Apply(Settings& settings, const std::string& flag) {
  const std::string name = flag.substr(0, flag.find('='));
  const std::string value = flag.substr(std::min(flag.size(), name.size() + 1));
  if (name == "--apis") {
    const std::vector<std::string> wanted = SplitList(value);
    std::erase_if(settings.apis,
                  [&](const Api* api) { return std::ranges::count(wanted, api->name) == 0; });
    if (settings.apis.size() != wanted.size()) throw std::invalid_argument(flag);
  } else if (name == "--kb") {
    settings.body_bytes.clear();
    for (const std::string& kb : SplitList(value))
      settings.body_bytes.push_back(1000 * std::max(1UL, std::stoul(kb)));
  } else if (name == "--rounds") {
    settings.rounds = std::max(1, std::stoi(value));
  } else if (name == "--seed") {
    settings.seed = std::stoull(value);
  } else if (name == "--pause-seconds") {
    settings.pause_seconds = std::stoi(value);
  } else if (name == "--soak-seconds") {
    settings.soak_seconds = std::stoi(value);
  } else if (name == "--node") {
    settings.node = value;
  } else if (name == "--portkey-script") {
    settings.portkey_script = value;
  } else {
    throw std::invalid_argument(flag);
  }
}

void Run(const std::vector<std::string>& arguments) {
  Settings settings;
  for (const Api& api : Apis()) settings.apis.push_back(&api);
  const std::map<std::string, std::function<void()>> parts = {
      {"plain", [&] { CompareRequests(settings, Tls::kNone); }},
      {"connect", [&] { CompareRequests(settings, Tls::kBothSides); }},
      {"tunnel", [&] { CompareTunnels(settings); }},
      {"lists", [&] { CompareListCounts(settings); }},
      {"globs", [&] { MeasureNewToolSets(settings); }},
      {"streams", [&] { CompareStreams(settings); }},
      {"huge", MeasureHugeRequest},
      {"portkey", [&] { ComparePortkey(settings); }},
      {"pause", [&] { CompareAfterPause(settings); }},
      {"soak", [&] { Soak(settings); }}};
  std::vector<std::string> chosen;
  for (const std::string& argument : arguments) {
    if (parts.contains(argument)) {
      chosen.push_back(argument);
    } else {
      Apply(settings, argument);
    }
  }
  if (chosen.empty()) chosen = {"plain", "connect", "tunnel", "lists", "globs", "streams", "huge"};
  http::AllowAllDescriptors();
  RunOn(Cores::kFirst);
  for (const std::string& part : chosen) parts.at(part)();
}

}  // namespace
}  // namespace secateur::bench

int main(int argc, char** argv) {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    secateur::bench::Run({argv + 1, argv + argc});
    return 0;
  } catch (const std::invalid_argument&) {
    fmt::print(stderr, "{}\n", secateur::bench::kUsage);
    return 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "bench: {}\n", error.what());
    return 1;
  }
}
