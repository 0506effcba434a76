import type { JSX } from "preact";
import type { Counts, UsageAnswer } from "../../api/usage";
import { linkTo, useRoute } from "../../state/route";
import { counted, dollars, percent, thousands } from "../../text/numbers";
import { Card } from "../../ui/Card";

function basisOf(totals: Counts): string {
  const { pricedRequests, configuredRateRequests, familyRateRequests } = totals;
  const parts: [number, string][] = [
    [pricedRequests - configuredRateRequests - familyRateRequests, "list price"],
    [configuredRateRequests, "configured rates"],
    [familyRateRequests, "a model family's rates"],
  ];
  const shares = parts
    .filter(([requests]) => requests > 0)
    .map(([requests, basis]) => `${percent(requests / pricedRequests)} at ${basis}`);
  const method = "Spend is the providers' own token counts; savings are estimates.";
  return shares.length > 0 ? `${method} Requests are priced ${shares.join(", ")}.` : method;
}

/** All that the dollar figures leave out. */
export function Caveats({ answer }: { answer: UsageAnswer }): JSX.Element {
  const { totals, lateHosts, gapHosts } = answer;
  const { hosts = "" } = useRoute().params;
  const flagged = (count: number): string | undefined => (count > 0 ? "flagged" : undefined);
  return (
    <Card title="Not in these figures" note={basisOf(totals)}>
      <ul class="caveats">
        <li class={flagged(totals.unpricedRequests + totals.unmeteredRequests)}>
          <strong>{counted(totals.unpricedRequests, "unpriced request")}</strong>
          <span>
            Their model has no <a href={linkTo("prices")}>price</a>.
            {totals.unmeteredRequests > 0 &&
              ` Another ${thousands(totals.unmeteredRequests)} had no usage in the answer.`}
          </span>
        </li>
        <li class={flagged(lateHosts + gapHosts)}>
          <strong>{counted(lateHosts, "late host")}</strong>
          <span>
            Figures from <a href={linkTo("hosts", { only: "away", hosts })}>hosts that are away</a>{" "}
            come when they return.
            {gapHosts > 0 && ` Those of ${counted(gapHosts, "host")} may have a gap.`}
          </span>
        </li>
        <li>
          <strong>{counted(totals.subscriptionRequests, "subscription request")}</strong>
          <span>
            Flat fee: nobody paid or saved per token.
            {totals.subscriptionRequests > 0 &&
              ` At list price, ${dollars(totals.equivalentCostMicros)} used and ${dollars(totals.equivalentAvoidedMicros)} avoided.`}
          </span>
        </li>
      </ul>
      {answer.notes.map((note) => (
        <p key={note} class="banner warn">
          {note}
        </p>
      ))}
    </Card>
  );
}
