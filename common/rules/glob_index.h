#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace secateur::rules {

// Finds the globs that match a name without trying them all. A glob can only match a name that
// holds its longest literal part in the right place, so each is filed under that part: its start,
// its end, or a few bytes from its middle.
class GlobIndex {
 public:
  // `glob` is borrowed. It may be a plain name.
  void Add(std::string_view glob, uint32_t id);

  // Calls `found` for each glob that matches, in no order and maybe more than once.
  void Find(std::string_view name, const std::function<void(uint32_t id)>& found) const;

 private:
  struct Glob {
    std::string_view text;
    uint32_t id;
  };

  struct Part {
    void Add(std::string_view literal, Glob glob);

    std::unordered_map<std::string_view, std::vector<Glob>> globs;
    // Of the keys of `globs`.
    std::set<size_t> sizes;
  };

  Part whole_;
  Part starts_;
  Part ends_;
  Part middles_;
};

}  // namespace secateur::rules
