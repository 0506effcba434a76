#pragma once

#include "agent/dialect/answer.h"
#include "common/json/document.h"

// Reads what each API says that a request used, into Answer::usage. That holds what is billed,
// which is not always what is reported.
namespace secateur::agent {

// `ending` is the object with the `stop_reason`. Call NoteFallback for the blocks that came first.
void ReadAnthropicUsage(json::Value usage, json::Value ending, Answer& answer);
void NoteFallback(json::Value block, Answer& answer);

void ReadChatUsage(json::Value usage, Answer& answer);

void ReadResponsesUsage(json::Value usage, Answer& answer);
// Whether an output item of Responses has a fee. Opening a page and looking in it have none.
bool IsBilledSearch(json::Value item);

void ReadGeminiUsage(json::Value chunk, Answer& answer);

}  // namespace secateur::agent
