#include "agent/proxy/authorities.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <utility>

#include <absl/strings/ascii.h>

#include "common/base/status.h"
#include "common/pki/secrets.h"
#include "common/system/files.h"
#include "common/system/log.h"

namespace secateur::agent::proxy {
namespace {

constexpr absl::Duration kBackdating = absl::Hours(24);
// A day to spare, so that a successor is known by the time that it is needed.
const absl::Duration kRenewalLead = kTimeToBecomeKnown + absl::Hours(24);
constexpr size_t kIdDigits = 12;

std::string FolderOf(const std::string& data_folder) { return data_folder + "/authorities"; }

// A file holds the authority's certificate, the server's, and the server's key.
absl::StatusOr<Authority> Parse(int number, const std::string& text) {
  const size_t second = text.find("-----BEGIN ", 1);
  if (second == std::string::npos) return Invalid("it does not hold two certificates and a key");
  Authority authority{.number = number, .certificate = text.substr(0, second)};
  authority.id = pki::Sha256(authority.certificate).substr(0, kIdDigits);
  ASSIGN_OR_RETURN(authority.hosts, pki::ConstrainedNames(authority.certificate));
  ASSIGN_OR_RETURN(authority.validity, pki::ValidityOf(authority.certificate));
  ASSIGN_OR_RETURN(authority.server_tls, http::ServerTlsContext({text.substr(second), text}));
  // No client can have started with earlier roots than the first.
  authority.known_time = authority.validity.from;
  if (number > 1) authority.known_time += kBackdating + kTimeToBecomeKnown;
  return authority;
}

bool Serves(const Authority& authority, std::string_view host, absl::Time now) {
  return authority.ValidAt(now) && std::ranges::count(authority.hosts, host) > 0;
}

}  // namespace

Authorities Authorities::Load(const std::string& data_folder) {
  Authorities loaded;
  if (data_folder.empty()) return loaded;
  loaded.data_folder_ = data_folder;
  std::error_code no_folder;
  for (const auto& file : std::filesystem::directory_iterator(FolderOf(data_folder), no_folder)) {
    const std::string name = file.path().filename();
    int number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    if (name != fmt::format("{}.pem", number)) continue;
    loaded.last_number_ = std::max(loaded.last_number_, number);
    const absl::StatusOr<std::string> text = ReadFile(file.path());
    absl::StatusOr<Authority> authority = text.ok() ? Parse(number, *text) : text.status();
    if (authority.ok()) {
      loaded.all_.push_back(*std::move(authority));
    } else {
      log::Error("{} is damaged, so run `secateur connect` again: {}", file.path().string(),
                 Message(authority.status()));
    }
  }
  std::ranges::sort(loaded.all_, {}, &Authority::number);
  return loaded;
}

absl::Status Authorities::Cover(const std::set<std::string>& hosts, absl::Time now) {
  if (data_folder_.empty()) return absl::OkStatus();
  const auto is_covered = [&](const std::string& host) {
    return std::ranges::any_of(all_, [&](const Authority& authority) {
      return Serves(authority, host, now) && authority.ValidAt(now + kRenewalLead);
    });
  };
  if (!std::ranges::all_of(hosts, is_covered)) RETURN_IF_ERROR(Make(hosts, now));
  const std::string roots = Roots(now);
  if (ReadFile(RootsFile(data_folder_)).value_or("") == roots) return absl::OkStatus();
  return WriteFile(RootsFile(data_folder_), roots);
}

absl::Status Authorities::Make(const std::set<std::string>& hosts, absl::Time now) {
  ASSIGN_OR_RETURN(const pki::SpentAuthority made,
                   pki::MakeSpentAuthority({hosts.begin(), hosts.end()}, now - kBackdating,
                                           now + kAuthorityLifetime));
  const std::string text = made.certificate + made.server.certificate + made.server.private_key;
  ASSIGN_OR_RETURN(Authority authority, Parse(last_number_ + 1, text));
  // Otherwise each call would make another.
  for (const std::string& host : hosts) {
    if (!Serves(authority, host, now)) return Invalid("write {} in its shortest form", host);
  }
  const std::string folder = FolderOf(data_folder_);
  RETURN_IF_ERROR(MakePrivateFolder(folder));
  RETURN_IF_ERROR(WriteFile(fmt::format("{}/{}.pem", folder, authority.number), text));
  last_number_ = authority.number;
  all_.push_back(std::move(authority));
  return absl::OkStatus();
}

const Authority* Authorities::For(std::string_view host, absl::Time now) const {
  const auto found =
      std::ranges::find_if(all_, [&](const Authority& each) { return Serves(each, host, now); });
  return found == all_.end() ? nullptr : &*found;
}

bool Authorities::ClientKnows(const Authority& authority, std::string_view told_id,
                              absl::Time now) const {
  if (told_id.size() != kIdDigits || !std::ranges::all_of(told_id, absl::ascii_isxdigit)) {
    return authority.known_time <= now;
  }
  const auto told = std::ranges::find(all_, told_id, &Authority::id);
  return told != all_.end() && told->number >= authority.number;
}

std::string_view Authorities::NewestId() const {
  return all_.empty() ? std::string_view() : all_.back().id;
}

std::string Authorities::Roots(absl::Time now) const {
  std::string roots;
  for (const Authority& authority : all_) {
    if (authority.ValidAt(now)) roots += authority.certificate;
  }
  return roots;
}

std::string RootsFile(const std::string& data_folder) {
  return std::filesystem::absolute(data_folder + "/ca.pem").lexically_normal();
}

}  // namespace secateur::agent::proxy
