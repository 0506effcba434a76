import type { JSX } from "preact";
import type { PriceExplanation, PriceProblem } from "../../protos";
import { thousands } from "../../text/numbers";
import { Card } from "../../ui/Card";
import { Prose } from "../../ui/Prose";
import { type Column, figure, Table } from "../../ui/Table";
import { modelCell } from "./RateTable";

type Row = PriceExplanation & PriceProblem;

const COLUMNS: Column<Row>[] = [
  { heading: "Model", cell: modelCell },
  figure("Left out", ({ count }) => thousands(count)),
  { heading: "Reason", cell: ({ reason }) => <Prose text={reason} /> },
  { heading: "Fix", cell: ({ fix }) => <Prose text={fix} /> },
];

/** Nothing, if all traffic was priced. */
export function Problems({ prices }: { prices: PriceExplanation[] }): JSX.Element | null {
  const rows = prices.flatMap((price) =>
    price.problems.map((problem) => ({ ...price, ...problem })),
  );
  if (rows.length === 0) return null;
  return (
    <Card
      title="Unpriced"
      note="Requests and web searches of the last 30 days that are missing from spend and savings."
    >
      <Table
        label="Unpriced"
        columns={COLUMNS}
        rows={rows}
        rowKey={({ model, host, reason, fix }) => [model, host, reason, fix].join()}
      />
    </Card>
  );
}
