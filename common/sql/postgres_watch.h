#pragma once

#include <functional>
#include <memory>
#include <string>

#include "common/system/worker.h"

namespace secateur::sql {

// For as long as the worker lives, calls `wake` on it after each commit that NOTIFYs `channel`.
// What is sent while it has no connection is lost, so it also calls `wake` each time it gets one.
std::unique_ptr<Worker> WatchPostgres(std::string url, std::string channel,
                                      std::function<void()> wake);

}  // namespace secateur::sql
