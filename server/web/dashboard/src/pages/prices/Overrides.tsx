import type { JSX } from "preact";
import type { EndpointOverride, ModelOverride } from "../../protos";
import { exactDollars } from "../../text/numbers";
import { Card } from "../../ui/Card";
import { type Column, Table } from "../../ui/Table";

type Row = Partial<ModelOverride> & { hosts: string[] };

const TIERS: Record<string, string> = {
  cacheRead: "cache read",
  shortWrite: "cache write",
  longWrite: "long cache write",
};

function termsOf({ rates = {}, priceAs, multiplierMillionths }: Row): string {
  return [
    ...Object.entries(rates).map(([tier, rate]) => `${TIERS[tier] ?? tier} ${exactDollars(rate)}`),
    priceAs && `priced as ${priceAs}`,
    multiplierMillionths !== undefined && `${multiplierMillionths / 1e6} times list price`,
  ]
    .filter(Boolean)
    .join(", ");
}

const COLUMNS: Column<Row>[] = [
  { heading: "Endpoints", cell: ({ hosts }) => hosts.join(", ") || "Any" },
  { heading: "Models", cell: ({ model }) => model ?? "Any without its own terms" },
  { heading: "Terms", cell: termsOf },
];

export function Overrides({ endpoints }: { endpoints: EndpointOverride[] }): JSX.Element {
  const rows = endpoints.flatMap(({ hosts, models, multiplierMillionths }): Row[] => [
    ...models.map((model) => ({ hosts, ...model })),
    ...(multiplierMillionths === undefined ? [] : [{ hosts, multiplierMillionths }]),
  ]);
  return (
    <Card
      title="Configured prices"
      note="They replace list prices. A host's own file may add more."
    >
      {rows.length > 0 ? (
        <Table label="Configured prices" columns={COLUMNS} rows={rows} rowKey={JSON.stringify} />
      ) : (
        <p>
          None. If you have a discount, the dollar figures are too high: put your terms under{" "}
          <code>pricing:</code> in the fleet's file, and run <code>secateur apply -f FILE</code>.
        </p>
      )}
    </Card>
  );
}
