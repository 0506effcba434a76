#pragma once

namespace secateur::log {

// In JSON, each line is an object with "time", "level" and "message".
enum class Format { kText, kJson };

// Call it before any thread starts.
void SetFormat(Format format);
Format CurrentFormat();

}  // namespace secateur::log
