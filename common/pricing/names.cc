#include "common/pricing/names.h"

#include <algorithm>
#include <limits>

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include "common/base/text.h"

namespace secateur::pricing {
namespace {

// AWS keeps adding countries, each under its two letters.
bool IsBedrockRegion(std::string_view word) {
  return word == "global" || word == "apac" || word == "us-gov" ||
         (word.size() == 2 && std::ranges::all_of(word, absl::ascii_isalpha));
}

// In `shape`, # is any digit.
bool RemoveSuffix(std::string& name, std::string_view shape) {
  const auto fits = [](char wanted, char c) {
    return wanted == '#' ? c >= '0' && c <= '9' : wanted == c;
  };
  if (name.size() <= shape.size() ||
      !std::equal(shape.rbegin(), shape.rend(), name.rbegin(), fits)) {
    return false;
  }
  name.resize(name.size() - shape.size());
  return true;
}

void AddWithoutSuffixes(std::string name, const std::string& region, std::vector<Spelling>& out) {
  out.push_back({name, region});
  if (RemoveSuffix(name, "-v#:#") ||
      (name.find("claude") != std::string::npos && RemoveSuffix(name, "-v#"))) {
    out.push_back({name, region});
  }
  if (const size_t at = name.find('@'); at != std::string::npos) {
    name[at] = '-';
    out.push_back({name, region});
    out.push_back({name.substr(0, at), region});
  } else if (RemoveSuffix(name, "-20######") || RemoveSuffix(name, "-20##-##-##")) {
    out.push_back({name, region});
  }
}

// Gateways put their own name first, a routing hint last, and dashes where the vendor has dots.
std::string AsVendorWrites(std::string name) {
  if (const std::optional<ClaudeVersion> claude = FindClaudeVersion(name)) {
    const std::string version = fmt::to_string(fmt::join(claude->numbers, "-"));
    return claude->numbers[0] < 4 ? "claude-" + version + "-" + claude->family
                                  : "claude-" + claude->family + "-" + version;
  }
  for (const std::string_view hint : {":online", ":nitro", ":floor", ":thinking", ":exacto"}) {
    RemoveSuffix(name, hint);
  }
  for (const std::string_view line : {"gpt-", "gemini-"}) {
    const size_t at = name.find(line);
    if (at == std::string::npos || (at > 0 && name[at - 1] != '-' && name[at - 1] != '.')) continue;
    name.erase(0, at);
    const std::string version = name.substr(line.size(), 4) + "----";
    if (absl::ascii_isdigit(version[0]) && version[1] == '-' && absl::ascii_isdigit(version[2]) &&
        version[3] == '-') {
      name[line.size() + 1] = '.';
    }
  }
  return name;
}

}  // namespace

std::optional<ClaudeVersion> FindClaudeVersion(std::string_view name) {
  constexpr std::string_view kClaude = "claude";
  constexpr std::string_view kSeparators = "-._:@ ";
  size_t end = name.find(kClaude);
  // Some gateways sell fast mode, at its higher price, under a name of its own.
  if (end == std::string_view::npos || name.ends_with("-fast")) return std::nullopt;
  end += kClaude.size();
  ClaudeVersion version;
  while (end + 1 < name.size() && kSeparators.find(name[end]) != std::string_view::npos) {
    const size_t start = end + 1;
    end = std::min(name.find_first_of(kSeparators, start), name.size());
    const std::string word(name.substr(start, end - start));
    if (word.empty()) break;
    if (word.size() <= 2 && std::ranges::all_of(word, absl::ascii_isdigit)) {
      version.numbers.push_back(std::stoi(word));
    } else if (version.family.empty() && std::ranges::all_of(word, absl::ascii_isalpha)) {
      version.family = word;
    } else {
      break;
    }
  }
  if (version.numbers.size() == 2 && version.numbers[1] == 0) version.numbers.pop_back();
  if (version.family.empty() || version.numbers.empty()) return std::nullopt;
  return version;
}

std::vector<Spelling> Spellings(std::string_view model) {
  std::vector<Spelling> spellings;
  std::string name = Lowercase(Trim(model));
  if (const size_t bracket = name.rfind('['); name.ends_with(']') && bracket != std::string::npos) {
    spellings.push_back({name});
    name.resize(bracket);
  }
  AddWithoutSuffixes(name, "", spellings);
  // A provider's prefix, Gemini's "models/", or a Bedrock ARN.
  if (const size_t slash = name.rfind('/'); slash != std::string::npos) {
    name.erase(0, slash + 1);
    AddWithoutSuffixes(name, "", spellings);
  }
  std::string region = name.substr(0, name.find('.'));
  if (region != name && IsBedrockRegion(region)) {
    name.erase(0, region.size() + 1);
    AddWithoutSuffixes(name, region, spellings);
  } else {
    region.clear();
  }
  if (constexpr std::string_view kVendor = "anthropic."; name.starts_with(kVendor)) {
    AddWithoutSuffixes(name.substr(kVendor.size()), region, spellings);
  }
  if (std::string plain = AsVendorWrites(spellings.back().name); plain != spellings.back().name) {
    spellings.push_back({std::move(plain), region});
  }
  return spellings;
}

bool IsBedrockId(std::string_view model) {
  return model.find("anthropic.") != std::string_view::npos ||
         model.find("openai.") != std::string_view::npos;
}

std::vector<std::string> TablePrefixes(std::string_view host) {
  const std::string name = HostName(host);
  if (name.ends_with(".azure.com")) return {"azure/", "azure_ai/"};
  if (name == "aiplatform.googleapis.com" || IsRegionalVertex(name)) return {"vertex_ai/"};
  if (name == "generativelanguage.googleapis.com") return {"gemini/"};
  if (name.starts_with("bedrock-mantle.")) return {"bedrock_mantle/"};
  if (GlobMatches("bedrock-runtime*.*.amazonaws.com", name)) {
    return {"bedrock/" + SplitList(name, '.')[1] + "/"};
  }
  return {};
}

bool IsRegionalVertex(std::string_view host) {
  const std::string name = HostName(host);
  return name.ends_with("-aiplatform.googleapis.com") ||
         GlobMatches("aiplatform.*.rep.googleapis.com", name);
}

Fit BestFit(std::string_view pattern, const std::vector<std::string>& names) {
  const std::string lower = Lowercase(pattern);
  for (size_t i = 0; i < names.size(); ++i) {
    if (lower == names[i]) return std::numeric_limits<Fit>::max() - i;
  }
  const auto matches = [&](const std::string& name) { return GlobMatches(lower, name); };
  return std::ranges::any_of(names, matches) ? lower.size() : 0;
}

HostMatch MatchHost(const v1::EndpointOverride& endpoint, std::string_view host) {
  if (endpoint.hosts().empty()) return {.fit = 1};
  const std::string name = HostName(host);
  const std::vector<std::string> names = {
      name.size() == host.size() ? name + ":443" : Lowercase(host), name};
  HostMatch best;
  for (const std::string& pattern : endpoint.hosts()) {
    if (const Fit fit = BestFit(pattern, names); fit > best.fit) best = {fit, pattern};
  }
  return best;
}

std::string HostName(std::string_view host) {
  const size_t colon = host.rfind(':');
  const bool has_port =
      colon != std::string_view::npos && (host.find(':') == colon || host[colon - 1] == ']');
  return Lowercase(has_port ? host.substr(0, colon) : host);
}

}  // namespace secateur::pricing
