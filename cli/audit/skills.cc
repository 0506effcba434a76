#include <algorithm>
#include <filesystem>

#include <absl/strings/str_replace.h>

#include "cli/audit/source.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/system/files.h"
#include "common/yaml/yaml.h"

namespace secateur::audit {
namespace {

namespace fs = std::filesystem;

// Links are followed, since skills are often installed as links; this ends a loop of them.
constexpr int kMaxFolderDepth = 8;

absl::StatusOr<Skill> ReadSkill(const fs::path& file) {
  ASSIGN_OR_RETURN(const std::string saved, ReadFile(file));
  if (saved.find('\0') != std::string::npos) {
    return Invalid("{}: is not UTF-8 text; save it as UTF-8", file.string());
  }
  const std::string text = absl::StrReplaceAll(std::string(Trim(WithoutByteOrderMark(saved))),
                                               {{"\r\n", "\n"}, {"\r", "\n"}});
  const bool named_by_folder = EqualsIgnoringCase(file.filename().native(), "SKILL.md");
  Skill skill{.name = named_by_folder ? fs::absolute(file).parent_path().filename() : file.stem(),
              .body = text};
  skill.advertisement = skill.name;
  if (!text.starts_with("---")) return skill;
  const size_t close = text.find("\n---");
  if (close == std::string::npos) {
    return Invalid("{}:1: the front matter has no closing ---", file.string());
  }
  skill.body = Trim(std::string_view(text).substr(close + 4));
  // Clients forgive front matter that is not quite YAML, such as a colon in the description.
  const std::string front(Trim(text.substr(3, close - 3)));
  const absl::StatusOr<yaml::Node> fields = yaml::Parse(front, file.string());
  if (!fields.ok() || !(*fields)["description"].is_scalar()) {
    skill.advertisement = front;
    return skill;
  }
  skill.name = (*fields)["name"].String().value_or(skill.name);
  skill.advertisement = fmt::format("{}: {}", skill.name, Trim(*(*fields)["description"].String()));
  // Only the user can start such a one, so the model is not told of it.
  if ((*fields)["disable-model-invocation"].String().value_or("") == "true")
    skill.advertisement = "";
  return skill;
}

}  // namespace

absl::StatusOr<Source> ReadSkills(const std::string& path,
                                  const std::vector<fs::path>& prompts) try {
  std::vector<fs::path> files;
  files.reserve(prompts.size());
  for (const fs::path& prompt : prompts) files.push_back(fs::canonical(prompt));
  if (fs::is_directory(path)) {
    for (fs::recursive_directory_iterator entry(path,
                                                fs::directory_options::follow_directory_symlink);
         entry != end(entry); ++entry) {
      const std::string name = entry->path().filename();
      if (entry.depth() == kMaxFolderDepth || name == "node_modules" || name == ".git") {
        entry.disable_recursion_pending();
      }
      if (EqualsIgnoringCase(name, "SKILL.md")) files.push_back(fs::canonical(*entry));
    }
  } else {
    files.emplace_back(path);
  }
  std::ranges::sort(files);
  files.erase(std::ranges::unique(files).begin(), files.end());
  Source source{.name = path};
  for (const fs::path& file : files) {
    ASSIGN_OR_RETURN(source.skills.emplace_back(), ReadSkill(file));
  }
  return source;
} catch (const fs::filesystem_error& error) {
  return absl::ErrnoToStatus(error.code().value(), path);
}

}  // namespace secateur::audit
