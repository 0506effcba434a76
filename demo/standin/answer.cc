#include "demo/standin/answer.h"

#include <algorithm>

#include "common/base/status.h"
#include "demo/standin/json.h"

namespace secateur::standin {
namespace {

// Boost.JSON throws where a value is of another type.
void ReadField(std::string_view key, const Json& value, Answer& answer) {
  if (key == "text") {
    answer.text = value.as_string();
  } else if (key == "calls") {
    for (const Json& call : value.as_array()) {
      Call& added = answer.calls.emplace_back();
      added.tool = call.at("tool").as_string();
      const Json& arguments = At(call, "arguments");
      if (arguments.is_string()) added.arguments = Text(arguments);
      if (arguments.is_object()) added.arguments = Print(arguments);
    }
  } else if (key == "think") {
    answer.think = value.as_bool();
  } else if (key == "needs") {
    for (const Json& tool : value.as_array()) answer.needs.emplace_back(tool.as_string());
  } else if (key == "sees") {
    for (const Json& tool : value.as_array()) answer.sees.emplace_back(tool.as_string());
  } else if (key == "status") {
    answer.status = value.to_number<int>();
  } else if (key == "headers") {
    for (const auto& header : value.as_object()) {
      answer.headers.emplace_back(header.key(), header.value().as_string());
    }
  } else if (key == "at_chunk") {
    answer.at_chunk = value.as_int64();
  } else if (key == "pause_ms") {
    answer.pause_ms = value.as_int64();
  } else if (key == "hold") {
    answer.hold = value.as_bool();
  } else if (key == "fail") {
    answer.fail = value.as_bool();
  } else if (key == "break_off") {
    answer.break_off = value.as_bool();
  } else if (key == "encoding") {
    answer.encoding = value.as_string();
  } else {
    throw std::invalid_argument("there is no such key");
  }
}

absl::StatusOr<Answer> ReadAnswer(const Json& value) {
  if (!value.is_object()) return Invalid("an answer is a JSON object");
  Answer answer;
  for (const auto& field : value.get_object()) {
    try {
      ReadField(field.key(), field.value(), answer);
    } catch (const std::exception& error) {
      return Invalid("`{}` of an answer: {}", std::string_view(field.key()), error.what());
    }
  }
  return answer;
}

}  // namespace

std::string AnswerToJson(const Answer& answer) {
  Array calls;
  for (const Call& call : answer.calls) {
    calls.push_back(Object{{"tool", call.tool}, {"arguments", call.arguments}});
  }
  Object headers;
  for (const auto& [name, value] : answer.headers) headers[name] = value;
  Object out{{"text", answer.text},
             {"calls", std::move(calls)},
             {"needs", Array(answer.needs.begin(), answer.needs.end())},
             {"sees", Array(answer.sees.begin(), answer.sees.end())},
             {"status", answer.status},
             {"headers", std::move(headers)},
             {"at_chunk", answer.at_chunk},
             {"pause_ms", answer.pause_ms},
             {"hold", answer.hold},
             {"fail", answer.fail},
             {"break_off", answer.break_off},
             {"encoding", answer.encoding}};
  if (answer.think) out["think"] = *answer.think;
  return Print(std::move(out));
}

absl::StatusOr<Answer> AnswerFromJson(std::string_view text) {
  ASSIGN_OR_RETURN(const Json value, Parse(text));
  return ReadAnswer(value);
}

bool Question::Offers(std::string_view tool) const {
  return std::ranges::find(tools, tool) != tools.end();
}

bool Question::Shows(std::string_view tool) const {
  return Offers(tool) && (std::ranges::count(deferred_tools, tool) == 0 ||
                          std::ranges::count(loaded_tools, tool) > 0);
}

absl::StatusOr<Script> ScriptFromJson(std::string_view text) {
  ASSIGN_OR_RETURN(const Json value, Parse(text));
  if (!value.is_array()) return Invalid("a script is a JSON array of answers");
  std::vector<Answer> answers;
  for (const Json& item : Items(value)) {
    ASSIGN_OR_RETURN(answers.emplace_back(), ReadAnswer(item));
  }
  return Script([answers = std::move(answers)](const Question& question) {
    const auto turn = static_cast<size_t>(question.assistant_turns);
    return !question.tools.empty() && turn < answers.size() ? answers[turn] : Answer();
  });
}

}  // namespace secateur::standin
