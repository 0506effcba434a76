#include "demo/standin/provider.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <stdexcept>

#include <absl/time/clock.h>
#include <boost/json/monotonic_resource.hpp>

#include "common/base/status.h"
#include "common/codec/decoder.h"
#include "common/codec/encoder.h"
#include "demo/standin/cache.h"
#include "demo/standin/reports.h"
#include "demo/standin/vendor.h"

namespace secateur::standin {
namespace {

const Vendor& VendorOf(Dialect dialect) {
  static constexpr const Vendor* kVendors[] = {&kMessagesVendor, &kChatVendor, &kResponsesVendor,
                                               &kGeminiVendor, &kConverseVendor};
  return *kVendors[static_cast<size_t>(dialect)];
}

Json ErrorBody(const RequestPath& route, int status, std::string_view message) {
  const Dialect shape = route.cloud == Cloud::kBedrock ? Dialect::kConverse : route.dialect;
  return VendorOf(shape).error(status, message);
}

Event StreamError(const RequestPath& route) {
  constexpr std::string_view kMessage = "Overloaded";
  Event event{"", ErrorBody(route, 529, kMessage), true};
  if (route.cloud == Cloud::kBedrock) {
    event.name = "modelStreamErrorException";
  } else if (route.dialect == Dialect::kMessages) {
    event.name = "error";
  } else if (route.dialect == Dialect::kResponses) {
    event.name = "error";
    event.data = Object{{"type", "error"}, {"code", "server_error"}, {"message", kMessage}};
  }
  return event;
}

Response WholeResponse(int status, const Json& body) {
  return {status, {{"Content-Type", "application/json"}}, {{Print(body)}}};
}

Response Refuse(const RequestPath& route, int status, std::string_view message, Receipt& receipt) {
  receipt.error = message;
  return WholeResponse(status, ErrorBody(route, status, message));
}

Response Render(const Reply& reply) {
  const RequestPath& route = reply.incoming.route;
  const Vendor& vendor = VendorOf(route.dialect);
  if (!reply.prompt.question.streamed) return WholeResponse(200, vendor.whole(reply));
  std::vector<Event> events = vendor.stream(reply);
  if (reply.answer.fail) {
    events.resize(std::min<size_t>(events.size(), reply.answer.at_chunk));
    events.push_back(StreamError(route));
  }
  Response response{.headers = {{"Content-Type", std::string(ContentType(route.framing))}},
                    .streamed = true};
  for (std::string& piece : Frame(route.framing, events)) {
    response.chunks.push_back({std::move(piece)});
  }
  return response;
}

void ApplyDelivery(const Answer& answer, codec::Coding coding, Response& response) {
  response.headers.insert(response.headers.end(), answer.headers.begin(), answer.headers.end());
  if (coding != codec::Coding::kIdentity) {
    using enum codec::Encoder::Then;
    response.headers.emplace_back("Content-Encoding", answer.encoding);
    const std::unique_ptr<codec::Encoder> encoder = codec::Encoder::Create(coding);
    for (Chunk& chunk : response.chunks) {
      const std::string plain = std::exchange(chunk.bytes, "");
      encoder->Write(plain, &chunk == &response.chunks.back() ? kEnd : kFlush, chunk.bytes);
    }
  }
  const size_t at = std::min<size_t>(answer.at_chunk, response.chunks.size() - 1);
  response.chunks[at].pause = absl::Milliseconds(answer.pause_ms);
  response.chunks[at].held = answer.hold;
  if (answer.break_off) {
    response.chunks.resize(at + 1);
    response.chunks.back().bytes.clear();
    response.breaks_off = true;
  }
}

absl::StatusOr<std::string> DecodedBody(const Request& request, const RequestPath& route) {
  const auto coding = codec::ParseCoding(FindHeader(request.headers, "content-encoding"));
  if (!coding) return Invalid("unknown content encoding");
  return codec::Decode(*coding, request.body, route.LargestBody());
}

absl::Status ReadPrompt(const Incoming& incoming, const Options& options, Prompt& prompt) {
  const RequestPath& route = incoming.route;
  Question& question = prompt.question;
  question.dialect = route.dialect;
  question.model = route.model.empty() ? Text(At(incoming.body, "model")) : route.model;
  question.streamed = route.streamed.value_or(IsTrue(At(incoming.body, "stream")));
  question.counts_tokens = route.counts_tokens;
  if (question.model.empty()) return Invalid("model: Field required");
  if (const auto alias = options.aliases.find(question.model); alias != options.aliases.end()) {
    question.model = alias->second;
  }
  prompt.model = DescribeModel(question.model);
  prompt.model.loads_tools &= options.deferral != Deferral::kRefused;
  prompt.ignores_deferral = options.deferral == Deferral::kIgnored;
  RETURN_IF_ERROR(VendorOf(route.dialect).read(incoming, prompt));
  prompt.wants_no_output &= !options.ignores_token_limit;
  const auto marked = [](const Block& block) { return block.breakpoint != Breakpoint::kNone; };
  if (options.refuses_cache_markers && std::ranges::any_of(prompt.blocks, marked)) {
    return Invalid("cache_control: Extra inputs are not permitted");
  }
  return absl::OkStatus();
}

void Add(const Receipt& receipt, Bill& bill) {
  if (receipt.status != 200) ++bill.refused_requests;
  if (receipt.status != 200 || receipt.question.counts_tokens) return;
  ++bill.requests;
  bill.unpriced_requests += receipt.nanos ? 0 : 1;
  bill.nanos += receipt.nanos.value_or(0);
  bill.tokens += receipt.tokens;
}

}  // namespace

class Provider::Impl {
 public:
  explicit Impl(Options given) : options(std::move(given)), counter_(options.count_tokens) {
    if (!options.clock) options.clock = absl::Now;
  }

