#pragma once

#include "tests/harness/process.h"

namespace secateur::bench {

// The load and the sink run on the first core that is allowed, the proxy under test on the last.
enum class Cores { kFirst, kLast, kAll };

// For this thread, and for the threads and processes that it starts.
void RunOn(Cores cores);

// User and system time of all its threads.
double CpuMicros(const testing::Process& process);
double ResidentKb(const testing::Process& process);
// The part of that which is not pages of its program and libraries.
double AnonymousKb(const testing::Process& process);
double PeakResidentKb(const testing::Process& process);

}  // namespace secateur::bench
