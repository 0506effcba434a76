import type { ComponentChildren, JSX } from "preact";
import type { Counts, UsageAnswer } from "../../protos";
import { useRights } from "../../state/caller";
import { linkTo } from "../../state/route";
import { counted, dollars, percent, thousands } from "../../text/numbers";
import { Notice } from "../../ui/Alert";
import { Card } from "../../ui/Card";

function basisOf(totals: Counts): string {
  const { pricedRequests, configuredRateRequests, familyRateRequests, correctionMicros } = totals;
  const parts: [number, string][] = [
    [pricedRequests - configuredRateRequests - familyRateRequests, "list price"],
    [configuredRateRequests, "configured rates"],
    [familyRateRequests, "a model family's rates"],
  ];
  const shares = parts
    .filter(([requests]) => requests > 0)
    .map(([requests, basis]) => `${percent(requests / pricedRequests)} at ${basis}`);
  return [
    "Spend comes from the providers' own token counts. Savings are estimates.",
    shares.length > 0 && `Requests are priced ${shares.join(", ")}.`,
    correctionMicros !== 0 && `Spend includes ${dollars(correctionMicros)} of corrections.`,
  ]
    .filter(Boolean)
    .join(" ");
}

interface CaveatProps {
  title: string;
  flagged: boolean;
  children: ComponentChildren;
}

function Caveat({ title, flagged, children }: CaveatProps): JSX.Element {
  return (
    <li class={flagged ? "flagged" : undefined}>
      <strong>{title}</strong>
      <span>{children}</span>
    </li>
  );
}

/** All that the dollar figures leave out. */
export function Caveats({ answer }: { answer: UsageAnswer }): JSX.Element {
  const { totals, lateHosts, gapHosts } = answer;
  const { unpricedRequests, unmeteredRequests, unpricedExtras, unknownBillingRequests } = totals;
  const { seesFleet } = useRights();
  return (
    <Card title="Not in these figures" note={basisOf(totals)}>
      <ul class="caveats">
        <Caveat
          title={counted(unpricedRequests, "unpriced request")}
          flagged={unpricedRequests + unmeteredRequests + unpricedExtras > 0}
        >
          Requests with no known price have no dollar figure
          {seesFleet && (
            <>
              : see <a href={linkTo("prices")}>Prices</a>
            </>
          )}
          .
          {unmeteredRequests > 0 &&
            ` Another ${thousands(unmeteredRequests)} were answered without a token count.`}
          {unpricedExtras > 0 &&
            ` Web searches and other extras with no price: ${thousands(unpricedExtras)}.`}
        </Caveat>
        <Caveat title={counted(totals.errors, "failed request")} flagged={totals.errors > 0}>
          A failure adds to spend only if the provider reported its tokens.
        </Caveat>
        <Caveat title={counted(lateHosts, "late host")} flagged={lateHosts + gapHosts > 0}>
          Figures from <a href={linkTo("hosts", { only: "away" })}>hosts that are away</a> are added
          when they reconnect.
          {gapHosts > 0 && ` Some figures of ${counted(gapHosts, "host")} may be lost.`}
        </Caveat>
        <Caveat
          title={counted(totals.subscriptionRequests, "subscription request")}
          flagged={unknownBillingRequests > 0}
        >
          A flat fee is not billed by the token.
          {totals.equivalentCostMicros > 0 &&
            ` At list price, ${dollars(totals.equivalentCostMicros)} used and ${dollars(totals.equivalentAvoidedMicros)} avoided.`}
          {unknownBillingRequests > 0 &&
            ` Of these, ${thousands(unknownBillingRequests)} may in fact be billed by the token: ${dollars(totals.unknownBillingMicros)}.`}
        </Caveat>
      </ul>
      {answer.notes.map((note) => (
        <Notice key={note} text={note} />
      ))}
    </Card>
  );
}
