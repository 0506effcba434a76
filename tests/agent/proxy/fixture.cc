#include "tests/agent/proxy/fixture.h"

#include <future>

namespace secateur::agent {

class FakeExchange final : public Exchange {
 public:
  FakeExchange(FakeInterceptor& owner, const RequestHead& head)
      : owner_(owner),
        transcript_{.path = std::string(head.path)},
        may_edit_(head.signed_again ||
                  !FindHeader(head.headers, "authorization").starts_with("AWS4-")) {}

  Outgoing OnRequest(std::string_view body) override {
    if (owner_.on_request) owner_.on_request(body);
    transcript_.request_size = body.size();
    transcript_.request = body.substr(0, 1000);
    if (!may_edit_) return {};
    for (size_t cut = 0; (cut = body.find("CUT")) != std::string_view::npos;) {
      pieces_.push_back(body.substr(0, cut));
      body.remove_prefix(cut + 3);
    }
    if (!pieces_.empty()) pieces_.push_back(body);
    return pieces_;
  }
  void OnRequestUnread(FailOpen reason) override {
    transcript_.request = fmt::format("unread: {}", NameOf(reason));
  }
  bool MayResend(int status) const override { return status == 400; }
  std::optional<Outgoing> OnRejection(int /*status*/, std::string_view answer) override {
    transcript_.rejections.emplace_back(answer);
    return answer.find("resend") != std::string_view::npos ? std::optional(Outgoing())
                                                           : std::nullopt;
  }
  bool OnResponseHead(const ResponseHead& head) override {
    transcript_.status = head.status;
    return true;
  }
  void OnResponseData(std::string_view data) override { transcript_.response += data; }
  void OnEnd(Ending ending) override {
    transcript_.ending = ending;
    const std::lock_guard lock(owner_.mutex_);
    owner_.ended_.push_back(std::move(transcript_));
  }

 private:
  FakeInterceptor& owner_;
  Transcript transcript_;
  const bool may_edit_;
  std::vector<std::string_view> pieces_;
};

std::unique_ptr<Exchange> FakeInterceptor::Begin(const RequestHead& head) {
  return head.path.ends_with("/messages") || head.on_websocket
             ? std::make_unique<FakeExchange>(*this, head)
             : nullptr;
}

bool FakeInterceptor::ReadsWebSocket(const RequestHead& head) const {
  return head.path.ends_with("/responses");
}

std::string FakeInterceptor::ErrorBody(const RequestHead& head, int status,
                                       std::string_view message) const {
  return fmt::format("[{} {}] {}", head.path, status, message);
}

Transcript FakeInterceptor::Next() {
  Transcript next;
  EXPECT_TRUE(testing::WaitUntil([&] {
    const std::lock_guard lock(mutex_);
    if (ended_.empty()) return false;
    next = std::move(ended_.front());
    ended_.erase(ended_.begin());
    return true;
  }));
  return next;
}

std::string Post(std::string_view body, std::string_view headers, std::string_view path) {
  return fmt::format("POST {} HTTP/1.1\r\nHost: localhost\r\n{}Content-Length: {}\r\n\r\n{}", path,
                     headers, body.size(), body);
}

std::string Answer(std::string_view body, std::string_view headers, std::string_view status) {
  return fmt::format("HTTP/1.1 {}\r\n{}Content-Length: {}\r\n\r\n{}", status, headers, body.size(),
                     body);
}

std::string Chunk(std::string_view data) {
  return fmt::format("{:x}\r\n{}\r\n", data.size(), data);
}

ProxyTest::ProxyTest()
    : options_{.listen = {.host = "127.0.0.1"},
               .settings = {.upstreams = {{"up", {.address = upstream_.address()}}}},
               .threads = 1} {}

testing::Wire ProxyTest::Connect() {
  if (!proxy_) proxy_ = Proxy::Start(options_, interceptor_).value();
  return testing::Wire::To(proxy_->address());
}

testing::Wire ProxyTest::Deliver(testing::Wire& client, std::string_view request) {
  auto sending = std::async([&] { client.Send(request); });
  testing::Wire server = upstream_.Accept();
  delivered_ = server.Read();
  sending.get();
  return server;
}

testing::WireMessage ProxyTest::AnswerTo(std::string_view request) {
  testing::Wire client = Connect();
  client.Send(request);
  return client.Read();
}

}  // namespace secateur::agent
