// Plays seeded sessions to the stand-in provider on a simulated clock, directly and through the
// agent, and compares the two bills. No real provider has any part in these figures.
#include <cstdio>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "tests/bench/savings/parts.h"

namespace secateur::bench {
namespace {

using Part = void (*)(const Scale&);
constexpr std::pair<std::string_view, Part> kParts[] = {
    {"table", Table}, {"keep-warm", KeepWarm}, {"worst", Worst}, {"causes", Causes}};

template <typename Number>
bool ReadFlag(const std::string& argument, std::string_view flag, Number& number) {
  return argument.starts_with(flag) && absl::SimpleAtoi(argument.substr(flag.size()), &number) &&
         number > 0;
}

int Main(const std::vector<std::string>& arguments) {
  Scale scale;
  std::vector<Part> parts;
  for (const std::string& argument : arguments) {
    const size_t before = parts.size();
    for (const auto& [name, part] : kParts) {
      if (argument == name) parts.push_back(part);
    }
    if (parts.size() == before && !ReadFlag(argument, "--seed=", scale.seed) &&
        !ReadFlag(argument, "--hosts=", scale.hosts) &&
        !ReadFlag(argument, "--sessions=", scale.sessions)) {
      fmt::print(stderr, "{}: see tests/bench/savings.sh for the arguments\n", argument);
      return 2;
    }
  }
  if (parts.empty()) parts = {Table, KeepWarm, Worst, Causes};
  fmt::print("Simulations against a stand-in provider, from seed {}.\n", scale.seed);
  for (const Part part : parts) {
    fmt::print("\n");
    part(scale);
    std::fflush(stdout);
  }
  return 0;
}

}  // namespace
}  // namespace secateur::bench

int main(int argc, char** argv) {
  try {
    return secateur::bench::Main({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
