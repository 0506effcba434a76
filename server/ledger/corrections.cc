#include "server/ledger/corrections.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "common/base/hash.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/ledger/counts.h"
#include "common/ledger/reprice.h"
#include "common/ledger/times.h"
#include "server/ledger/retention.h"
#include "server/ledger/rollups.h"
#include "server/store/messages.h"

namespace secateur::server {
namespace {

using ledger::Grain;

// Agents' reports wait while a call writes, so it stops at the first time after this many rows.
constexpr size_t kRowsACall = 10'000;
constexpr size_t kMaxReasonBytes = 1000;

std::string Instant(int64_t time) { return ledger::FormatInstant(absl::FromUnixSeconds(time)); }

absl::StatusOr<v1::Correction> GetCorrection(sql::Connection& db, int64_t id) {
  ASSIGN_OR_RETURN(
      std::optional<v1::Correction> correction,
      QueryMessage<v1::Correction>(db, "SELECT body FROM corrections WHERE id = ?", {id}));
  if (correction) return std::move(*correction);
  return absl::NotFoundError(
      fmt::format("there is no correction {}; `secateur usage corrections` lists them", id));
}

absl::Status PutCorrection(sql::Connection& db, const v1::Correction& correction) {
  return db.Execute(
      "INSERT INTO corrections VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET body = excluded.body",
      {correction.id(), sql::Blob{correction.SerializeAsString()}});
}

// A later correction has moved the rows on from where this one left them.
absl::Status ExpectNothingRestsOn(sql::Connection& db, const v1::Correction& target) {
  ASSIGN_OR_RETURN(
      const auto later,
      QueryMessages<v1::Correction>(
          db, "SELECT body FROM corrections WHERE id > ? ORDER BY id DESC", {target.id()}));
  for (const v1::Correction& other : later) {
    const bool stands = other.undoes() == 0 ? other.undone_by() == 0
                                            : !other.finished() && other.undoes() != target.id();
    if (stands && other.from() < target.to() && target.from() < other.to()) {
      return absl::FailedPreconditionError(
          fmt::format("correction {} covers some of the same time; undo that first",
                      other.undoes() == 0 ? other.id() : other.undoes()));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::RepriceProgress> BeginUndo(sql::Connection& db, int64_t id) {
  ASSIGN_OR_RETURN(const v1::Correction target, GetCorrection(db, id));
  if (target.undoes() != 0) return Invalid("correction {} is itself an undo; reprice again", id);
  v1::RepriceProgress progress;
  if (target.undone_by() != 0) {
    ASSIGN_OR_RETURN(const v1::Correction undo, GetCorrection(db, target.undone_by()));
    if (undo.finished()) return Invalid("correction {} was undone by {}", id, undo.id());
    progress.set_correction(undo.id());
  }
  RETURN_IF_ERROR(ExpectNothingRestsOn(db, target));
  ASSIGN_OR_RETURN(const absl::Time from, ledger::ParseInstant(target.from(), absl::UTCTimeZone()));
  ASSIGN_OR_RETURN(const absl::Time to, ledger::ParseInstant(target.to(), absl::UTCTimeZone()));
  progress.set_from(absl::ToUnixSeconds(from));
  progress.set_to(absl::ToUnixSeconds(to));
  return progress;
}

absl::StatusOr<v1::RepriceProgress> BeginReprice(v1::UsageQuery window, absl::Time now,
                                                 const ledger::Retention& retention) {
  if (window.window().empty() && window.from().empty()) {
    return Invalid("say what to reprice: give a window, or from and to");
  }
  window.set_resolution("total");
  ASSIGN_OR_RETURN(const ledger::UsagePlan plan, ledger::PlanUsage(window, now, retention));
  v1::RepriceProgress progress;
  progress.set_from(plan.edges.front());
  progress.set_to(plan.edges.back());
  return progress;
}

// The work of one call.
class Corrector {
 public:
  // `correction` has no id until something has been booked.
  Corrector(sql::Connection& db, const v1::Pricing& pricing, v1::Correction& correction,
            bool dry_run)
      : db_(db), pricing_(pricing), correction_(correction), dry_run_(dry_run) {}

  // Corrects every host's page at that time.
  absl::Status CorrectPages(Grain grain, int64_t start) {
    ASSIGN_OR_RETURN(const Rows rows, ReadRows({grain, start, start + 1}));
    rows_seen_ += rows.size() + 1;
    for (const auto& [place, row] : rows) {
      if (row.counts().ByteSizeLong() == 0) continue;
      ledger::Repriced repriced;
      if (!Undoing()) {
        repriced =
            ledger::Reprice(row.key(), row.counts(), catalog_, pricing_.overrides(), remainder_);
        if (repriced.obstacle != ledger::Obstacle::kNone)
          Note(row, row.counts(), repriced.obstacle);
        if (!repriced.row) continue;
      }
      Note(row, repriced.row ? repriced.row->counts() : v1::Counts(), ledger::Obstacle::kNone);
      if (dry_run_) continue;
      v1::Counts opposite;
      ledger::Subtract(row.counts(), opposite);
      RETURN_IF_ERROR(Post(grain, start, place, row.key(), opposite));
      if (!repriced.row) continue;
      RETURN_IF_ERROR(Post(grain, start, place, repriced.row->key(), repriced.row->counts()));
    }
    return absl::OkStatus();
  }

  bool HasDoneItsShare() const { return rows_seen_ >= kRowsACall; }

  absl::Status Finish(v1::RepriceResponse& response) {
    for (auto& [name, model] : models_) *response.add_models() = std::move(model);
    RETURN_IF_ERROR(hosts_.Store(cost_));
    return rollups_.Store();
  }

 private:
  // The host, the label set, and the key's bytes.
  using Place = std::tuple<int64_t, int64_t, std::string>;
  using Rows = std::map<Place, v1::LedgerRow>;

  bool Undoing() const { return correction_.undoes() != 0; }

  // Each row as it now stands. For an undo, only what is left of the correction to be undone.
  absl::StatusOr<Rows> ReadRows(const ledger::Read& read) {
    Rows rows;
    const auto visit = [&](int64_t, int64_t host, const Cell& cell) {
      v1::LedgerKey key = keys_.Get(cell.key);
      const bool concerned = key.correction() == correction_.undoes() ||
                             (key.correction() == correction_.id() && correction_.id() != 0);
      if (Undoing() && !concerned) return;
      key.clear_correction();
      v1::LedgerRow& row = rows[{host, cell.label_set, key.SerializeAsString()}];
      *row.mutable_key() = std::move(key);
      cell.sums.AddTo(*row.mutable_counts());
      row.mutable_counts()->clear_correction_micros();
    };
    RETURN_IF_ERROR(VisitCells(db_, Scope::kHost, read, true, [](int64_t) { return true; }, visit));
    RETURN_IF_ERROR(keys_.status());
    return rows;
  }

  void Note(const v1::LedgerRow& row, const v1::Counts& after, ledger::Obstacle obstacle) {
    v1::RepricedModel& model = models_[{row.key().endpoint(), row.key().model(), obstacle}];
    model.set_endpoint(row.key().endpoint());
    model.set_model(row.key().model());
    model.set_obstacle(std::string(ledger::Describe(obstacle)));
    // The two halves of a correction cancel in all but their dollars, so one half is counted.
    model.set_requests(model.requests() + std::max<int64_t>(row.counts().requests(), 0));
    const int64_t cost = row.counts().cost_micros();
    model.set_before_micros(model.before_micros() + std::max<int64_t>(cost, 0));
    model.set_after_micros(model.after_micros() + after.cost_micros() - std::min<int64_t>(cost, 0));
  }

  absl::Status Post(Grain grain, int64_t start, const Place& place, v1::LedgerKey key,
                    v1::Counts counts) {
    if (correction_.id() == 0) {
      ASSIGN_OR_RETURN(const auto next,
                       db_.QueryInt("SELECT COALESCE(MAX(id), 0) + 1 FROM corrections"));
      correction_.set_id(next.value_or(1));
    }
    const auto& [host, label_set, bytes] = place;
    key.set_correction(correction_.id());
    counts.set_correction_micros(counts.cost_micros());
    correction_.set_cost_micros(correction_.cost_micros() + counts.cost_micros());
    ASSIGN_OR_RETURN(const int64_t id, keys_.Intern(key, cost_));
    const Cell cell{id, label_set, ledger::Sums(counts)};
    hosts_.Add(grain, start, host, cell);
    return rollups_.Add(grain, start, key, cell, cost_);
  }

  sql::Connection& db_;
  const v1::Pricing& pricing_;
  v1::Correction& correction_;
  const bool dry_run_;
  pricing::Catalog catalog_{{}, pricing_};
  Keys keys_{db_};
  PageEditor hosts_{db_, Scope::kHost};
  Rollups rollups_{db_, keys_};
  Cost cost_;
  int64_t remainder_ = 0;
  size_t rows_seen_ = 0;
  std::map<std::tuple<std::string, std::string, ledger::Obstacle>, v1::RepricedModel> models_;
};

// Works through the finest rows that are kept, from `progress.next` on, and moves that.
absl::Status Advance(sql::Connection& db, const ledger::Retention& retention, Corrector& corrector,
                     v1::RepriceProgress& progress) {
  while (progress.next() < progress.to() && !corrector.HasDoneItsShare()) {
    const Grain grain = retention.FinestKept(progress.next());
    int64_t finer_from = progress.to();
    if (grain != Grain::kMinute) finer_from = retention.minutes_since;
    if (grain == Grain::kDay) finer_from = retention.hours_since;
    // A finer horizon may lie inside a coarser row, which is then taken whole.
    const int64_t end = std::min(progress.to(), std::max(finer_from, progress.next() + 1));
    ASSIGN_OR_RETURN(const std::optional<int64_t> start,
                     NextPage(db, Scope::kHost, grain, ledger::RowStart(progress.next(), grain)));
    if (!start || *start >= end) {
      progress.set_next(end);
      continue;
    }
    RETURN_IF_ERROR(corrector.CorrectPages(grain, *start));
    progress.set_next(*start + static_cast<int64_t>(grain));
  }
  return absl::OkStatus();
}

absl::Status Record(sql::Connection& db, const v1::Correction& correction) {
  RETURN_IF_ERROR(PutCorrection(db, correction));
  if (correction.undoes() == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(v1::Correction target, GetCorrection(db, correction.undoes()));
  target.set_undone_by(correction.id());
  return PutCorrection(db, target);
}

}  // namespace

absl::StatusOr<v1::RepriceResponse> RepriceSome(sql::Connection& db,
                                                const v1::RepriceRequest& request,
                                                const v1::Pricing& pricing,
                                                const std::string& author, absl::Time now) {
  if (request.reason().size() > kMaxReasonBytes) {
    return Invalid("a reason may have at most {} bytes", kMaxReasonBytes);
  }
  ASSIGN_OR_RETURN(const ledger::Retention retention, GetRetention(db));
  const std::string version = std::to_string(Hash(pricing.SerializeAsString()));
  v1::RepriceProgress progress = request.resume();
  if (!request.has_resume()) {
    ASSIGN_OR_RETURN(progress, request.undo() != 0
                                   ? BeginUndo(db, request.undo())
                                   : BeginReprice(request.window(), now, retention));
    progress.set_next(progress.from());
    progress.set_pricing_version(version);
  } else if (progress.pricing_version() != version && request.undo() == 0) {
    return absl::AbortedError("someone has just changed the prices; reprice again");
  }

  v1::Correction correction;
  if (progress.correction() != 0) {
    ASSIGN_OR_RETURN(correction, GetCorrection(db, progress.correction()));
    if (correction.finished() || correction.undone_by() != 0) {
      return absl::AbortedError("someone else has just finished or undone this correction");
    }
  } else {
    correction.set_from(Instant(progress.from()));
    correction.set_to(Instant(progress.to()));
    correction.set_create_time(ledger::FormatInstant(now));
    correction.set_author(author);
    correction.set_undoes(request.undo());
    correction.set_reason(std::string(Trim(request.reason())));
    if (correction.reason().empty()) {
      correction.set_reason(request.undo() != 0 ? "undone" : "repriced at the prices of that day");
    }
  }

  v1::RepriceResponse response;
  Corrector corrector(db, pricing, correction, request.dry_run());
  RETURN_IF_ERROR(Advance(db, retention, corrector, progress));
  RETURN_IF_ERROR(corrector.Finish(response));
  correction.set_finished(progress.next() >= progress.to());
  if (correction.id() != 0 && !request.dry_run()) {
    RETURN_IF_ERROR(Record(db, correction));
    progress.set_correction(correction.id());
    *response.mutable_correction() = correction;
  }
  if (!correction.finished()) *response.mutable_resume() = progress;
  response.set_from(correction.from());
  response.set_to(correction.to());
  return response;
}

absl::StatusOr<std::vector<v1::Correction>> ListCorrections(sql::Connection& db) {
  return QueryMessages<v1::Correction>(db,
                                       "SELECT body FROM corrections ORDER BY id DESC LIMIT 1000");
}

}  // namespace secateur::server
