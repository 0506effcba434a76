#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "common/rules/selector.h"

// The made-up hosts and tools of the sample fleet.
namespace secateur::sample {

// The token of every sample host. No real token has this id.
inline constexpr std::string_view kTokenId = "sample";
inline constexpr std::string_view kGateway = "llm-gateway.example.com";

struct Persona {
  std::string name;
  Labels labels;
  std::string client;
  std::string endpoint;
  // It uses the first for most of its work.
  std::string models[2];
  bool subscription = false;
  // In a busy hour.
  double requests = 0;
  // It was last seen this long before the sample ends; 0 if it is connected.
  int days_away = 0;
  // It refuses every config, and so has drifted.
  bool stuck = false;

  bool IsRunner() const { return labels.at("env") == "ci"; }
};

// Every run of 50 has the same mix.
Persona PersonaOf(int index);

struct Tool {
  std::string_view name;
  int64_t tokens = 0;
  // For each conversation.
  double calls = 0;
  // Only this team calls it; empty for all.
  std::string_view team;
};

std::span<const Tool> ToolsOf(const Persona& persona);

}  // namespace secateur::sample
