#pragma once

#include <span>
#include <string_view>

// Each target feeds any bytes to one parser and checks what must hold for them all. Its seeds, and
// every input that has ever broken it, are the files in tests/fuzz/seeds/NAME.
namespace secateur::fuzz {

struct Target {
  std::string_view name;
  // Throws if a property fails.
  void (*run)(std::string_view input);
};

std::span<const Target> Targets();

void Require(bool holds, const char* property);

void Edit(std::string_view input);
void Markers(std::string_view input);
void Compaction(std::string_view input);
void WebSocket(std::string_view input);
void Connect(std::string_view input);
void ClientHello(std::string_view input);
void Mcp(std::string_view input);
void Sse(std::string_view input);
void EventStream(std::string_view input);
void StoredCounts(std::string_view input);

}  // namespace secateur::fuzz
