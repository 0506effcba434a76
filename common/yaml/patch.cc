#include "common/yaml/patch.h"

#include <algorithm>
#include <optional>
#include <set>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "common/base/text.h"
#include "common/yaml/writer.h"

namespace secateur::yaml {
namespace {

// Finds where things end, which the parser does not tell, and collects changes.
class Source {
 public:
  explicit Source(std::string_view text) : text_(text) {}

  char At(size_t at) const { return at < text_.size() ? text_[at] : '\0'; }
  size_t Clamp(size_t at) const { return std::min(at, text_.size()); }
  std::string_view newline() const {
    return text_.find("\r\n") == std::string_view::npos ? "\n" : "\r\n";
  }

  size_t LineStart(size_t at) const {
    const size_t line_break = text_.substr(0, at).rfind('\n');
    if (line_break != std::string_view::npos) return line_break + 1;
    return std::min(text_.size() - WithoutByteOrderMark(text_).size(), at);
  }
  size_t LineEnd(size_t at) const { return Clamp(text_.find_first_of("\r\n", at)); }
  size_t SkipSpaces(size_t at) const { return Clamp(text_.find_first_not_of(" \t", at)); }
  size_t AfterColon(const Node& key) const { return Clamp(SkipSpaces(End(key)) + 1); }
  size_t DashBefore(const Node& item) const { return Clamp(text_.rfind('-', item.offset() - 1)); }

  // The next byte that is neither white space nor in a comment.
  size_t NextToken(size_t at) const {
    while (true) {
      at = Clamp(text_.find_first_not_of(" \t\r\n", at));
      if (At(at) != '#') return at;
      at = LineEnd(at);
    }
  }

  size_t End(const Node& node) const {
    if (node.is_scalar()) return ScalarEnd(node);
    size_t end = node.offset() + 1;
    if (node.is_list()) {
      const std::vector<Node> items = *node.Items();
      if (!items.empty()) end = End(items.back());
    } else if (const std::vector<Entry> entries = *node.Entries(); !entries.empty()) {
      const Entry& last = entries.back();
      end = last.value.absent() ? AfterColon(last.key_node) : End(last.value);
    }
    if (!node.is_flow()) return Clamp(end);
    end = NextToken(end);
    return Clamp((At(end) == ',' ? NextToken(end + 1) : end) + 1);
  }

  void Replace(size_t begin, size_t end, std::string with) {
    splices_.push_back({Clamp(begin), Clamp(end), std::move(with)});
  }
  void Insert(size_t at, std::string added) { Replace(at, at, std::move(added)); }

  // Takes the whole line if nothing else stands on it.
  void Erase(size_t begin, size_t end) {
    const size_t start = LineStart(begin);
    const size_t rest = SkipSpaces(end);
    if (SkipSpaces(start) != begin || rest != LineEnd(rest)) return Replace(begin, end, "");
    Replace(start - (start >= 2 && At(start - 2) == '\r' ? 2 : 1), rest, "");
  }

  // A line after the one that holds `after`, indented as far as `column_of` is.
  void InsertLine(size_t after, size_t column_of, std::string_view line) {
    const std::string indent(column_of - LineStart(column_of), ' ');
    Insert(LineEnd(after), fmt::format("{}{}{}", newline(), indent, line));
  }

  std::string Apply() {
    std::ranges::stable_sort(splices_, {}, &Splice::begin);
    std::string result;
    size_t done = 0;
    for (const Splice& splice : splices_) {
      if (splice.begin > done) result += text_.substr(done, splice.begin - done);
      result += splice.with;
      done = std::max(done, splice.end);
    }
    return result.append(text_.substr(done));
  }

 private:
  struct Splice {
    size_t begin;
    size_t end;
    std::string with;
  };

  size_t ScalarEnd(const Node& scalar) const {
    const char quote = At(scalar.offset());
    if (quote != '"' && quote != '\'') return Clamp(scalar.offset() + scalar.String()->size());
    for (size_t at = scalar.offset() + 1; at < text_.size(); ++at) {
      if (quote == '"' ? At(at) == '\\' : At(at) == '\'' && At(at + 1) == '\'') {
        ++at;
      } else if (At(at) == quote) {
        return at + 1;
      }
    }
    return text_.size();
  }

