import type { JSX } from "preact";
import type { GateFigures, GateGroup, GateResult, GateUse, RolloutStatus } from "../../protos";
import { someOf, wordOf } from "../../text/names";
import { counted, thousands } from "../../text/numbers";
import { Badge, type Tone } from "../../ui/Badge";
import { type Column, Table } from "../../ui/Table";

const TONES: Record<GateResult, Tone> = {
  GATE_RESULT_UNSPECIFIED: "plain",
  GATE_RESULT_PASSING: "good",
  GATE_RESULT_INCONCLUSIVE: "warn",
  GATE_RESULT_FAILED: "bad",
};

type Row = Partial<GateGroup> & { name: string };

const COLUMNS: Column<Row>[] = [
  { heading: "This step", cell: (row) => row.name },
  { heading: "Conversations", numeric: true, cell: (row) => thousands(row.conversations ?? 0) },
  { heading: "Rejected", numeric: true, cell: (row) => thousands(row.rejected ?? 0) },
  { heading: "Fell back", numeric: true, cell: (row) => thousands(row.fallbacks ?? 0) },
];

function findingsOf(figures: GateFigures): string[] {
  const { calls, harmedHosts, observedConversations, catchingUp } = figures;
  const findings = calls.map(
    ({ tool, calls, hosts }) => `${tool} was called ${counted(calls, "time")} on ${someOf(hosts)}.`,
  );
  if (calls.length === 0) findings.push("No call to a tool that this removes.");
  if (harmedHosts.length > 0) findings.push(`Rejected or fell back on ${someOf(harmedHosts)}.`);
  if (observedConversations > 0) {
    findings.push(`Observed in ${counted(observedConversations, "conversation")}.`);
  }
  if (catchingUp)
    findings.push("The server has just started, so hosts get a few minutes to report.");
  return findings;
}

function deferralOf({ deferralTest, figures }: RolloutStatus): string | false {
  if (deferralTest === "DEFERRAL_TEST_UNSPECIFIED" || figures === undefined) return false;
  const side = (use?: GateUse): string =>
    `${thousands(use?.calls ?? 0)} in ${counted(use?.conversations ?? 0, "conversation")}`;
  return `Deferral: ${wordOf(deferralTest, "DEFERRAL_TEST")}. Calls to its tools are ${side(figures.newUse)} on the new revision, after ${counted(figures.loads, "load")}, and ${side(figures.oldUse)} on the old.`;
}

export function Gate({ status }: { status: RolloutStatus }): JSX.Element | null {
  const { gate, gateResult, figures } = status;
  if (figures === undefined) return null;
  const rows = [
    { name: "New revision", ...figures.newRevision },
    { name: "Old revision", ...figures.oldRevision },
  ];
  return (
    <div class="stack tight">
      <h3>
        Gate <Badge tone={TONES[gateResult]} text={gate || "nothing to judge yet"} />
      </h3>
      <Table label="Gate" columns={COLUMNS} rows={rows} rowKey={(row) => row.name} />
      <p class="muted">{findingsOf(figures).join(" ")}</p>
      <p class="muted">{deferralOf(status)}</p>
    </div>
  );
}
