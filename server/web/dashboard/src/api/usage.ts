// The JSON of ledger.proto. Money is in micros of a dollar.

export interface Counts {
  start?: string;
  group?: string;
  requests: number;
  prunedRequests: number;
  pricedRequests: number;
  unpricedRequests: number;
  unmeteredRequests: number;
  subscriptionRequests: number;
  configuredRateRequests: number;
  familyRateRequests: number;
  costMicros: number;
  avoidedMicros: number;
  rewarmMicros: number;
  netMicros: number;
  projectedMicros: number;
  equivalentCostMicros: number;
  equivalentAvoidedMicros: number;
}

export interface UsageQuery {
  window?: string;
  from?: string;
  to?: string;
  tz?: string;
  group?: string;
  hosts?: string;
}

export interface UsageAnswer {
  from: string;
  to: string;
  tz: string;
  resolution: string;
  group: string;
  totals: Counts;
  buckets: Counts[];
  groups: Counts[];
  lateHosts: number;
  gapHosts: number;
  hosts: number;
  notes: string[];
}
