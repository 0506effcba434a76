#include "common/protos/protojson.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include <absl/strings/escaping.h>
#include <google/protobuf/message.h>
#include <google/protobuf/util/json_util.h>

#include "common/base/quote.h"
#include "common/base/status.h"

namespace secateur {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;

constexpr int kSingular = -1;

void AppendMessage(const pb::Message& message, std::string& out);

void AppendText(std::string_view text, std::string& out) { out += QuoteJson(text); }

void AppendReal(double number, std::string& out) {
  out += std::isfinite(number) ? fmt::format("{}", number) : "null";
}

void AppendValue(const pb::Message& message, const Field* field, int index, std::string& out) {
  const pb::Reflection& reflection = *message.GetReflection();
#define GET(Type)                                            \
  (index == kSingular ? reflection.Get##Type(message, field) \
                      : reflection.GetRepeated##Type(message, field, index))
  switch (field->cpp_type()) {
    case Field::CPPTYPE_INT32:
      out += std::to_string(GET(Int32));
      return;
    case Field::CPPTYPE_INT64:
      out += std::to_string(GET(Int64));
      return;
    case Field::CPPTYPE_UINT32:
      out += std::to_string(GET(UInt32));
      return;
    case Field::CPPTYPE_UINT64:
      out += std::to_string(GET(UInt64));
      return;
    case Field::CPPTYPE_BOOL:
      out += GET(Bool) ? "true" : "false";
      return;
    case Field::CPPTYPE_FLOAT:
      return AppendReal(GET(Float), out);
    case Field::CPPTYPE_DOUBLE:
      return AppendReal(GET(Double), out);
    case Field::CPPTYPE_ENUM:
      return AppendText(GET(Enum)->name(), out);
    case Field::CPPTYPE_STRING:
      return AppendText(
          field->type() == Field::TYPE_BYTES ? absl::Base64Escape(GET(String)) : GET(String), out);
    case Field::CPPTYPE_MESSAGE:
      return AppendMessage(GET(Message), out);
  }
#undef GET
}

// Ends a list or object in which a comma follows each member.
void Close(char bracket, std::string& out) {
  if (out.back() == ',') out.pop_back();
  out += bracket;
}

// Sorted, because a protobuf map's order changes from run to run.
void AppendMap(const pb::Message& message, const Field* field, std::string& out) {
  std::vector<std::string> members;
  for (int i = 0; i < message.GetReflection()->FieldSize(message, field); ++i) {
    const pb::Message& entry = message.GetReflection()->GetRepeatedMessage(message, field, i);
    std::string member;
    AppendValue(entry, field->message_type()->map_key(), kSingular, member);
    if (!member.starts_with('"')) member = '"' + member + '"';
    member += ':';
    AppendValue(entry, field->message_type()->map_value(), kSingular, member);
    members.push_back(member + ',');
  }
  std::ranges::sort(members);
  out += '{';
  for (const std::string& member : members) out += member;
  Close('}', out);
}

void AppendList(const pb::Message& message, const Field* field, std::string& out) {
  out += '[';
  for (int i = 0; i < message.GetReflection()->FieldSize(message, field); ++i) {
    AppendValue(message, field, i, out);
    out += ',';
  }
  Close(']', out);
}

void AppendMessage(const pb::Message& message, std::string& out) {
  const pb::Descriptor& type = *message.GetDescriptor();
  if (type.well_known_type() != pb::Descriptor::WELLKNOWNTYPE_UNSPECIFIED) {
    std::string json;
    out += pb::util::MessageToJsonString(message, &json).ok() ? json : "null";
    return;
  }
  out += '{';
  for (int i = 0; i < type.field_count(); ++i) {
    const Field* field = type.field(i);
    if (field->has_presence() && !message.GetReflection()->HasField(message, field)) continue;
    out.append("\"").append(field->json_name()).append("\":");
    if (field->is_map()) {
      AppendMap(message, field, out);
    } else if (field->is_repeated()) {
      AppendList(message, field, out);
    } else {
      AppendValue(message, field, kSingular, out);
    }
    out += ',';
  }
  Close('}', out);
}

}  // namespace

std::string ToJson(const pb::Message& message) {
  std::string json;
  AppendMessage(message, json);
  return json;
}

absl::Status FromJson(std::string_view json, pb::Message& message) {
  const auto status = pb::util::JsonStringToMessage({json.data(), json.size()}, &message);
  if (status.ok()) return absl::OkStatus();
  return Invalid("not the JSON of a {}: {}", message.GetDescriptor()->name(),
                 std::string(status.message()));
}

}  // namespace secateur
