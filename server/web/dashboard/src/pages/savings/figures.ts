// The one request behind the Savings page. The server answers its parts from one state of the
// ledger, so the headline, the charts, the rows and a download agree while traffic flows.
import { call, type RequestOf, type Sent } from "../../api/client";
import type { GetUsageResponse, UsageAnswer, UsageQuery } from "../../protos";
import { type Asking, answerTo } from "../../state/answers";
import { type Query, useQuery } from "../../state/query";
import { type Params, useRoute } from "../../state/route";

export const DEFAULT_WINDOW = "30d";
export const DEFAULT_GROUP = "model";
// The limit holds for each part of the answer, so it must exceed the number of levers and causes.
const FIRST_ROWS = 20;

/** How many rows of the breakdown the reader has asked for. */
export function rowsWanted({ rows }: Params): number {
  return Math.max(Number.parseInt(rows ?? "", 10) || 0, FIRST_ROWS);
}

// One more group than is shown tells whether there are more.
const askingFor = (params: Params): Asking => ({
  refreshSeconds: 30,
  maxGroups: rowsWanted(params) + 1,
});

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
  const query = useQuery("GetUsage", requestOf(queriesOf(params)), askingFor(params));
  return { ...query, data: query.data && figuresOf(query.data) };
}

export type CsvPart = "overTime" | "grouped";

/** Gets one part with its CSV, and draws the page from the same answer. */
export async function askWithCsv(params: Params, part: CsvPart): Promise<GetUsageResponse> {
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
  return response;
}
