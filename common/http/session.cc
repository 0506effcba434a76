#include "common/http/session.h"

#include "common/base/status.h"
#include "common/http/blocking.h"
#include "common/http/message/url.h"
#include "common/system/log.h"

namespace secateur::http {
namespace {

Deadline After(std::chrono::milliseconds span) { return std::chrono::steady_clock::now() + span; }

class Session {
 public:
  Session(Connection& connection, const ListenerOptions& options, const Routes& routes)
      : connection_(connection),
        options_(options),
        routes_(routes),
        on_loopback_(IsLoopback(options.address.host)),
        peer_(connection.socket().PeerAddress()) {}

  // Returns whether the connection can carry another.
  bool ServeRequest() {
    const Deadline deadline = After(options_.timeout);
    absl::StatusOr<Request> request = ReceiveHead(deadline);
    if (!request.ok()) {
      Refuse(request.status());
      return false;
    }
    if (const std::optional<Response> refusal =
            options_.refuse ? options_.refuse(*request) : std::nullopt) {
      RespondAndEnd(*refusal);
      return false;
    }
    if (const absl::Status read = ReceiveBody(*request, deadline); !read.ok()) {
      Refuse(read);
      return false;
    }
    const Head& head = connection_.head();
    const bool keep_alive = head.http11 && head.keep_alive;
    const Response response =
        request->path == "/healthz" ? TextResponse(200, "ok\n") : routes_.Serve(*request);
    return Respond(response, keep_alive, head.method != "HEAD") && keep_alive;
  }

 private:
  absl::StatusOr<Request> ReceiveHead(Deadline deadline) {
    connection_.Expect(Incoming::kRequest);
    RETURN_IF_ERROR(Complete(connection_, deadline, [&] { return connection_.ReadHead(); }));
    const Head& head = connection_.head();
    if (!head.target.starts_with('/')) return Invalid("the request's target must be a path");
    if (on_loopback_ && IsForeign(head.Find("host"), head.Find("origin"))) {
      return absl::PermissionDeniedError("only a loopback Host and Origin are served here");
    }
    const size_t question = head.target.find('?');
    Request request{.method = std::string(head.method),
                    .target = std::string(head.target),
                    .path = PercentDecode(head.target.substr(0, question)),
                    .peer = peer_.host,
                    .peer_port = peer_.port};
    if (question != std::string_view::npos)
      request.query = ParseQuery(head.target.substr(question + 1));
    for (const Field& field : head.fields) request.headers.emplace_back(field.name, field.value);
    return request;
  }

  absl::Status ReceiveBody(Request& request, Deadline deadline) {
    const Head& head = connection_.head();
    if (head.ExpectsContinue() && head.content_length.value_or(0) <= options_.max_body_bytes) {
      Write({kContinue});
    }
    ASSIGN_OR_RETURN(request.body, ReadWholeBody(connection_, options_.max_body_bytes, deadline));
    return absl::OkStatus();
  }

  void Refuse(const absl::Status& cause) {
    const int status = absl::IsInvalidArgument(cause)     ? 400
                       : absl::IsPermissionDenied(cause)  ? 403
                       : absl::IsResourceExhausted(cause) ? 413
                       : absl::IsOutOfRange(cause)        ? 431
                                                          : 0;
    if (status == 0) return;  // The caller has left, or is silent.
    RespondAndEnd(TextResponse(status, fmt::format("{}\n", Message(cause))));
  }

  void RespondAndEnd(const Response& response) {
    Respond(response, false, true);
    // Closing with input unread would reset the connection, and could lose the answer.
    connection_.EndOutput();
    const Deadline deadline = After(std::chrono::seconds(2));
    do {
      connection_.DropUnread();
    } while (std::chrono::steady_clock::now() < deadline &&
             Complete(connection_, deadline, [&] { return connection_.Fill(); }).ok());
  }

  bool Respond(const Response& response, bool keep_alive, bool with_body) {
    std::string head = StatusLine(response.status);
    for (const auto& [name, value] : response.headers) {
      // A line break would let a caller's text add headers of its own.
      if ((name + value).find_first_of("\r\n") == std::string::npos) AppendField(head, name, value);
    }
    if (response.take_over) {
      if (Write({head, kCrlf})) response.take_over(connection_);
      return false;
    }
    const bool chunked = response.stream && connection_.head().http11;
    if (response.status == 204 || response.status == 304) {
      with_body = false;
    } else if (chunked) {
      AppendField(head, "Transfer-Encoding", "chunked");
    } else if (!response.stream) {
      AppendField(head, "Content-Length", std::to_string(response.body.size()));
    }
    if (!keep_alive) AppendField(head, "Connection", "close");
    head += kCrlf;
    if (!with_body) return Write({head});
    if (!response.stream) return Write({head, response.body});
    return Write({head}) && Stream(response, chunked) && (!chunked || Write({kLastChunk}));
  }

  bool Stream(const Response& response, bool chunked) {
    bool open = true;
    try {
      response.stream([&](std::string_view piece) {
        connection_.MarkReadable();
        open = open && connection_.Fill() != Flow::kFailed &&
               (piece.empty() ||
                (chunked ? Write({ChunkLine(piece.size()), piece, kCrlf}) : Write({piece})));
        return open;
      });
    } catch (const std::exception& error) {
      log::Error("a streamed answer broke off: {}", error.what());
      return false;
    }
    return open;
  }

  bool Write(std::vector<std::string_view> pieces) {
    return WriteAll(connection_, std::move(pieces), options_.timeout).ok();
  }

  Connection& connection_;
  const ListenerOptions& options_;
  const Routes& routes_;
  const bool on_loopback_;
  const Address peer_;
};

}  // namespace

void ServeConnection(Connection& connection, const ListenerOptions& options, const Routes& routes) {
  if (!Complete(connection, After(options.timeout), [&] { return connection.Handshake(); }).ok()) {
    return;
  }
  Session session(connection, options, routes);
  while (session.ServeRequest()) {
  }
  connection.EndOutput();
}

}  // namespace secateur::http
