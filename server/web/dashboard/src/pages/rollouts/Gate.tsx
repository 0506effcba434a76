import type { JSX } from "preact";
import type { GateFigures, GateGroup, GateResult, GateUse, RolloutStatus } from "../../protos";
import { someOf, wordOf } from "../../text/names";
import { counted, thousands } from "../../text/numbers";
import { Badge, type Tone } from "../../ui/Badge";
import { type Column, figure, Table } from "../../ui/Table";

const TONES: Record<GateResult, Tone> = {
  GATE_RESULT_UNSPECIFIED: "plain",
  GATE_RESULT_PASSING: "good",
  GATE_RESULT_INCONCLUSIVE: "warn",
  GATE_RESULT_FAILED: "bad",
};

type Row = Partial<GateGroup> & { name: string };

const COLUMNS: Column<Row>[] = [
  { heading: "This step", cell: (row) => row.name },
  figure("Conversations", (row) => thousands(row.conversations ?? 0)),
  figure("Rejected", (row) => thousands(row.rejected ?? 0)),
  figure("Fell back", (row) => thousands(row.fallbacks ?? 0)),
];

function findingsOf(figures: GateFigures): string[] {
  const { calls, harmedHosts, harmedHostCount, observedConversations } = figures;
  const findings = calls.map(
    ({ tool, calls, hosts }) => `${tool} was called ${counted(calls, "time")} on ${someOf(hosts)}.`,
  );
  if (calls.length === 0) findings.push("No host has called a tool that this removes.");
  if (harmedHosts.length > 0)
    findings.push(`Rejected or fell back on ${someOf(harmedHosts, 5, harmedHostCount)}.`);
  if (observedConversations > 0) {
    findings.push(`Observed in ${counted(observedConversations, "conversation")}.`);
  }
  return findings;
}

function deferralOf({ deferralTest, figures }: RolloutStatus): string | false {
  if (deferralTest === "DEFERRAL_TEST_UNSPECIFIED" || figures === undefined) return false;
  const side = (use?: GateUse): string =>
    `${counted(use?.calls ?? 0, "call")} in ${counted(use?.conversations ?? 0, "conversation")}`;
  return `Whether the model still calls the deferred tools: ${wordOf(deferralTest, "DEFERRAL_TEST")}. The new revision had ${side(figures.newUse)}, with ${counted(figures.loads, "load")}. The old had ${side(figures.oldUse)}.`;
}

export function Gate({ status }: { status: RolloutStatus }): JSX.Element | null {
  const { gate, gateResult, gateReason, figures } = status;
  if (figures === undefined) return null;
  const deferral = deferralOf(status);
  const rows = [
    { name: "New revision", ...figures.newRevision },
    { name: "Old revision", ...figures.oldRevision },
  ];
  return (
    <div class="stack tight">
      <h3>
        Gate <Badge tone={TONES[gateResult]} text={gate || "nothing to judge yet"} />
      </h3>
      {gateReason && <p>Reason: {gateReason}.</p>}
      <Table label="Gate" columns={COLUMNS} rows={rows} rowKey={(row) => row.name} />
      <p class="muted">{findingsOf(figures).join(" ")}</p>
      {deferral && <p class="muted">{deferral}</p>}
    </div>
  );
}
