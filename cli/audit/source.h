#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "common/json/document.h"

namespace secateur::audit {

// A definition in the one form that is counted, whatever its dialect. JSON here is as JavaScript's
// JSON.stringify would write it.
struct Tool {
  // namespace__name for a tool in a namespace.
  std::string name;
  std::string description;
  // JSON; empty if it has none.
  std::string schema;
  // {"name","description","input_schema"}, or all of a tool that has no schema.
  std::string definition;
  // The provider may hold the model's output to the schema.
  bool constrained = false;
  // It does so only if the schema is simple enough.
  bool strict_if_simple = false;
  // Outside the prompt until the model asks for it.
  bool deferred = false;
};

struct Skill {
  std::string name;
  // What the model is always shown, and what it reads once it uses the skill.
  std::string advertisement;
  std::string body;
};

struct Source {
  std::string name;
  std::vector<Tool> tools;
  std::vector<Skill> skills;
};

// Adds the tools of a request body of any dialect, of a `tools/list` result or its JSON-RPC answer,
// of an array of definitions, or of one definition. INVALID_ARGUMENT if `root` is none of these.
absl::Status AddTools(json::Value root, std::vector<Tool>& tools);

// A source for each client, from the answer to an agent's `GET /v1/manifests`.
absl::StatusOr<std::vector<Source>> ReadManifests(std::string_view text);

// Every SKILL.md under a folder, or that one file; and `prompts`, which have a skill's form.
absl::StatusOr<Source> ReadSkills(const std::string& path,
                                  const std::vector<std::filesystem::path>& prompts = {});

}  // namespace secateur::audit
