#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/time/time.h>

#include "secateur/v1/link.pb.h"
#include "server/ledger/evidence_editor.h"
#include "server/ledger/gaps.h"
#include "server/ledger/keys.h"
#include "server/ledger/pages.h"
#include "server/ledger/rollups.h"
#include "server/store/hosts.h"

namespace secateur::server {

// The host that figures come from.
struct Source {
  int64_t host = 0;
  std::vector<LabelPeriod> labels;
  // What to add to its times to get the server's, in seconds: 0 unless its clock is plainly wrong.
  int64_t clock_correction = 0;
  // The ledger is known to hold all that it committed before this.
  int64_t complete_until = 0;
  // Whether the host itself has said so. A new host may bring figures from before it joined.
  bool has_reported = false;
};

struct Taken {
  v1::Receipt receipt;
  // Batches dealt with, from the start of the upload, and those of them that were stored already.
  int batches = 0;
  int duplicates = 0;
  int64_t rows = 0;
  Cost cost;
};

// Adds agents' figures to the ledger within one transaction, which must be rolled back after any
// failure. A batch and the cursor that says that it was counted are stored together. Other
// transactions may write alongside it, for other hosts and epochs.
class Ingest {
 public:
  // Kinds of traffic that one host may have in one day. The rest count under kOtherKind.
  static constexpr int kMaxKindsADay = 500;
  // A host that names callers may have this many before that, and then its callers count under it.
  static constexpr int kMaxKindsWithCallers = 20'000;
  static constexpr std::string_view kOtherKind = "(other)";

  Ingest(sql::Connection& db, absl::Time now) : db_(db), now_(absl::ToUnixSeconds(now)) {}

  // As Connection::Expect, for what Reconcile or Take will usually read.
  void Expect(const v1::Holding& holding);
  void Expect(const Source& source, const v1::Upload& upload);

  // Says how much of an epoch the ledger holds, and records any gap that the holding shows.
  absl::StatusOr<v1::Cursor> Reconcile(const Source& source, const v1::Holding& holding,
                                       Cost& cost);

  // The last sequence of the epoch that the ledger holds.
  absl::StatusOr<int64_t> CursorOf(int64_t epoch);

  // Takes batches in order until it has done a fair share of work, and at least one.
  absl::StatusOr<Taken> Take(const Source& source, const v1::Upload& upload);

  // Call once, before the commit.
  absl::Status Finish();

 private:
  // Into `report_`.
  absl::Status ReadReport(const v1::Batch& batch);
  absl::Status TakeBatch(const Source& source, const v1::Batch& batch, Taken& taken);
  absl::Status TakeTools(const Source& source, Cost& cost);
  // Makes `key` less specific if the host's day has no room for it.
  absl::Status FitKey(int64_t host, int64_t time, v1::LedgerKey& key);
  absl::Status Flag(int64_t epoch, const Gap& gap, Cost& cost);
  absl::Status SetCursor(int64_t epoch, int64_t sequence);
  // A time of the source's, by the server's clock.
  int64_t Corrected(const Source& source, int64_t time) const;
  int64_t DayOf(const Source& source, int64_t day) const;

  sql::Connection& db_;
  const int64_t now_;
  Keys keys_{db_};
  Rollups rollups_{db_, keys_};
  // These serve one upload after another, so that their memory is allocated once.
  v1::Report report_;
  PageEditor pages_{db_, Scope::kHost};
  EvidenceEditor evidence_{db_};
  bool has_late_tools_ = false;
};

}  // namespace secateur::server
