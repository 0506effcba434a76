import type { JSX } from "preact";
import type { Counts, UsageAnswer } from "../../api/usage";
import { type Query, useQuery } from "../../state/query";
import { dollars, projectedDollars, thousands } from "../../text/numbers";
import { Card } from "../../ui/Card";
import { ChoiceFilter } from "../../ui/Filters";
import { Loaded } from "../../ui/Loaded";
import { largest, Meter } from "../../ui/Meter";
import { type Column, Table } from "../../ui/Table";
import { CsvButton } from "./CsvButton";

const GROUPS = ["model", "host", "client", "endpoint", "billing", "list", "revision"];

function titleOf(group: string): string {
  const name = group.replace(/^label:/, "");
  return name.charAt(0).toUpperCase() + name.slice(1);
}

function columnsFor({ group, groups }: UsageAnswer): Column<Counts>[] {
  const most = largest(groups, (row) => Math.max(row.costMicros, row.netMicros));
  const money = (heading: string, kind: "net" | "spend", of: (row: Counts) => number) => ({
    heading,
    numeric: true,
    // With nothing priced the cost is unknown, which is not $0.
    cell: (row: Counts): JSX.Element => {
      const unknown = row.requests > 0 && row.pricedRequests === 0 && of(row) === 0;
      return (
        <Meter text={unknown ? "–" : dollars(of(row))} value={of(row)} most={most} kind={kind} />
      );
    },
  });
  const figure = (heading: string, cell: (row: Counts) => string): Column<Counts> => ({
    heading,
    numeric: true,
    cell,
  });
  return [
    { heading: titleOf(group), cell: (row) => row.group },
    money("Net saved", "net", (row) => row.netMicros),
    figure("Gross", (row) => (row.avoidedMicros ? dollars(row.avoidedMicros) : "–")),
    figure("Projected", (row) =>
      row.projectedMicros ? projectedDollars(row.projectedMicros) : "–",
    ),
    money("Spend", "spend", (row) => row.costMicros),
    figure("Requests", (row) => thousands(row.requests)),
    figure("Unpriced", (row) => thousands(row.unpricedRequests)),
    figure("Subscription", (row) => thousands(row.subscriptionRequests)),
  ];
}

interface Props {
  group: string;
  query: Query<{ answer: UsageAnswer }>;
}

export function Breakdown({ group, query }: Props): JSX.Element {
  // Offers the labels of the first hosts; any other can be named in the URL.
  const hosts = useQuery("ListHosts", { pageSize: 200 }, 600).data?.hosts ?? [];
  const labels = hosts.flatMap((host) => Object.keys(host.labels).map((key) => `label:${key}`));
  const choices = [...GROUPS, ...labels.sort()].map((each): [string, string] => [
    each,
    each.startsWith("label:") ? `${titleOf(each)} (label)` : titleOf(each),
  ]);
  return (
    <Card
      title="Breakdown"
      note="Highest spend first."
      actions={
        <>
          <ChoiceFilter
            label="Group by"
            value={group}
            choices={choices}
            paramsFor={(choice) => ({ group: choice })}
          />
          {query.data && <CsvButton answer={query.data.answer} />}
        </>
      }
    >
      <Loaded query={query}>
        {({ answer }) => (
          <Table
            label="Breakdown"
            columns={columnsFor(answer)}
            rows={answer.groups}
            rowKey={(row) => row.group ?? ""}
            first={20}
          />
        )}
      </Loaded>
    </Card>
  );
}
