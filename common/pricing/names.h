#pragma once

#include <string>
#include <string_view>
#include <vector>

// How clouds and clients decorate the name of a model.
namespace secateur::pricing {

struct Spelling {
  std::string name;
  // The Bedrock region prefix, such as "eu", that was taken off to get here; or empty.
  std::string dropped_region;
};

// `model` in lower case, then with one decoration after another taken off. The last is the barest.
// Nothing is ever matched by prefix: claude-opus-5-5 is not claude-opus-5.
std::vector<Spelling> Spellings(std::string_view model);

// What the table puts before the models that `host` serves, such as "azure/".
std::vector<std::string> TablePrefixes(std::string_view host);

// `host` in lower case, without its port.
std::string HostName(std::string_view host);

}  // namespace secateur::pricing
