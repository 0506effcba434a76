// The JSON of pricing.proto and admin_prices.proto.

export interface RateSource {
  tier: string;
  microsPerMillion?: number;
  provenance: "configured" | "list" | "family" | "unpriced";
  origin: string;
}

export interface PriceExplanation {
  model: string;
  host: string;
  priced: boolean;
  rates: RateSource[];
  notes: string[];
}

export interface ModelOverride {
  model: string;
  rates?: Record<string, number>;
  priceAs: string;
  multiplierMillionths?: number;
}

export interface EndpointOverride {
  hosts: string[];
  models: ModelOverride[];
  multiplierMillionths?: number;
}

export interface RateTable {
  date: string;
  source: string;
}

export interface Prices {
  prices: PriceExplanation[];
  overrides: { endpoints: EndpointOverride[] };
  bundledTable: RateTable;
  importedTable?: RateTable;
}
