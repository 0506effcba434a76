#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/targets/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using secateur::fuzz::Target;
  static const Target target = [] {
    const char* name = std::getenv("FUZZ_TARGET");
    const auto targets = secateur::fuzz::Targets();
    const auto found = std::ranges::find(targets, name == nullptr ? "" : name, &Target::name);
    secateur::fuzz::Require(found != targets.end(), "FUZZ_TARGET names a target");
    return *found;
  }();
  target.run({reinterpret_cast<const char*>(data), size});
  return 0;
}
