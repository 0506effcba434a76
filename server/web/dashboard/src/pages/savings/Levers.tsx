import type { JSX } from "preact";
import type { Counts, UsageAnswer } from "../../protos";
import { counted, dollars, percent, thousands } from "../../text/numbers";
import { Card } from "../../ui/Card";
import { Detail } from "../../ui/Detail";
import { Facts } from "../../ui/Facts";
import { largest, Meter } from "../../ui/Meter";
import { type Column, figure, Table } from "../../ui/Table";
import { billWithoutAgent, projectedIn } from "./amounts";

const MEANINGS: Record<string, string> = {
  remove: "Tools taken out of requests",
  defer: "Tools left out until the model loads them",
  compact: "Tool schemas made shorter",
  breakpoints: "Cache markers added to requests",
  "keep-warm": "Caches kept alive during pauses",
};

function activityOf(totals: Counts): Record<string, string | false> {
  const { deferredConversations, loads, unloadedCalls, noLoaderConversations, pings } = totals;
  return {
    "Tools deferred in":
      deferredConversations > 0 && counted(deferredConversations, "conversation"),
    "Loads by the model":
      deferredConversations + loads > 0 &&
      `${thousands(loads)}, costing ${dollars(totals.loadMicros)}`,
    "Calls without a load": unloadedCalls > 0 && thousands(unloadedCalls),
    "Could not defer":
      noLoaderConversations > 0 &&
      `${counted(noLoaderConversations, "conversation")} had no loader`,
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
    {
      heading: "Lever",
      cell: ({ group = "" }) => <Detail notes={[MEANINGS[group]]}>{group}</Detail>,
    },
    figure("Net saved", ({ netMicros }) => (
      <Meter text={dollars(netMicros)} value={netMicros} most={most} kind="net" />
    )),
    figure("Of the bill", ({ netMicros }) => (bill > 0 ? percent(netMicros / bill) : "–")),
    figure("Projected", projectedIn),
  ];
  return (
    <Card
      title="Savings by lever"
      note="The bill here is what you would have paid without secateur."
    >
      {rows.length > 0 ? (
        <Table label="Levers" columns={columns} rows={rows} rowKey={(row) => row.group ?? ""} />
      ) : (
        <p>No lever saved anything in this window.</p>
      )}
      <Facts facts={activityOf(totals)} />
    </Card>
  );
}
