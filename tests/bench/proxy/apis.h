#pragma once

#include <span>
#include <string_view>

namespace secateur::bench {

// Every answer is billed for this many.
inline constexpr int kOutputTokens = 40;

// How one API spells a conversation. In the texts, $ID stands for a turn's id, $TEXT for a tool's
// output, $THOUGHT for `thought`, $SIGNATURE for the turn's signature and $TOKENS for the prompt's
// size, of which $READ were in the cache and $WRITTEN were not.
struct Api {
  std::string_view name;
  // Under tests/data/traffic: the first request of a session without, and with, MCP servers.
  std::string_view small_opening;
  std::string_view large_opening;
  // Instead of the recorded one, if not empty.
  std::string_view path;
  std::string_view history_key;
  // A tool call and its result, as elements of the history.
  std::string_view turn;
  std::string_view thought;
  // The same, for a call that loads a deferred tool of the large opening. May be empty.
  std::string_view load;

  // An answer is its start, some events and its end. Without events it is not streamed.
  std::string_view answer_start;
  std::string_view answer_event;
  std::string_view answer_end;

  // The opening's cache markers are taken out, as in a program that never set any.
  bool unmarked = false;
};

// Messages comes first.
std::span<const Api> Apis();
Api UnstreamedMessages();

// Names tools of each opening.
inline constexpr std::string_view kRemoveList =
    R"([Workflow, ScheduleWakeup, ReportFindings, "*notion*", todowrite, task, spawn_agent,)"
    R"( wait_agent, request_user_input_async, update_topic, invoke_agent, enter_plan_mode])";

}  // namespace secateur::bench
