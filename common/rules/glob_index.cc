#include "common/rules/glob_index.h"

#include <algorithm>

#include "common/base/text.h"

namespace secateur::rules {
namespace {

constexpr std::string_view kWildcards = "*?";
// A middle part is looked for at every place in a name, so there must be few sizes of them.
constexpr size_t kMiddleBytes = 8;

}  // namespace

void GlobIndex::Part::Add(std::string_view literal, Glob glob) {
  globs[literal].push_back(glob);
  sizes.insert(literal.size());
}

void GlobIndex::Add(std::string_view glob, uint32_t id) {
  if (!IsGlob(glob)) return whole_.Add(glob, {glob, id});
  std::string_view longest = glob.substr(0, glob.find_first_of(kWildcards));
  for (size_t from = longest.size() + 1; from < glob.size();) {
    const size_t to = std::min(glob.find_first_of(kWildcards, from), glob.size());
    if (to - from > longest.size()) longest = glob.substr(from, to - from);
    from = to + 1;
  }
  if (longest.data() == glob.data()) {
    starts_.Add(longest, {glob, id});
  } else if (longest.end() == glob.end()) {
    ends_.Add(longest, {glob, id});
  } else {
    // Names share their beginnings, such as `mcp__`, more often than their ends.
    middles_.Add(longest.substr(longest.size() - std::min(longest.size(), kMiddleBytes)),
                 {glob, id});
  }
}

void GlobIndex::Find(std::string_view name, const std::function<void(uint32_t)>& found) const {
  const auto try_those_under = [&](const Part& part, std::string_view literal) {
    const auto filed = part.globs.find(literal);
    if (filed == part.globs.end()) return;
    for (const Glob& glob : filed->second) {
      if (GlobMatches(glob.text, name)) found(glob.id);
    }
  };
  try_those_under(whole_, name);
  for (const size_t size : starts_.sizes) {
    if (size <= name.size()) try_those_under(starts_, name.substr(0, size));
  }
  for (const size_t size : ends_.sizes) {
    if (size <= name.size()) try_those_under(ends_, name.substr(name.size() - size));
  }
  for (const size_t size : middles_.sizes) {
    for (size_t at = 0; at + size <= name.size(); ++at) {
      try_those_under(middles_, name.substr(at, size));
    }
  }
}

}  // namespace secateur::rules
