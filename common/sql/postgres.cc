#include "common/sql/postgres.h"

#include <chrono>
#include <deque>
#include <memory>
#include <numeric>
#include <unordered_map>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <poll.h>

#include "common/base/hash.h"
#include "common/base/status.h"
#include "common/sql/postgres_batch.h"
#include "common/sql/postgres_dialect.h"
#include "common/sql/postgres_link.h"
#include "common/sql/postgres_values.h"

namespace secateur::sql {
namespace {

constexpr int kBinary = 1;
constexpr int kRowsAtOnce = 2000;
constexpr std::chrono::minutes kLongestWait(2);
constexpr int kPollMilliseconds = 250;

// Less than libpq sends unasked. A session that has half a pipeline does not count as idle, so it
// would keep its locks if this process froze.
constexpr int kMaxQueuedBytes = 48 << 10;
constexpr int kStatementBytes = 40;
constexpr int kParameterBytes = 6;
constexpr size_t kMaxBatchBytes = 1 << 20;

// The first number of each advisory lock spells "seca".
constexpr const char* kLockAlone = "SELECT pg_advisory_xact_lock(1936024417, 1)";
constexpr const char* kLockAlongside = "SELECT pg_advisory_xact_lock_shared(1936024417, 1)";
constexpr const char* kLockExcluding = "SELECT pg_advisory_xact_lock(1936024417, 2)";

// Statements queue up in libpq's pipeline until an answer is needed. Any failure aborts
// PostgreSQL's transaction, so after the first every call fails, and the pool drops the connection.
class PostgresConnection final : public Connection {
 public:
  explicit PostgresConnection(Link link) : link_(std::move(link)) {}

  absl::Status EnterPipeline() {
    return Check(PQsetnonblocking(link_.get(), 1) == 0 && PQenterPipelineMode(link_.get()) == 1);
  }

  Engine engine() const override { return Engine::kPostgres; }

  absl::Status Query(std::string_view sql, Values values, Visit visit) override {
    RETURN_IF_ERROR(failure_);
    if (!expected_.empty()) {
      TakeFingerprint(sql, values, fingerprint_);
      if (const auto node = expected_.extract(fingerprint_)) {
        const auto& [batch, run] = node.mapped();
        // PostgreSQL works on whatever else is expected while the caller works on this.
        if (!reads_.empty() || batch->send > sends_) {
          RETURN_IF_ERROR(QueueBatches());
          if (queued_bytes_ > 0) RETURN_IF_ERROR(Send());
        }
        RETURN_IF_ERROR(Await(batch->send));
        batch->VisitRowsOf(run, visit);
        return absl::OkStatus();
      }
    }
    Result result;
    RETURN_IF_ERROR(QueueInOrder(sql, values, &result));
    RETURN_IF_ERROR(Drain());
    VisitRows(result.get(), visit);
    return absl::OkStatus();
  }

  absl::Status Scan(std::string_view sql, Values values, Visit visit) override {
    const std::string cursor = fmt::format("scan{}", open_scans_++);
    RETURN_IF_ERROR(
        Execute(fmt::format("DECLARE {} NO SCROLL CURSOR FOR {}", cursor, sql), values));
    // Never prepared, since its columns differ from one scan to the next.
    const std::string fetch = fmt::format("FETCH {} FROM {}", kRowsAtOnce, cursor);
    Result next;
    const auto ask = [&] {
      RETURN_IF_ERROR(Check(PQsendQueryParams(link_.get(), fetch.c_str(), 0, nullptr, nullptr,
                                              nullptr, nullptr, kBinary) == 1));
      queued_.push_back(&next);
      return Send();
    };
    RETURN_IF_ERROR(ask());
    for (bool more = true; more;) {
      RETURN_IF_ERROR(Await(sends_));
      const Result result = std::move(next);
      more = PQntuples(result.get()) == kRowsAtOnce;
      // PostgreSQL finds the next rows while these are visited.
      if (more) RETURN_IF_ERROR(ask());
      VisitRows(result.get(), visit);
    }
    --open_scans_;
    return Execute("CLOSE " + cursor, {});
  }

