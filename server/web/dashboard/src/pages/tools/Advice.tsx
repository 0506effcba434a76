import type { JSX } from "preact";
import type { ListToolsResponse, StartRolloutRequest, ToolAdvice, ToolVerdict } from "../../protos";
import { useRights } from "../../state/caller";
import { linkTo } from "../../state/route";
import { Badge, type Tone } from "../../ui/Badge";
import { Detail } from "../../ui/Detail";
import { Opener } from "../../ui/Opener";
import type { Patch } from "../editor/draft";
import { ListEditor } from "../editor/ListEditor";

const TONES: Partial<Record<ToolVerdict, Tone>> = {
  TOOL_VERDICT_REMOVE: "warn",
  TOOL_VERDICT_REMOVE_ELSEWHERE: "warn",
  TOOL_VERDICT_DEFER: "warn",
  TOOL_VERDICT_BRING_BACK: "bad",
  TOOL_VERDICT_ROLLED_BACK: "bad",
  TOOL_VERDICT_REMOVED: "good",
  TOOL_VERDICT_DEFERRED: "good",
  TOOL_VERDICT_SCHEDULED: "info",
  TOOL_VERDICT_USED: "info",
};

// For the verdicts whose own name does not explain itself.
const WORDS: Partial<Record<ToolVerdict, string>> = {
  TOOL_VERDICT_REMOVE_ELSEWHERE: "remove where unused",
  TOOL_VERDICT_BRING_BACK: "stop deferring",
  TOOL_VERDICT_IMPLIED: "needed by another tool",
  TOOL_VERDICT_THIN: "too little evidence",
  TOOL_VERDICT_SMALL: "too small to defer",
  TOOL_VERDICT_SHARED_CACHE: "cheaper to keep",
};

interface Offer {
  verb: string;
  seed: Patch;
  request?: StartRolloutRequest;
}

/** The part of the recommendation that is about this tool alone. */
function offerFor(
  { name, verdictCode, spareRequest, clients }: ToolAdvice,
  report: ListToolsResponse,
): Offer | undefined {
  if (spareRequest?.patch)
    return { verb: "Remove", seed: spareRequest.patch, request: spareRequest };
  const request = report.proposals.find(
    ({ client }) => client === "" || clients.includes(client),
  )?.request;
  const target = {
    name: request?.patch?.name,
    hosts: request?.patch?.hosts,
    clients: request?.patch?.clients,
  };
  if (verdictCode === "TOOL_VERDICT_REMOVE")
    return { verb: "Remove", seed: { ...target, alsoRemove: [name] }, request };
  if (verdictCode === "TOOL_VERDICT_DEFER")
    return { verb: "Defer", seed: { ...target, alsoDefer: [name] }, request };
}

/** What should become of a tool, why, and the button that does it. */
export function Advice({
  tool,
  report,
}: {
  tool: ToolAdvice;
  report: ListToolsResponse;
}): JSX.Element {
  const { mayOperate, seesFleet } = useRights();
  const listLink = (list: string, index: number): JSX.Element => (
    <span key={list}>
      {index > 0 && ", "}
      {seesFleet ? <a href={linkTo("lists", { list })}>{list}</a> : list}
    </span>
  );
  const offer = mayOperate && offerFor(tool, report);
  return (
    <div class="spread">
      <div>
        <Detail notes={[tool.evidence]}>
          <Badge
            tone={TONES[tool.verdictCode] ?? "plain"}
            text={WORDS[tool.verdictCode] ?? tool.verdict}
          />
        </Detail>
        {tool.cutBy.length > 0 && (
          <p class="muted small">Lists that cut it: {tool.cutBy.map(listLink)}</p>
        )}
      </div>
      {offer && (
        <Opener
          label={`${offer.verb}…`}
          name={`${offer.verb} ${tool.name}`}
          dialog={(close) => (
            <ListEditor seed={offer.seed} plan={offer.request?.plan} offersLists onClose={close} />
          )}
        />
      )}
    </div>
  );
}
