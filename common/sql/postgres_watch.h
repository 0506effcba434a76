#pragma once

#include <functional>
#include <string>
#include <thread>

namespace secateur::sql {

// For as long as the thread lives, calls `wake` on it after each commit that NOTIFYs `channel`.
// What is sent while it has no connection is lost, so it also calls `wake` each time it gets one.
std::jthread WatchPostgres(std::string url, std::string channel, std::function<void()> wake);

}  // namespace secateur::sql