  absl::Status Execute(std::string_view sql, Values values) override {
    return QueueInOrder(sql, values, nullptr);
  }

  absl::Status WriteRow(std::string_view sql, Values values) override {
    RETURN_IF_ERROR(failure_);
    if (!Batch::Takes(values)) return Execute(sql, values);
    Batch& batch = *BatchFor(sql, values, writes_);
    batch.Add(values);
    if (batch.bytes() < kMaxBatchBytes) return absl::OkStatus();
    RETURN_IF_ERROR(QueueBatches());
    return Drain();
  }

  void Expect(std::string_view sql, Values values) override {
    if (!Batch::Takes(values)) return;
    TakeFingerprint(sql, values, fingerprint_);
    const auto [expected, added] = expected_.try_emplace(fingerprint_);
    if (!added) return;
    if (!writes_.empty()) QueueBatches().IgnoreError();
    const std::shared_ptr<Batch>& batch = BatchFor(sql, values, reads_);
    expected->second = {batch, batch->Add(values)};
  }

  absl::Status RunScript(std::string_view script) override {
    RETURN_IF_ERROR(QueueBatches());
    RETURN_IF_ERROR(Drain());
    RETURN_IF_ERROR(Check(PQexitPipelineMode(link_.get()) == 1));
    failure_ = RunPlainly(link_.get(), ToPostgres(script));
    return failure_.ok() ? EnterPipeline() : failure_;
  }

