import type { JSX } from "preact";
import type { Counts } from "../../protos";
import { counted, dollars, percent, projectedDollars } from "../../text/numbers";
import { Tile } from "../../ui/Tile";
import { billWithoutAgent, dollarsIn, isUnpriced } from "./amounts";

function netNote(totals: Counts): string {
  const { netMicros, prunedRequests } = totals;
  if (netMicros < 0) return "A loss: the edits cost more than they avoided";
  if (netMicros > 0) return `${percent(netMicros / billWithoutAgent(totals))} off the bill`;
  if (isUnpriced(totals)) return "Not known in dollars";
  return prunedRequests > 0
    ? "No priced request was edited"
    : "Nothing was cut. Tools has suggestions";
}

export function Headline({ totals }: { totals: Counts }): JSX.Element {
  const { netMicros, avoidedMicros, projectedNetMicros, costMicros, pricedRequests } = totals;
  const unknown = isUnpriced(totals);
  return (
    <div class="tiles">
      <Tile
        kind={netMicros < 0 ? "loss" : "net"}
        name="Net saved"
        figure={dollarsIn(totals, netMicros)}
        note={netNote(totals)}
      />
      <Tile
        kind="gross"
        name="Gross avoided"
        figure={dollarsIn(totals, avoidedMicros)}
        note={
          unknown
            ? "Not known in dollars"
            : `Before ${dollars(avoidedMicros - netMicros)} of added costs`
        }
      />
      <Tile
        kind="projected"
        name="Projected"
        figure={unknown ? "–" : projectedDollars(projectedNetMicros)}
        note="What observed lists would have saved"
      />
      <Tile
        kind="spend"
        name="Spend"
        figure={dollarsIn(totals, costMicros)}
        note={
          unknown
            ? "No request was priced: see below"
            : `On ${counted(pricedRequests, "priced request")}`
        }
      />
    </div>
  );
}