  std::string_view text_;
  std::vector<Splice> splices_;
};

std::optional<Entry> Find(const Node& map, std::string_view key) {
  const std::vector<Entry> entries = map.Entries().value_or(std::vector<Entry>());
  const auto found = std::ranges::find(entries, key, &Entry::key);
  return found == entries.end() ? std::nullopt : std::optional(*found);
}

struct ListChange {
  std::vector<Node> items;
  // For each item.
  std::vector<bool> stays;
  // Quoted.
  std::vector<std::string> added;
};

ListChange Compare(const Node& list, const std::vector<std::string>& strings) {
  ListChange change{.items = *list.Items()};
  std::set<std::string> missing(strings.begin(), strings.end());
  for (const Node& item : change.items) {
    change.stays.push_back(missing.erase(item.String().value_or("")) > 0);
  }
  for (const std::string& each : strings) {
    if (missing.erase(each) > 0) change.added.push_back(Quote(each));
  }
  return change;
}

void PatchFlowList(Source& source, const Node& list, const ListChange& change) {
  const size_t count = change.items.size();
  const size_t kept_end =
      change.stays.rend() - std::find(change.stays.rbegin(), change.stays.rend(), true);
  if (!change.added.empty() && kept_end == 0) source.Insert(list.offset() + 1, Join(change.added));
  if (!change.added.empty() && kept_end > 0) {
    source.Insert(source.End(change.items[kept_end - 1]), ", " + Join(change.added));
  }
  for (size_t i = 0; i < count; ++i) {
    const size_t end = source.End(change.items[i]);
    const size_t comma = source.NextToken(end);
    const bool has_comma = source.At(comma) == ',';
    const size_t after_comma =
        i + 1 < count && source.SkipSpaces(comma + 1) == change.items[i + 1].offset()
            ? change.items[i + 1].offset()
            : comma + 1;
    const bool becomes_last = i + 1 == kept_end && kept_end < count;
    if (!change.stays[i] && has_comma && comma == source.SkipSpaces(end)) {
      source.Erase(change.items[i].offset(), after_comma);
      continue;
    }
    if (!change.stays[i]) source.Erase(change.items[i].offset(), end);
    if (has_comma && (becomes_last || !change.stays[i])) source.Replace(comma, after_comma, "");
  }
}

void PatchBlockList(Source& source, const Entry& entry, const ListChange& change) {
  for (size_t i = 0; i < change.items.size(); ++i) {
    const Node& item = change.items[i];
    if (!change.stays[i]) source.Erase(source.DashBefore(item), source.End(item));
  }
  const Node& last = change.items.back();
  for (const std::string& added : change.added) {
    source.InsertLine(last.offset(), source.DashBefore(last), "- " + added);
  }
  if (change.added.empty() && std::ranges::count(change.stays, true) == 0) {
    source.Insert(source.AfterColon(entry.key_node), " []");
  }
}

}  // namespace

std::string PatchScalar(std::string_view text, const Node& scalar, std::string_view value) {
  Source source(text);
  source.Replace(scalar.offset(), source.End(scalar), std::string(value));
  return source.Apply();
}

std::string PatchValue(std::string_view text, const Node& map, std::string_view key,
                       std::string_view value) {
  const std::optional<Entry> entry = Find(map, key);
  if (entry && !entry->value.absent()) return PatchScalar(text, entry->value, value);
  Source source(text);
  const std::string pair = fmt::format("{}: {}", Quote(key), value);
  if (entry) {
    const size_t colon = source.AfterColon(entry->key_node);
    const size_t next = source.SkipSpaces(colon);
    size_t end = colon;
    if (source.At(next) == '~') end = next + 1;
    if (EqualsIgnoringCase(text.substr(next, 4), "null")) end = next + 4;
    source.Replace(colon, end, fmt::format(" {}", value));
  } else if (!map.is_map()) {
    return AppendLines(text, pair + "\n");
  } else if (map.is_flow()) {
    source.Insert(map.offset() + 1, map.Entries()->empty() ? pair : pair + ", ");
  } else {
    source.InsertLine(source.End(map), map.Entries()->front().key_node.offset(), pair);
  }
  return source.Apply();
}

std::string PatchStrings(std::string_view text, const Node& map, std::string_view key,
                         const std::vector<std::string>& strings) {
  const std::optional<Entry> entry = Find(map, key);
  if (!entry || !entry->value.is_list()) return PatchValue(text, map, key, FlowList(strings));
  // An alias, whose list stands elsewhere and may serve others too.
  if (entry->value.offset() < entry->key_node.offset()) return std::string(text);
  Source source(text);
  const ListChange change = Compare(entry->value, strings);
  if (entry->value.is_flow()) {
    PatchFlowList(source, entry->value, change);
  } else {
    PatchBlockList(source, *entry, change);
  }
  return source.Apply();
}

std::string AppendLines(std::string_view text, std::string_view lines) {
  const std::string newline(Source(text).newline());
  return fmt::format("{}{}{}", text, text.empty() || text.ends_with('\n') ? "" : newline,
                     absl::StrReplaceAll(std::string(lines), {{"\n", newline}}));
}

std::string FlowList(const std::vector<std::string>& strings) {
  std::vector<std::string> quoted;
  for (const std::string& each : strings) quoted.push_back(Quote(each));
  return fmt::format("[{}]", Join(quoted));
}

}  // namespace secateur::yaml
