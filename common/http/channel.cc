#include "common/http/channel.h"

#include <algorithm>
#include <array>

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/uio.h>

#include "common/base/status.h"
#include "common/system/platform.h"

namespace secateur::http {
namespace {

// So that one call never holds up an event loop for long.
constexpr size_t kMaxTransferBytes = 512 << 10;
constexpr size_t kRecordBytes = SSL3_RT_MAX_PLAIN_LENGTH;
constexpr size_t kRecordsPerSend = 15;

void Advance(std::span<std::string_view>& pieces, size_t bytes) {
  while (!pieces.empty() && bytes >= pieces.front().size()) {
    bytes -= pieces.front().size();
    pieces = pieces.subspan(1);
  }
  if (bytes > 0) pieces.front().remove_prefix(bytes);
}

absl::Status Closed() { return absl::UnavailableError("the connection was closed"); }

// Lent to whichever channel is encrypting, so that an idle one holds no buffer.
thread_local std::string spare_records;

}  // namespace

// OpenSSL's way to the socket. Its own would make a system call for each record, and raise SIGPIPE.
struct ChannelBio {
  static Channel& Of(BIO* bio) { return *static_cast<Channel*>(BIO_get_data(bio)); }

  static int Read(BIO* bio, char* data, size_t capacity, size_t* size) {
    BIO_clear_retry_flags(bio);
    const Flow flow = Of(bio).Receive({data, capacity}, *size);
    if (flow == Flow::kBlocked) BIO_set_retry_read(bio);
    return flow == Flow::kDone ? 1 : 0;
  }

  static int Write(BIO* bio, const char* data, size_t size, size_t* written) {
    Of(bio).records_.append(data, size);
    *written = size;
    return 1;
  }

  static long Control(BIO* bio, int command, long /*number*/, void* /*pointer*/) {
    return command == BIO_CTRL_FLUSH || (command == BIO_CTRL_EOF && Of(bio).closed_) ? 1 : 0;
  }

  static BIO* New(Channel& channel) {
    static BIO_METHOD* const method = [] {
      BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "channel");
      BIO_meth_set_read_ex(made, Read);
      BIO_meth_set_write_ex(made, Write);
      BIO_meth_set_ctrl(made, Control);
      return made;
    }();
    BIO* bio = BIO_new(method);
    BIO_set_data(bio, &channel);
    BIO_set_init(bio, 1);
    return bio;
  }
};

Channel::Channel(Socket socket) : socket_(std::move(socket)), tls_(nullptr, SSL_free) {}

Channel::~Channel() = default;

void Channel::StartTls(const TlsContext& context) {
  tls_.reset(SSL_new(context.get()));
  BIO* bio = ChannelBio::New(*this);
  SSL_set_bio(tls_.get(), bio, bio);
}

void Channel::AcceptTls(const TlsContext& context) {
  StartTls(context);
  SSL_set_accept_state(tls_.get());
}

void Channel::ConnectTls(const TlsContext& context, const std::string& host) {
  StartTls(context);
  SSL_set_connect_state(tls_.get());
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls_.get()), host.c_str()) != 1) {
    SSL_set_tlsext_host_name(tls_.get(), host.c_str());
    SSL_set_hostflags(tls_.get(), X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    SSL_set1_host(tls_.get(), host.c_str());
  }
  ERR_clear_error();
}

Flow Channel::Handshake() {
  if (!tls_) return Flow::kDone;
  const int result = SSL_do_handshake(tls_.get());
  if (result == 1) return FlushRecords();
  if (TlsOutcome(result) == Flow::kBlocked) {
    const Flow flushed = FlushRecords();
    return flushed == Flow::kDone ? Flow::kBlocked : flushed;
  }
  const long verdict = SSL_get_verify_result(tls_.get());
  absl::Status cause =
      verdict == X509_V_OK
          ? Within("TLS handshake", error_)
          : absl::UnauthenticatedError(fmt::format("its certificate is not trusted: {}",
                                                   X509_verify_cert_error_string(verdict)));
  FlushRecords();  // The alert that tells the peer why.
  return Fail(std::move(cause));
}

Flow Channel::Read(std::span<char> into, size_t& size) {
  into = into.first(std::min(into.size(), kMaxTransferBytes));
  if (!tls_) return Receive(into, size);
  size = 0;
  Flow flow = Flow::kBlocked;
  while (size < into.size() && (readable_ || SSL_has_pending(tls_.get()) == 1)) {
    size_t decrypted = 0;
    const int result = SSL_read_ex(tls_.get(), &into[size], into.size() - size, &decrypted);
    if (result != 1) {
      flow = TlsOutcome(result);
      break;
    }
    size += decrypted;
  }
  // A failure that follows some data comes again on the next call.
  return size > 0 ? Flow::kDone : flow;
}