  Response Handle(const Request& request, Receipt& receipt) {
    if (std::optional<Response> report = reports_.Handle(request)) return *std::move(report);
    const uint64_t id = Mix(options.seed, ++handled_);
    const std::optional<RequestPath> route = FindRoute(request.target);
    Response response = route && request.method == "POST"
                            ? Serve(*route, request, id, receipt)
                            : Refuse(RequestPath(), 404, "Not found", receipt);
    response.headers.emplace_back("request-id", fmt::format("req_{:016x}", id));
    receipt.status = response.status;
    Add(receipt, bill);
    reports_.Note(options.clock(), receipt);
    if (options.log_limit > 0) {
      if (log.size() == options.log_limit) log.pop_front();
      log.push_back({request, response, receipt});
    }
    return response;
  }

  // Guards all the rest.
  std::mutex mutex;
  Options options;
  PromptCache cache;
  Bill bill;
  std::deque<LogEntry> log;

 private:
  Response Serve(const RequestPath& route, const Request& request, uint64_t id, Receipt& receipt) {
    const absl::StatusOr<std::string> text = DecodedBody(request, route);
    if (!text.ok()) {
      const int status = absl::IsResourceExhausted(text.status()) ? 413 : 400;
      return Refuse(route, status, Message(text.status()), receipt);
    }
    receipt.bytes = std::ssize(*text);
    boost::json::monotonic_resource arena(2 * text->size());
    const absl::StatusOr<Json> body = Parse(*text, &arena);
    if (!body.ok()) return Refuse(route, 400, Message(body.status()), receipt);

    const Incoming incoming{route, request.headers, *body};
    Prompt prompt(counter_);
    const absl::Status read = ReadPrompt(incoming, options, prompt);
    receipt.question = prompt.question;
    if (!read.ok()) return Refuse(route, 400, Message(read), receipt);
    const ThinkingCheck check = CheckThinking(prompt, options.tolerates_stale_thinking);
    receipt.stale_thinking_blocks = static_cast<int>(check.stale_paths.size());
    if (!check.status.ok()) return Refuse(route, 400, Message(check.status), receipt);

    absl::StatusOr<Answer> answer = ChooseAnswer(request, prompt.question);
    if (!answer.ok()) return Refuse(route, 400, Message(answer.status()), receipt);
    if (prompt.wants_no_output && answer->status == 200) {
      *answer = {.text = "", .think = false, .headers = answer->headers};
    }
    const std::optional<codec::Coding> coding = codec::ParseCoding(answer->encoding);
    if (!coding) return Refuse(route, 400, "the answer's encoding is unknown", receipt);
    Response response = answer->status == 200
                            ? Render(Compose({incoming, prompt, *answer, check, id}, receipt))
                            : Refuse(route, answer->status, answer->text, receipt);
    ApplyDelivery(*answer, *coding, response);
    return response;
  }

