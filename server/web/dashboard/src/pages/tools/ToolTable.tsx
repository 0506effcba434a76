import type { JSX } from "preact";
import type { ToolAdvice } from "../../api/tools";
import { counted, dollars, thousands } from "../../text/numbers";
import { Badge, type Tone } from "../../ui/Badge";
import { largest, Meter } from "../../ui/Meter";
import { type Column, Table } from "../../ui/Table";

const TONES: Record<string, Tone> = {
  remove: "warn",
  "remove elsewhere": "warn",
  removed: "good",
  used: "info",
};

interface Props {
  kind: "Tool" | "MCP server";
  rows: ToolAdvice[];
  /** Absent for a viewer. */
  onSchedule?: (tool: ToolAdvice) => void;
}

export function ToolTable({ kind, rows, onSchedule }: Props): JSX.Element {
  const dearest = largest(rows, (row) => row.monthlyMicros);
  const mostCalls = largest(rows, (row) => row.calls);
  const columns: Column<ToolAdvice>[] = [
    {
      heading: kind,
      cell: ({ name, tokens, toolCount }) => (
        <div>
          <span class="mono">{name}</span>
          <p class="muted small">
            {toolCount > 0 && `${counted(toolCount, "tool")}, `}
            {counted(tokens, "token")}
          </p>
        </div>
      ),
    },
    {
      heading: "Cost a month",
      numeric: true,
      cell: ({ monthlyMicros: cost, equivalentMonthlyMicros: flat }) => (
        <div>
          <Meter text={dollars(cost)} value={cost} most={dearest} kind="spend" />
          {flat > 0 && <p class="muted small">{dollars(flat)} on subscriptions, unpaid</p>}
        </div>
      ),
    },
    {
      heading: "Calls",
      numeric: true,
      cell: ({ calls }) => (
        <Meter text={thousands(calls)} value={calls} most={mostCalls} kind="calls" />
      ),
    },
    {
      heading: "Advice",
      cell: (tool) => (
        <div class="advice">
          <div>
            <Badge tone={TONES[tool.verdict] ?? "plain"} text={tool.verdict} />
            <p class="muted small">{tool.evidence}</p>
          </div>
          {onSchedule && TONES[tool.verdict] === "warn" && (
            <button
              type="button"
              aria-label={`Remove ${tool.name}`}
              onClick={() => onSchedule(tool)}
            >
              Remove…
            </button>
          )}
        </div>
      ),
    },
  ];
  return (
    <Table label={`${kind}s`} columns={columns} rows={rows} rowKey={(row) => row.name} first={25} />
  );
}
