#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

// Changes to the text of a host's file, which may be empty. Every other byte stays, and a text that
// already says so comes back as it is. A result has been read back and checked: a file that is
// invalid, or is written in a form that cannot be patched, is an error that names `file`.
namespace secateur::agent {

absl::StatusOr<std::string> WithRemoveList(std::string_view text, std::string_view file,
                                           const std::vector<std::string>& remove);

absl::StatusOr<std::string> WithUpstream(std::string_view text, std::string_view file,
                                         const std::string& name, const std::string& url);

// `settings` are keys of `proxy:`, with their values.
absl::StatusOr<std::string> WithProxy(std::string_view text, std::string_view file,
                                      const std::map<std::string, std::string>& settings);

// A `pipeline:` section that removes these tools.
std::string PipelineYaml(const std::vector<std::string>& remove);

}  // namespace secateur::agent
