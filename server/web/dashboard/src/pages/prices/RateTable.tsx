import type { JSX } from "preact";
import type { PriceExplanation, RateSource } from "../../api/prices";
import { exactDollars } from "../../text/numbers";
import { Badge, type Tone } from "../../ui/Badge";
import { Prose } from "../../ui/Prose";
import { type Column, Table } from "../../ui/Table";

const TONES: Record<RateSource["provenance"], Tone> = {
  configured: "info",
  list: "plain",
  family: "warn",
  unpriced: "warn",
};

function sourceCell({ rates, priced, notes }: PriceExplanation): JSX.Element {
  const known = rates.filter((rate) => !priced || rate.provenance !== "unpriced");
  const remarks = new Set([...known.map((rate) => rate.origin).filter(Boolean), ...notes]);
  return (
    <div>
      {[...new Set(known.map((rate) => rate.provenance))].map((provenance) => (
        <Badge key={provenance} tone={TONES[provenance]} text={provenance} />
      ))}
      {[...remarks].map((remark) => (
        <p key={remark} class="muted small">
          <Prose text={remark} />
        </p>
      ))}
    </div>
  );
}

function rateColumn({ tier }: RateSource, index: number): Column<PriceExplanation> {
  return {
    heading: tier.charAt(0).toUpperCase() + tier.slice(1),
    numeric: true,
    cell: ({ rates }) => {
      const micros = rates[index]?.microsPerMillion;
      return micros === undefined ? "–" : exactDollars(micros);
    },
  };
}

export function RateTable({ prices }: { prices: PriceExplanation[] }): JSX.Element {
  const columns: Column<PriceExplanation>[] = [
    {
      heading: "Model",
      cell: ({ model, host }) => (
        <div>
          <span class="mono">{model}</span>
          <p class="muted small">{host || "any endpoint"}</p>
        </div>
      ),
    },
    ...(prices[0]?.rates.map(rateColumn) ?? []),
    { heading: "Source", cell: sourceCell },
  ];
  return (
    <Table
      label="Rates"
      columns={columns}
      rows={prices}
      rowKey={({ model, host }) => `${model} ${host}`}
    />
  );
}
