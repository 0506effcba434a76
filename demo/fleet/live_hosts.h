#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/status.h>

#include "demo/standin/client.h"
#include "secateur/v1/list_edit.pb.h"

// The demo's made-up company.
namespace secateur::demo {

struct SampleHost {
  std::string name;
  std::string team;
  std::string user_agent;
  standin::Api api;
  // The tools that its conversations call, and those that they only carry.
  std::vector<std::string> called;
  std::vector<std::string> carried;
};

std::span<const SampleHost> SampleHosts();
std::vector<v1::ListPatch> SampleLists();

// The same few conversations each time.
absl::Status PlayConversations(const SampleHost& host, const standin::Transport& transport);

}  // namespace secateur::demo
