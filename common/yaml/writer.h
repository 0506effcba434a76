#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace YAML {
class Emitter;
}

namespace secateur::yaml {

// Writes one block-style document, in the order of the calls:
//   writer.BeginMap().Key("name").String("ci").Key("remove").Strings(names).EndMap().Text()
class Writer {
 public:
  Writer();
  ~Writer();

  Writer& BeginMap();
  Writer& EndMap();
  Writer& BeginList();
  Writer& EndList();
  Writer& Key(std::string_view key);
  // Quoted wherever any YAML reader could take it for something else.
  Writer& String(std::string_view text);
  // On one line if they fit, else one a line.
  Writer& Strings(const std::vector<std::string>& texts);
  // A number, true or false, as it is to stand.
  Writer& Literal(std::string_view text);

  // Ends with a newline.
  std::string Text() const;

 private:
  std::unique_ptr<YAML::Emitter> emitter_;
};

// `text` as a scalar that may stand anywhere, on one line.
std::string Quote(std::string_view text);

}  // namespace secateur::yaml
