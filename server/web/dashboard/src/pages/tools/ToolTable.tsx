import type { JSX } from "preact";
import type { ListToolsResponse, ToolAdvice } from "../../protos";
import { counted, dollars, thousands } from "../../text/numbers";
import { Detail } from "../../ui/Detail";
import { largest, Meter } from "../../ui/Meter";
import { type Column, figure, Table } from "../../ui/Table";
import { Advice } from "./Advice";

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
            `deferred in ${counted(deferredConversations, "conversation")}`,
          deferredConversations > 0 && `loaded ${counted(loads, "time")}`,
          unloadedCalls > 0 && `${counted(unloadedCalls, "call")} without a load`,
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
