#include "cli/verify/estimate.h"

#include <memory>

#include "agent/accounting/calibration.h"
#include "agent/accounting/sizes.h"
#include "agent/accounting/tool_savings.h"
#include "agent/dialect/prompt.h"
#include "agent/edit/edit.h"

namespace secateur::verify {

int64_t EstimateSaving(const Route& route, const std::string& body, const v1::ListSet& lists,
                       const pricing::Usage& usage) {
  const agent::ParsedBody parsed(body, &route.Dialect());
  const agent::Request& request = parsed.request();
  const agent::EditSpec spec =
      agent::NewSpec(agent::Freeze(lists), {}, agent::Loading::kNone, request);
  agent::RequestRecord record;
  record.model = route.model;
  record.manifest =
      std::make_shared<agent::Manifest>(agent::Manifest{.tools = agent::OfferedTools(request)});
  record.applied = agent::Decide(request, parsed.dialect(), spec).cut;
  record.prompt_sample = agent::PromptText(request);
  record.usage = usage;

  const std::shared_ptr<const agent::ToolSizes> sizes = agent::Sizer().Measure(record);
  agent::Calibration calibration;
  calibration.Learn(record, *sizes);
  const agent::ToolUse use;
  return agent::ToolSavings(record, *sizes, use, calibration).removed_tokens();
}

}  // namespace secateur::verify