Flow Channel::Write(std::span<std::string_view>& pieces) {
  Advance(pieces, 0);
  if (!tls_) return Send(pieces);
  if (records_.empty()) {
    records_.swap(spare_records);
    Encrypt(pieces);
    if (records_.empty() && !pieces.empty()) return Fail(absl::UnavailableError(TakeTlsError()));
  }
  const Flow flow = FlushRecords();
  return flow == Flow::kDone && !pieces.empty() ? Flow::kMore : flow;
}

void Channel::EndOutput() {
  if (tls_) {
    SSL_shutdown(tls_.get());
    ERR_clear_error();
    FlushRecords();
  }
  shutdown(socket_.descriptor(), SHUT_WR);
}

// An orderly close acknowledges all that its sender had received. A reset does not.
bool Channel::ClosedBefore(uint64_t sent) const {
  return sent_ == sent || (closed_ && !broken_ &&
                           platform::UnacknowledgedBytes(socket_.descriptor()) >= sent_ - sent);
}

Flow Channel::Fail(absl::Status error) {
  error_ = std::move(error);
  return Flow::kFailed;
}

Flow Channel::FailWith(int error) {
  // EPIPE is what writing gets after the peer's orderly close.
  if (error == EPIPE) return Fail(Closed());
  broken_ = true;
  return Fail(SystemError(error));
}

Flow Channel::Receive(std::span<char> into, size_t& size) {
  if (!put_back_.empty()) {
    size = put_back_.copy(into.data(), into.size());
    put_back_.erase(0, size);
    return Flow::kDone;
  }
  if (!readable_) return Flow::kBlocked;
  const ssize_t result = recv(socket_.descriptor(), into.data(), into.size(), 0);
  if (result == 0) {
    if (broken_) return Flow::kFailed;
    closed_ = true;
    return Fail(Closed());
  }
  if (result < 0 && errno != EAGAIN) return FailWith(errno);
  size = result < 0 ? 0 : static_cast<size_t>(result);
  received_ += size;
  readable_ = size == into.size();
  return size > 0 ? Flow::kDone : Flow::kBlocked;
}

Flow Channel::Send(std::span<std::string_view>& pieces) {
  write_blocked_ = false;
  if (pieces.empty()) return Flow::kDone;
  std::array<iovec, 256> parts;
  size_t count = 0;
  size_t offered = 0;
  for (; count < std::min(parts.size(), pieces.size()) && offered < kMaxTransferBytes; ++count) {
    const std::string_view part = pieces[count].substr(0, kMaxTransferBytes - offered);
    parts[count] = {const_cast<char*>(part.data()), part.size()};
    offered += part.size();
  }
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = count};
  const ssize_t result = count == 1
                             ? send(socket_.descriptor(), parts[0].iov_base, offered, MSG_NOSIGNAL)
                             : sendmsg(socket_.descriptor(), &message, MSG_NOSIGNAL);
  if (result < 0 && errno != EAGAIN) return FailWith(errno);
  const size_t size = result < 0 ? 0 : static_cast<size_t>(result);
  sent_ += size;
  Advance(pieces, size);
  write_blocked_ = size < offered;
  if (write_blocked_) return Flow::kBlocked;
  return pieces.empty() ? Flow::kDone : Flow::kMore;
}

Flow Channel::FlushRecords() {
  std::string_view unsent = records_;
  std::span pieces(&unsent, unsent.empty() ? 0 : 1);
  const Flow flow = Send(pieces);
  records_.erase(0, records_.size() - (pieces.empty() ? 0 : unsent.size()));
  if (records_.empty()) {
    if (records_.capacity() > spare_records.capacity()) records_.swap(spare_records);
    records_.shrink_to_fit();
  }
  return flow;
}

// Short pieces share a record: each costs a header, a tag and the cipher's set-up.
void Channel::Encrypt(std::span<std::string_view>& pieces) {
  std::array<char, kRecordBytes> joined;
  for (size_t records = 0; records < kRecordsPerSend && !pieces.empty(); ++records) {
    std::string_view record = pieces.front().substr(0, kRecordBytes);
    if (record.size() < kRecordBytes && pieces.size() > 1) {
      size_t size = 0;
      for (size_t i = 0; i < pieces.size() && size < kRecordBytes; ++i) {
        size += pieces[i].copy(&joined[size], kRecordBytes - size);
      }
      record = {joined.data(), size};
    }
    if (SSL_write(tls_.get(), record.data(), static_cast<int>(record.size())) <= 0) return;
    Advance(pieces, record.size());
  }
}

Flow Channel::TlsOutcome(int result) {
  if (SSL_want_read(tls_.get()) && BIO_should_retry(SSL_get_rbio(tls_.get()))) {
    return Flow::kBlocked;
  }
  if (SSL_get_error(tls_.get(), result) == SSL_ERROR_ZERO_RETURN && !broken_) {
    closed_ = true;
    Fail(Closed());
  }
  const std::string cause = TakeTlsError();
  if (error_.ok()) {
    tls_failed_ = true;
    Fail(absl::UnavailableError(cause));
  }
  // No socket event may follow, so the next read must not wait for one.
  readable_ = true;
  return Flow::kFailed;
}

}  // namespace secateur::http
