#pragma once

#include <string>

#include "tests/harness/harness.h"

// A home folder that the last release has filled, and what must be true of it after an upgrade.
//
// It has a server's folder, and the folder of an agent named "laptop": lists, prices, tokens, a
// running rollout, a month of figures, an outbox that the server has yet to get, the pin of a bound
// conversation whose list has changed since, and a connected Claude Code. `expected.json` records
// what the release itself answered.
namespace secateur::testing {

// `home.program` is the release. Nothing is left running.
void FillFleet(Home& home, const Arguments& server_flags = {});

// Each leaves the folder changed. This one runs an agent whose clock goes on from the filling.
void ExpectConversationGoesOn(const Home& home);
// This one runs `home.program`.
void ExpectFleetIsWhole(Home& home, const Arguments& server_flags = {});

// Runs tar in the home's folder.
void Tar(const Home& home, const Arguments& arguments);

}  // namespace secateur::testing
