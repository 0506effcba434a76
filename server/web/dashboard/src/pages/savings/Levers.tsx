import type { JSX } from "preact";
import type { Counts, UsageAnswer } from "../../protos";
import { counted, dollars, percent, projectedDollars, thousands } from "../../text/numbers";
import { Card } from "../../ui/Card";
import { Facts } from "../../ui/Facts";
import { largest, Meter } from "../../ui/Meter";
import { type Column, figure, Table } from "../../ui/Table";
import { billWithoutAgent } from "./figures";

function activityOf(totals: Counts): Record<string, string | false> {
  const { deferredConversations, loads, unloadedCalls, noLoaderConversations, pings } = totals;
  return {
    "Deferred in": deferredConversations > 0 && counted(deferredConversations, "conversation"),
    Loads:
      deferredConversations + loads > 0 &&
      `${thousands(loads)}, costing ${dollars(totals.loadMicros)}`,
    "Called without a load": unloadedCalls > 0 && thousands(unloadedCalls),
    "No loader":
      noLoaderConversations > 0 &&
      `${counted(noLoaderConversations, "conversation")} kept every tool`,
    "Keep-warm pings":
      pings > 0 && `${thousands(pings)}, costing ${dollars(totals.keepWarmMicros)}`,
  };
}

export function Levers({ answer: { groups, totals } }: { answer: UsageAnswer }): JSX.Element {
  const rows = groups
    .filter((row) => row.avoidedMicros || row.netMicros || row.projectedNetMicros)
    .sort((a, b) => b.netMicros - a.netMicros);
  const most = largest(rows, (row) => row.netMicros);
  const bill = billWithoutAgent(totals);
  const columns: Column<Counts>[] = [
    { heading: "Lever", cell: (row) => row.group },
    figure("Net saved", ({ netMicros }) => (
      <Meter text={dollars(netMicros)} value={netMicros} most={most} kind="net" />
    )),
    figure("Of the bill", ({ netMicros }) => (bill > 0 ? percent(netMicros / bill) : "–")),
    figure("Projected", (row) =>
      row.projectedNetMicros ? projectedDollars(row.projectedNetMicros) : "–",
    ),
  ];
  return (
    <Card title="Savings by lever" note="The bill is what would have been paid with no agent.">
      {rows.length > 0 ? (
        <Table label="Levers" columns={columns} rows={rows} rowKey={(row) => row.group ?? ""} />
      ) : (
        <p>No lever saved anything in this window.</p>
      )}
      <Facts facts={activityOf(totals)} />
    </Card>
  );
}
