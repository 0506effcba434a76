#pragma once

#include <optional>
#include <string>

#include "common/pki/certificates.h"
#include "secateur/v1/link.pb.h"
#include "server/fleet/token_bucket.h"
#include "server/ledger/ingest.h"
#include "server/store/hosts.h"

namespace secateur::server {

// What one host may cost the server, across its streams.
struct HostQuota {
  // Work as Cost counts it. While this is overdrawn the host's messages wait.
  TokenBucket work{64 << 20, 4 << 20, absl::Seconds(1)};
  // Bytes of database. While this is overdrawn its figures wait in its outbox.
  TokenBucket storage{64 << 20, 32 << 20, absl::Hours(24)};
};

// The transaction in which messages are being handled.
struct Transaction {
  sql::Connection& db;
  Ingest& ingest;
  absl::Time now;
};

struct Outcome {
  std::optional<v1::ConnectResponse> reply;
  // Not OK: the stream is to end with this.
  absl::Status end;
  Taken taken;
};

// The server's side of one agent's stream: what its messages do to the database. After a failure,
// or a transaction that did not commit, it no longer matches the database and must be dropped.
class Session {
 public:
  explicit Session(pki::HostCertificate certificate) : certificate_(std::move(certificate)) {}

  // Whether `request` may be handled alongside other servers' streams. It then touches only this
  // host and this process's epoch, which the stamp keeps to one stream.
  bool IsRoutine(const v1::ConnectRequest& request) const;

  // As Connection::Expect, for Handle; or for End, with an empty request.
  void Expect(const v1::ConnectRequest& request, const HostQuota& quota,
              Transaction& transaction) const;

  // A failure is the database's. The agent's own faults come back in Outcome::end.
  absl::StatusOr<Outcome> Handle(const v1::ConnectRequest& request, HostQuota& quota,
                                 Transaction& transaction);

  // The message that is next has had to wait, so the agent may have counted more since.
  void NoteDelay() { delayed_ = true; }

  // Records that the stream has ended. If that does not commit, it may be done again.
  absl::Status End(Transaction& transaction) const;

  // Whether the host's clock fits the past better than the server's, so that its figures wait.
  bool doubts_own_clock() const { return doubts_own_clock_; }

  // Takes up an operator's change to the host's labels.
  absl::Status Relabel(sql::Connection& db, const Host& host);

  // Null before the hello.
  const Host* host() const { return host_ ? &*host_ : nullptr; }
  // The pricing that the agent had when it connected.
  const std::string& pricing_version() const { return hello_.pricing_version(); }

 private:
  absl::StatusOr<Outcome> HandleHello(const v1::Hello& hello, const HostQuota& quota, Cost& cost,
                                      Transaction& transaction);
  // Returns how many of the batches that it holds the ledger lacks.
  absl::StatusOr<int64_t> Reconcile(const v1::Hello& hello, v1::Welcome& welcome, Cost& cost,
                                    Transaction& transaction);
  absl::StatusOr<Outcome> Store(const v1::Upload& upload, const HostQuota& quota,
                                Transaction& transaction);
  absl::Status JudgeClocks(Transaction& transaction);
  absl::Status Claim(const Labels& claimed, Cost& cost, Transaction& transaction);
  absl::Status Save(Transaction& transaction);

  pki::HostCertificate certificate_;
  std::optional<Host> host_;
  v1::Hello hello_;
  Source source_;
  absl::Duration storage_wait_;
  bool doubts_own_clock_ = false;
  bool flushed_ = false;
  bool delayed_ = false;
  bool repeats_itself_ = false;
};

// Records the end of each stream that has been silent since `time`, as its server would have if it
// had not been killed.
absl::Status EndSilentStreams(sql::Connection& db, absl::Time time, absl::Time now);

}  // namespace secateur::server
