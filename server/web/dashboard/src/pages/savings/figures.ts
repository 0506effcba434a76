// The one request behind the Savings page. The server answers its parts from one state of the
// ledger, so the headline, the charts, the rows and a download agree while traffic flows.
import { call, type RequestOf, type Sent } from "../../api/client";
import type { Counts, GetUsageResponse, UsageAnswer, UsageQuery } from "../../protos";
import { type Asking, answerTo } from "../../state/answers";
import { type Query, useQuery } from "../../state/query";
import { type Params, route, useRoute } from "../../state/route";
import { isSample } from "../../state/server";
import { Store, useStore } from "../../state/store";
import { dollars } from "../../text/numbers";

export const DEFAULT_WINDOW = "30d";
export const DEFAULT_GROUP = "model";
/** An answer with this many groups may lack some, until the reader asks for all. */
const FIRST_GROUPS = 200;

/** The grouping of which the reader has asked for every row. */
const groupInFull = new Store<string | undefined>(undefined);

function askingFor({ group = DEFAULT_GROUP }: Params): Asking {
  return { refreshSeconds: 30, maxGroups: group === groupInFull.value ? undefined : FIRST_GROUPS };
}

/** If `answer` may lack groups, the function that gets them, with all the page's figures anew. */
export function restOf({ groups }: UsageAnswer): (() => void) | undefined {
  const { group = DEFAULT_GROUP } = route.value.params;
  const isPart = groups.length === FIRST_GROUPS && group !== groupInFull.value;
  return isPart ? () => groupInFull.set(group) : undefined;
}

export interface Figures {
  overTime: UsageAnswer;
  grouped: UsageAnswer;
  levers: UsageAnswer;
  causes: UsageAnswer;
  wasteFixes: Record<string, string>;
}

function queriesOf({ window, from, to, tz, hosts, labels, group }: Params): Sent<UsageQuery>[] {
  const scope = {
    ...(from ? { from, to } : { window: window ?? DEFAULT_WINDOW }),
    tz,
    hosts,
    labels,
  };
  return ["", group ?? DEFAULT_GROUP, "lever", "cause"].map((each) => ({ ...scope, group: each }));
}

const requestOf = ([query, ...moreQueries]: Sent<UsageQuery>[]): RequestOf<"GetUsage"> => ({
  query,
  moreQueries,
});

function swapFirstTwo<Item>(items: Item[]): Item[] {
  return [...items.slice(0, 2).reverse(), ...items.slice(2)];
}

function figuresOf({ answer, moreAnswers, wasteFixes }: GetUsageResponse): Figures {
  const [grouped, levers, causes] = moreAnswers as [UsageAnswer, UsageAnswer, UsageAnswer];
  return { overTime: answer, grouped, levers, causes, wasteFixes };
}

export function useFigures(): Query<Figures> {
  const { params } = useRoute();
  useStore(groupInFull);
  const query = useQuery("GetUsage", requestOf(queriesOf(params)), askingFor(params));
  return { ...query, data: query.data && figuresOf(query.data) };
}

function fileName({ from, group, resolution }: UsageAnswer, { hosts, labels }: Params): string {
  const words = [
    isSample ? "secateur-sample-data" : "secateur",
    from.slice(0, 10),
    `by-${group || resolution}`,
    hosts?.replace(/!=?/g, "-not-"),
    labels === "now" && "todays-labels",
  ];
  const name = words
    .filter(Boolean)
    .join("-")
    .replace(/[^\p{L}\p{N}_]+/gu, "-");
  return `${name.slice(0, 200).replace(/-$/, "")}.csv`;
}

/** Saves the selection of this moment, and draws the page from the same answer. */
export async function download(part: "overTime" | "grouped"): Promise<void> {
  const { params } = route.value;
  const queries = queriesOf(params);
  // The CSV is that of the first query.
  const order = <Item>(items: Item[]): Item[] => (part === "grouped" ? swapFirstTwo(items) : items);
  const how = askingFor(params);
  const response = await call("GetUsage", { ...requestOf(order(queries)), csv: true }, how);
  const [answer, ...moreAnswers] = order([response.answer, ...response.moreAnswers]);
  answerTo("GetUsage", requestOf(queries), how).accept({
    ...response,
    answer,
    moreAnswers,
    csv: "",
  });
  const link = document.createElement("a");
  link.download = fileName(response.answer, params);
  link.href = URL.createObjectURL(new Blob([response.csv], { type: "text/csv" }));
  link.click();
  // A browser may read it only after it has asked where to save.
  setTimeout(() => URL.revokeObjectURL(link.href), 600_000);
}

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