  absl::StatusOr<Answer> ChooseAnswer(const Request& request, const Question& question) const {
    Answer answer;
    if (const std::string_view asked = FindHeader(request.headers, kAnswerHeader); !asked.empty()) {
      ASSIGN_OR_RETURN(answer, AnswerFromJson(asked));
    } else if (options.script && !question.counts_tokens) {
      answer = options.script(question);
    }
    for (const std::string& tool : answer.needs) {
      if (!question.Offers(tool)) return Invalid("Tool '{}' not found in provided tools", tool);
    }
    for (const std::string& tool : answer.sees) {
      if (!question.Shows(tool)) return Invalid("the model cannot see the tool '{}'", tool);
    }
    return answer;
  }

  // Thinks, uses the cache and charges.
  Reply Compose(Reply reply, Receipt& receipt) {
    const Prompt& prompt = reply.prompt;
    if (prompt.question.counts_tokens) return reply;
    const absl::Time now = options.clock();
    reply.created = absl::ToUnixSeconds(now);
    const bool thinks_unasked = prompt.model.binding != Binding::kNone || prompt.model.signs_calls;
    if (reply.answer.think.value_or(thinks_unasked && !prompt.thinking_disabled)) {
      reply.signature = SignThinking(prompt, reply.check, reply.id);
      reply.thinking_tokens = counter_.OfText(kThought);
    }
    reply.tokens = cache.Serve(prompt, now);
    reply.tokens.output = (prompt.wants_no_output ? 0 : 1) + reply.thinking_tokens +
                          counter_.OfText(reply.answer.text);
    for (const Call& call : reply.answer.calls) {
      reply.tokens.output += counter_.OfText(call.tool + call.arguments);
    }
    receipt.tokens = reply.tokens;
    receipt.nanos = Charge(prompt.question.model, reply.tokens);
    return reply;
  }

  TokenCounter counter_;
  Reports reports_;
  uint64_t handled_ = 0;
};

Provider::Provider(Options options) : impl_(std::make_unique<Impl>(std::move(options))) {}

Provider::~Provider() = default;

Response Provider::Handle(const Request& request, Receipt* receipt) {
  const std::lock_guard lock(impl_->mutex);
  Receipt own;
  Response response = impl_->Handle(request, own);
  if (receipt != nullptr) *receipt = std::move(own);
  return response;
}

void Provider::SetScript(Script script) {
  const std::lock_guard lock(impl_->mutex);
  impl_->options.script = std::move(script);
}

void Provider::ForgetCache() {
  const std::lock_guard lock(impl_->mutex);
  impl_->cache = {};
}

Bill Provider::GetBill() const {
  const std::lock_guard lock(impl_->mutex);
  return impl_->bill;
}

std::vector<LogEntry> Provider::Log() const {
  const std::lock_guard lock(impl_->mutex);
  return {impl_->log.begin(), impl_->log.end()};
}

LogEntry Provider::Last() const {
  const std::lock_guard lock(impl_->mutex);
  if (impl_->log.empty()) throw std::out_of_range("the stand-in has received no request");
  return impl_->log.back();
}

}  // namespace secateur::standin
