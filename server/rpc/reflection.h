#pragma once

#include <string>
#include <vector>

#include "secateur/v1/reflection.pb.h"

namespace secateur::server {

// Answers about `services`, the health service, and whatever their files import.
v1::ReflectionAnswer Reflect(const v1::ReflectionQuestion& question,
                             const std::vector<std::string>& services);

}  // namespace secateur::server
