import type { Counts } from "../../protos";
import { dollars, projectedDollars } from "../../text/numbers";

/** With nothing priced the dollars are unknown, which is not $0. */
export function isUnpriced({ requests, pricedRequests }: Counts): boolean {
  return requests > 0 && pricedRequests === 0;
}

export function dollarsIn(counts: Counts, micros: number): string {
  return micros === 0 && isUnpriced(counts) ? "–" : dollars(micros);
}

/** What the clients would have paid with no agent in their path. */
export function billWithoutAgent({ costMicros, netMicros }: Counts): number {
  return costMicros + netMicros;
}

export function projectedIn({ projectedNetMicros }: Counts): string {
  return projectedNetMicros === 0 ? "–" : projectedDollars(projectedNetMicros);
}
