#include "tests/support/traffic/traffic.h"

#include <algorithm>
#include <filesystem>

#include "common/base/text.h"
#include "tests/support/paths.h"

namespace secateur::testing {

Recorded Traffic(std::string_view name) {
  const std::string stem = SourcePath("tests/data/traffic/").append(name);
  const std::vector<std::string> lines = SplitList(Contents(stem + ".head"), '\n');
  Recorded recorded{.name = std::string(name),
                    .target = SplitList(lines.at(0), ' ').at(1),
                    .body = Contents(stem + ".json")};
  for (size_t i = 1; i < lines.size(); ++i) {
    const size_t colon = lines[i].find(':');
    recorded.headers.emplace_back(lines[i].substr(0, colon), Trim(lines[i].substr(colon + 1)));
  }
  return recorded;
}

std::vector<Recorded> AllTraffic() {
  std::vector<Recorded> all;
  const std::filesystem::path root = SourcePath("tests/data/traffic");
  for (const auto& file : std::filesystem::recursive_directory_iterator(root)) {
    if (file.path().extension() != ".json") continue;
    all.push_back(Traffic(file.path().lexically_relative(root).replace_extension().string()));
  }
  std::ranges::sort(all, {}, &Recorded::name);
  return all;
}

}  // namespace secateur::testing
