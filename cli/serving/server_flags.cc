#include "cli/serving/server_flags.h"

#include "cli/context/context.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/ledger/times.h"
#include "common/system/files.h"

namespace secateur::cli {
namespace {

absl::StatusOr<absl::Duration> Span(std::string_view flag, std::string_view text) {
  const absl::StatusOr<absl::Duration> span = ledger::ParseSpan(text);
  return span.ok() ? span : Within(flag, span.status());
}

absl::StatusOr<absl::Duration> SpanOrForever(std::string_view flag, std::string_view text) {
  return EqualsIgnoringCase(text, "forever") ? absl::InfiniteDuration() : Span(flag, text);
}

absl::Status ReadUrl(const std::string& file, std::string& url) {
  if (file.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
  url = Trim(WithoutByteOrderMark(text));
  return url.empty() ? Invalid("{} is empty, and should hold a URL", file) : absl::OkStatus();
}

}  // namespace

ServerFlags& ServerFlags::Of(Command command, bool beside_agent) {
  auto& flags = command.State<ServerFlags>();
  server::ServerOptions& options = flags.options_;
  const std::string own = beside_agent ? "--server-" : "--";
  flags.AddFolderFlag(command);
  if (!beside_agent) flags.AddDatabaseFlags(command);
  command.Flag(own + "listen", options.listen, "gRPC, for agents and operators; always TLS")
      .ValueName("HOST:PORT");
  command.Flag("--http-listen", options.http_listen, "The HTTP API; TLS unless on loopback")
      .ValueName("HOST:PORT");
  command
      .Flag("--public-name", options.public_names,
            "A name by which hosts reach the server, for its certificate")
      .ValueName("NAME")
      .CommaSeparated();
  command.Flag(own + "tls-cert", options.certificate_file, "Your own certificate, for browsers")
      .ValueName("FILE");
  command.Flag(own + "tls-key", options.key_file, "Its key").ValueName("FILE");
  command
      .Flag("--webhook", options.webhook_url,
            "Where to post notices about rollouts, in Slack's format")
      .ValueName("URL")
      .FromEnvironment("SECATEUR_WEBHOOK");
  command.Flag("--webhook-file", flags.webhook_file_, "A file that holds that URL")
      .ValueName("FILE");
  command.Flag("--sign-on", options.sign_on_file, "Settings for single sign-on by OpenID Connect")
      .ValueName("FILE");
  const auto span = [&](const char* flag, std::string& value, const char* help) {
    command.Flag(flag, value, help).ValueName("SPAN");
  };
  span("--keep-minutes", flags.keep_minutes_, "How long figures by the minute are kept");
  span("--keep-hours", flags.keep_hours_, "How long figures by the hour are kept");
  span("--keep-days", flags.keep_days_, "How long figures by the day are kept");
  span("--forget-hosts-after", flags.forget_hosts_after_,
       "How long an absent host stays in `secateur agents`");
  span("--certificate-lifetime", flags.certificate_lifetime_,
       "How long a host's certificate is valid; agents renew it");
  return flags;
}

void ServerFlags::AddFolderFlag(Command command) {
  command.Flag("--data", options_.data_folder, "The data folder (default: ~/.local/share/secateur)")
      .ValueName("DIR");
}

void ServerFlags::AddDatabaseFlags(Command command) {
  command
      .Flag("--database", options_.database_url, "postgres://... for a replica (default: SQLite)")
      .ValueName("URL")
      .FromEnvironment("SECATEUR_DATABASE");
  command.Flag("--database-file", database_file_, "A file that holds that URL").ValueName("FILE");
}

absl::StatusOr<server::ServerOptions> ServerFlags::Options() const {
  server::ServerOptions options = options_;
  if (options.data_folder.empty()) options.data_folder = DefaultDataFolder();
  ASSIGN_OR_RETURN(options.keep_minutes, SpanOrForever("--keep-minutes", keep_minutes_));
  ASSIGN_OR_RETURN(options.keep_hours, SpanOrForever("--keep-hours", keep_hours_));
  ASSIGN_OR_RETURN(options.keep_days, SpanOrForever("--keep-days", keep_days_));
  ASSIGN_OR_RETURN(options.forget_hosts_after, Span("--forget-hosts-after", forget_hosts_after_));
  ASSIGN_OR_RETURN(options.certificate_lifetime,
                   Span("--certificate-lifetime", certificate_lifetime_));
  RETURN_IF_ERROR(ReadUrl(webhook_file_, options.webhook_url));
  RETURN_IF_ERROR(ReadUrl(database_file_, options.database_url));
  return options;
}

}  // namespace secateur::cli