  absl::Status Begin(Access access) override {
    expected_.clear();
    if (access == Access::kRead) {
      RETURN_IF_ERROR(Execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", {}));
      return Drain();
    }
    // Each statement must see what was committed while this one waited for its lock.
    RETURN_IF_ERROR(Execute("BEGIN ISOLATION LEVEL READ COMMITTED", {}));
    // So that a process that freezes does not hold up the others for good.
    RETURN_IF_ERROR(Execute("SET LOCAL idle_in_transaction_session_timeout = '15s'", {}));
    RETURN_IF_ERROR(Execute(access == Access::kWrite ? kLockAlone : kLockAlongside, {}));
    return Drain();
  }

  absl::Status Exclude() override { return Execute(kLockExcluding, {}); }

  // As a session ends, its last words may come before its socket closes.
  bool lost() const override { return absl::IsUnavailable(failure_); }

 private:
  using Batches = std::vector<std::shared_ptr<Batch>>;

  static const std::shared_ptr<Batch>& BatchFor(std::string_view sql, Values values,
                                                Batches& batches) {
    for (const std::shared_ptr<Batch>& batch : batches) {
      if (batch->IsFor(sql, values)) return batch;
    }
    return batches.emplace_back(std::make_shared<Batch>(sql, values));
  }

  absl::Status QueueBatches() {
    for (Batches* batches : {&reads_, &writes_}) {
      for (const std::shared_ptr<Batch>& batch : std::exchange(*batches, {})) {
        RETURN_IF_ERROR(Queue(batch->Statement(), batch->Arrays(), &batch->result()));
        batch->send = sends_ + 1;
        queued_batches_.push_back(batch);
      }
    }
    return queued_bytes_ > kMaxQueuedBytes ? Send() : failure_;
  }

  absl::Status QueueInOrder(std::string_view sql, Values values, Result* result) {
    RETURN_IF_ERROR(QueueBatches());
    const Parameters parameters(values);
    if (queued_bytes_ + BytesOf(parameters) > kMaxQueuedBytes) RETURN_IF_ERROR(Drain());
    return Queue(sql, parameters, result);
  }

  static int BytesOf(const Parameters& parameters) {
    return std::accumulate(parameters.lengths.begin(), parameters.lengths.end(),
                           kStatementBytes + kParameterBytes * parameters.count());
  }

  // Await puts its result into `result`, unless that is null.
  absl::Status Queue(std::string_view sql, const Parameters& parameters, Result* result) {
    RETURN_IF_ERROR(failure_);
    queued_bytes_ += BytesOf(parameters);

    const auto [statement, added] = statements_.try_emplace(parameters.Signature(sql));
    std::string& name = statement->second;
    if (added) {
      // By its text, so that behind a pooler that swaps sessions no name means another statement.
      name = fmt::format("s{:x}", Hash(statement->first));
      RETURN_IF_ERROR(Check(PQsendPrepare(link_.get(), name.c_str(), ToPostgres(sql).c_str(),
                                          parameters.count(), parameters.types.data()) == 1));
      queued_.push_back(nullptr);
    }
    queued_.push_back(result);
    return Check(PQsendQueryPrepared(link_.get(), name.c_str(), parameters.count(),
                                     parameters.data.data(), parameters.lengths.data(),
                                     parameters.formats.data(), kBinary) == 1);
  }

  absl::Status Drain() {
    RETURN_IF_ERROR(Send());
    return Await(sends_);
  }

  // Sends all that is queued, so that no half of a pipeline is left behind.
  absl::Status Send() {
    RETURN_IF_ERROR(failure_);
    queued_bytes_ = 0;
    ++sends_;
    RETURN_IF_ERROR(Check(PQpipelineSync(link_.get()) == 1));
    return Exchange([](bool all_sent) { return all_sent; });
  }

  // Waits for the answers to every send up to that one.
  absl::Status Await(uint64_t send) {
    RETURN_IF_ERROR(failure_);
    while (sends_answered_ < send) {
      if (PQisBusy(link_.get()) != 0) {
        RETURN_IF_ERROR(Exchange([this](bool) { return PQisBusy(link_.get()) == 0; }));
      }
      Result result(PQgetResult(link_.get()));
      const ExecStatusType status = PQresultStatus(result.get());
      if (status == PGRES_PIPELINE_SYNC) {
        ++sends_answered_;
        continue;
      }
      if (queued_.empty() || (result && status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK)) {
        return failure_ = FailureOf(link_.get(), result.get());
      }
      // A null follows each statement's result.
      if (!result) {
        queued_.pop_front();
      } else if (queued_.front() != nullptr) {
        *queued_.front() = std::move(result);
      }
    }
    std::erase_if(queued_batches_, [&](const auto& batch) { return batch->send <= send; });
    return absl::OkStatus();
  }

  // It reads while it writes, or each end could wait for the other to read.
  absl::Status Exchange(absl::FunctionRef<bool(bool all_sent)> is_done) {
    const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
    while (true) {
      const int unsent = PQflush(link_.get());
      RETURN_IF_ERROR(Check(unsent >= 0));
      if (is_done(unsent == 0)) return absl::OkStatus();
      pollfd socket{.fd = PQsocket(link_.get()),
                    .events = static_cast<short>(unsent > 0 ? POLLIN | POLLOUT : POLLIN)};
      poll(&socket, 1, kPollMilliseconds);
      RETURN_IF_ERROR(Check(PQconsumeInput(link_.get()) == 1));
      if (std::chrono::steady_clock::now() > deadline) {
        return failure_ = absl::DeadlineExceededError("PostgreSQL: no answer for two minutes");
      }
    }
  }

  absl::Status Check(bool succeeded) {
    if (!succeeded) failure_ = FailureOf(link_.get(), nullptr);
    return failure_;
  }

  const Link link_;
  absl::Status failure_;
  // Their names, by Parameters::Signature.
  std::unordered_map<std::string, std::string> statements_;
  std::deque<Result*> queued_;
  int queued_bytes_ = 0;
  uint64_t sends_ = 0;
  uint64_t sends_answered_ = 0;
  // Those that are not queued yet, of which every read came before every write; and those that are.
  Batches reads_;
  Batches writes_;
  Batches queued_batches_;
  // Each expected query's batch and run, by its fingerprint.
  absl::flat_hash_map<std::string, std::pair<std::shared_ptr<Batch>, int>> expected_;
  std::string fingerprint_;
  int open_scans_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> OpenPostgres(const std::string& url) {
  RETURN_IF_ERROR(CheckUrl(url));
  return std::make_unique<Database>([url]() -> absl::StatusOr<std::unique_ptr<Connection>> {
    ASSIGN_OR_RETURN(Link link, Dial(url));
    auto connection = std::make_unique<PostgresConnection>(std::move(link));
    RETURN_IF_ERROR(connection->EnterPipeline());
    return connection;
  });
}

}  // namespace secateur::sql
