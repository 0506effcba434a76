#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/status.h>

// The arguments and variables of a program that a command starts.
namespace secateur::cli {

using Environment = std::map<std::string, std::string>;

Environment CurrentEnvironment();

// With variables put in as clients' settings write them: ${NAME}, ${NAME:-default}, ${env:NAME} and
// {env:NAME}, and $NAME if that is set.
std::string Expanded(std::string_view text, const Environment& environment);

struct Launch {
  // The first is looked for on PATH.
  std::vector<std::string> arguments;
  // On top of this process's.
  Environment environment;
};

// A launch as the C library takes it. It does not inherit the variables that match a glob of
// `withheld`.
class Image {
 public:
  Image(const Launch& launch, const std::vector<std::string>& withheld);
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;

  // `error` is an errno.
  absl::Status Failure(int error) const;

  // Each ends with a null.
  std::vector<char*> arguments;
  std::vector<char*> variables;

 private:
  std::vector<std::string> strings_;
};

}  // namespace secateur::cli
