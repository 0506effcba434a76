#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace secateur::agent {

// Small changes on top of a body whose tools may have been edited already. That body is a gather
// list, most of whose pieces point into the client's text; a change is named by its place in that
// text, and can be made wherever the earlier edit left the text alone. Everything is borrowed.
class Overlay {
 public:
  // No `pieces` means all of `original`.
  Overlay(std::string_view original, std::span<const std::string_view> pieces);

  // Whether this part of the original is sent as it is.
  bool Intact(std::string_view span) const;

  // `span` must be intact, and overlap no other. An empty one inserts after the byte before it.
  void Replace(std::string_view span, std::string_view text);
  void InsertAfter(std::string_view span, std::string_view text) {
    Replace(span.substr(span.size()), text);
  }

  std::vector<std::string_view> Gather() const;

 private:
  struct Change {
    std::string_view span;
    std::string_view text;
  };

  std::vector<std::string_view> pieces_;
  // Those of the pieces that point into the original, by address.
  std::vector<std::string_view> intact_;
  // By address.
  std::vector<Change> changes_;
};

}  // namespace secateur::agent
