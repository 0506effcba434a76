#include "common/pricing/names.h"

#include <algorithm>

#include "common/base/text.h"

namespace secateur::pricing {
namespace {

constexpr std::string_view kBedrockRegions[] = {"global", "us", "eu", "jp", "au", "apac", "us-gov"};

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

}  // namespace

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
  if (region != name && std::ranges::count(kBedrockRegions, region) > 0) {
    name.erase(0, region.size() + 1);
    AddWithoutSuffixes(name, region, spellings);
  } else {
    region.clear();
  }
  if (constexpr std::string_view kVendor = "anthropic."; name.starts_with(kVendor)) {
    AddWithoutSuffixes(name.substr(kVendor.size()), region, spellings);
  }
  return spellings;
}

std::vector<std::string> TablePrefixes(std::string_view host) {
  const std::string name = HostName(host);
  if (name.ends_with(".azure.com")) return {"azure/", "azure_ai/"};
  if (name.ends_with("aiplatform.googleapis.com")) return {"vertex_ai/"};
  if (name == "generativelanguage.googleapis.com") return {"gemini/"};
  if (name.starts_with("bedrock-mantle.")) return {"bedrock_mantle/"};
  if (GlobMatches("bedrock-runtime*.*.amazonaws.com", name)) {
    return {"bedrock/" + SplitList(name, '.')[1] + "/"};
  }
  return {};
}

std::string HostName(std::string_view host) {
  const size_t colon = host.rfind(':');
  const bool has_port =
      colon != std::string_view::npos && (host.find(':') == colon || host[colon - 1] == ']');
  return Lowercase(has_port ? host.substr(0, colon) : host);
}

}  // namespace secateur::pricing
