import type { JSX } from "preact";
import type { ListToolsResponse, StartRolloutRequest, ToolAdvice, ToolVerdict } from "../../protos";
import { useRights } from "../../state/caller";
import { linkTo } from "../../state/route";
import { counted, dollars, thousands } from "../../text/numbers";
import { Badge, type Tone } from "../../ui/Badge";
import { Detail } from "../../ui/Detail";
import { Opener } from "../../ui/Dialog";
import { largest, Meter } from "../../ui/Meter";
import { type Column, figure, Table } from "../../ui/Table";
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

function Advice({ tool, report }: { tool: ToolAdvice; report: ListToolsResponse }): JSX.Element {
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
          <Badge tone={TONES[tool.verdictCode] ?? "plain"} text={tool.verdict} />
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

interface Props {
  kind: "Tool" | "MCP server";
  rows: ToolAdvice[];
  report: ListToolsResponse;
}

export function ToolTable({ kind, rows, report }: Props): JSX.Element {
  const dearest = largest(rows, (row) => row.monthlyMicros);
  const mostCalls = largest(rows, (row) => row.calls);
  const columns: Column<ToolAdvice>[] = [
    {
      heading: kind,
      cell: ({ name, tokens, toolCount }) => (
        <Detail
          notes={[
            (toolCount > 0 ? `${counted(toolCount, "tool")}, ` : "") + counted(tokens, "token"),
          ]}
        >
          <span class="mono">{name}</span>
        </Detail>
      ),
    },
    figure("Cost a month", ({ monthlyMicros: cost, equivalentMonthlyMicros: flat }) => (
      <Detail notes={[flat > 0 && `${dollars(flat)} on subscriptions`]}>
        <Meter text={cost === 0 ? "–" : dollars(cost)} value={cost} most={dearest} kind="spend" />
      </Detail>
    )),
    figure("Calls", ({ calls, deferredConversations, loads, unloadedCalls }) => (
      <Detail
        notes={[
          deferredConversations > 0 &&
            `${counted(loads, "load")} in ${counted(deferredConversations, "deferral")}`,
          unloadedCalls > 0 && `${thousands(unloadedCalls)} without a load`,
        ]}
      >
        <Meter text={thousands(calls)} value={calls} most={mostCalls} kind="calls" />
      </Detail>
    )),
    { heading: "Advice", cell: (tool) => <Advice tool={tool} report={report} /> },
  ];
  return (
    <Table label={`${kind}s`} columns={columns} rows={rows} rowKey={(row) => row.name} first={25} />
  );
}
