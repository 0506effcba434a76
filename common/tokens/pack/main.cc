// Run by the build: turns one of js-tiktoken's rank modules into a RankTable.
#include <cstdio>

#include <absl/strings/escaping.h>
#include <boost/json/parse.hpp>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/system/files.h"
#include "common/tokens/rank_table.h"

namespace secateur::tokens {
namespace {

absl::Status Convert(const std::string& from, const std::string& to) {
  ASSIGN_OR_RETURN(const std::string script, ReadFile(from));
  const size_t begin = script.find('{');
  const boost::json::value encoding =
      boost::json::parse(script.substr(begin, script.rfind('}') + 1 - begin));
  std::vector<std::string> tokens;
  // Each line is "!", its first rank, and tokens in base64. Only their order matters here.
  for (const std::string& line : SplitList(encoding.at("bpe_ranks").as_string(), '\n')) {
    const std::vector<std::string> words = SplitList(line, ' ');
    for (size_t i = 2; i < words.size(); ++i) {
      if (!absl::Base64Unescape(words[i], &tokens.emplace_back())) {
        return Invalid("{}: `{}` is not base64", from, words[i]);
      }
    }
  }
  return WriteFile(to, RankTable::Pack(encoding.at("pat_str").as_string(), tokens));
}

}  // namespace
}  // namespace secateur::tokens

int main(int argc, char** argv) {
  const absl::Status status = argc == 3 ? secateur::tokens::Convert(argv[1], argv[2])
                                        : secateur::Invalid("usage: {} MODULE TABLE", argv[0]);
  if (!status.ok()) fmt::print(stderr, "{}\n", secateur::Message(status));
  return status.ok() ? 0 : 1;
}
