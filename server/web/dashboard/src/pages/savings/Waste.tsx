import type { JSX } from "preact";
import type { Counts, UsageAnswer } from "../../protos";
import { counted, dollars, percent } from "../../text/numbers";
import { Card } from "../../ui/Card";
import { Detail } from "../../ui/Detail";
import { type Column, figure, Table } from "../../ui/Table";

interface Props {
  answer: UsageAnswer;
  fixes: Record<string, string>;
}

export function Waste({ answer: { groups, totals }, fixes }: Props): JSX.Element {
  const rows = groups
    .filter((row) => row.wasteMicros > 0)
    .sort((a, b) => b.wasteMicros - a.wasteMicros);
  const columns: Column<Counts>[] = [
    {
      heading: "Cause and fix",
      cell: ({ group = "" }) => <Detail notes={[fixes[group]]}>{group}</Detail>,
    },
    figure("Wasted", ({ wasteMicros, missedRequests }) => (
      <Detail
        notes={[
          totals.costMicros > 0 && `${percent(wasteMicros / totals.costMicros)} of spend`,
          counted(missedRequests, "request"),
        ]}
      >
        {dollars(wasteMicros)}
      </Detail>
    )),
  ];
  return (
    <Card title="Waste" note="The part of spend that a warm cache would have saved.">
      {rows.length > 0 ? (
        <Table label="Waste" columns={columns} rows={rows} rowKey={(row) => row.group ?? ""} />
      ) : (
        <p>None was found in this window.</p>
      )}
    </Card>
  );
}
