import type { JSX } from "preact";
import type { PriceExplanation, RateSource } from "../../protos";
import { capitalised } from "../../text/names";
import { counted, exactDollars, thousands } from "../../text/numbers";
import { Badge, type Tone } from "../../ui/Badge";
import { Detail } from "../../ui/Detail";
import { type Column, Table } from "../../ui/Table";

const SOURCES: Record<string, { text: string; tone: Tone }> = {
  configured: { text: "configured", tone: "info" },
  list: { text: "list price", tone: "plain" },
  family: { text: "price of a related model", tone: "warn" },
};

function sourceCell({ rates, priced, notes }: PriceExplanation): JSX.Element {
  const known = rates.filter((rate) => !priced || rate.provenance !== "unpriced");
  const remarks = new Set([...known.map((rate) => rate.origin).filter(Boolean), ...notes]);
  return (
    <Detail notes={[...remarks]}>
      {[...new Set(known.map((rate) => rate.provenance))].map((provenance) => (
        <Badge key={provenance} tone="warn" text={provenance} {...SOURCES[provenance]} />
      ))}
    </Detail>
  );
}

export function modelCell({ model, host, used }: PriceExplanation): JSX.Element {
  return (
    <Detail
      notes={[
        host || "any endpoint",
        used &&
          counted(used.requests, "request") +
            (used.unpricedRequests > 0 ? `, ${thousands(used.unpricedRequests)} unpriced` : ""),
      ]}
    >
      <span class="mono">{model}</span>
    </Detail>
  );
}

function rateColumn({ tier }: RateSource, index: number): Column<PriceExplanation> {
  return {
    heading: capitalised(tier),
    numeric: true,
    cell: ({ rates }) => {
      const micros = rates[index]?.microsPerMillion;
      return micros === undefined ? "–" : exactDollars(micros);
    },
  };
}

export function RateTable({ prices }: { prices: PriceExplanation[] }): JSX.Element {
  const columns: Column<PriceExplanation>[] = [
    { heading: "Model", cell: modelCell },
    ...(prices[0]?.rates.map(rateColumn) ?? []),
    { heading: "Source", cell: sourceCell },
  ];
  return (
    <Table
      label="Rates"
      columns={columns}
      rows={prices}
      rowKey={({ model, host, notes }) => [model, host, notes].join()}
    />
  );
}
