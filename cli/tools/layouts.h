#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/tools/rows.h"

// Where each client keeps its transcripts, and what else it keeps among them.
namespace secateur::scan {

enum class FileKind {
  kJsonLines,
  // One JSON text.
  kJson,
  kDatabase,
  // Named or placed as a transcript is, in a form that we cannot read.
  kUnknown,
  // Its name says nothing, so its contents decide whether it is of an unknown form.
  kOther,
};

struct Layout {
  const RowFormat& rows;
  // Files or folders, by the environment. The first is the usual one.
  std::vector<std::string> default_paths;
  // Folders that hold tools' output, notes or checkouts, and never a transcript.
  std::vector<std::string> skipped_folders;
  FileKind (*kind_of)(const std::filesystem::path& file);
};

// `client` is a name in catalog::Clients().
Layout LayoutOf(const std::string& client);

}  // namespace secateur::scan
