import type { JSX } from "preact";
import type { Counts } from "../../api/usage";
import { counted, dollars, percent, projectedDollars } from "../../text/numbers";
import { Tile } from "../../ui/Tile";

function netNote({ netMicros, costMicros, prunedRequests }: Counts): string {
  if (netMicros < 0) return "Cache rewrites have cost more than was avoided";
  if (netMicros > 0)
    return `${percent(netMicros / (costMicros + netMicros))} off the unpruned bill`;
  return prunedRequests > 0 ? "Nothing priced was pruned" : "Nothing is cut yet: see Tools";
}

export function Headline({ totals }: { totals: Counts }): JSX.Element {
  return (
    <div class="tiles">
      <Tile kind="net" name="Net saved" figure={dollars(totals.netMicros)} note={netNote(totals)} />
      <Tile
        kind="gross"
        name="Gross avoided"
        figure={dollars(totals.avoidedMicros)}
        note={`Before ${dollars(totals.rewarmMicros)} of cache rewrites`}
      />
      <Tile
        kind="projected"
        name="Projected"
        figure={projectedDollars(totals.projectedMicros)}
        note="Only observed, and in no total"
      />
      <Tile
        kind="spend"
        name="Spend"
        figure={dollars(totals.costMicros)}
        note={`On ${counted(totals.pricedRequests, "priced request")}`}
      />
    </div>
  );
}
