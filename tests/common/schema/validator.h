#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace secateur::schema {

// A definition of the tool `t` with that schema.
std::string Tool(std::string_view schema);

// Whether valijson finds each instance valid under the tool's schema.
std::vector<bool> Verdicts(const std::string& tool, const std::vector<std::string>& instances);

}  // namespace secateur::schema
