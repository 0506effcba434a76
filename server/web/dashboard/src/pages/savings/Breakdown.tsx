import type { JSX } from "preact";
import type { Counts, UsageAnswer } from "../../protos";
import { go, linkWith, useRoute } from "../../state/route";
import { capitalised } from "../../text/names";
import { dollars, thousands } from "../../text/numbers";
import { Card } from "../../ui/Card";
import { ChoiceFilter } from "../../ui/Filters";
import { largest, Meter } from "../../ui/Meter";
import { type Column, figure, MORE_ROWS, ShowMore, Table } from "../../ui/Table";
import { dollarsIn, projectedIn } from "./amounts";
import { CsvButton } from "./CsvButton";
import { DEFAULT_GROUP, rowsWanted } from "./figures";

const GROUPS = [
  "model",
  "host",
  "client",
  "endpoint",
  "billing",
  "list",
  "revision",
  "lever",
  "correction",
];

/** "label:team" is "Team (label)". */
function titleOf(group: string): string {
  return capitalised(group.replace(/^(label|caller):(.*)/, "$2 ($1)"));
}

function columnsFor({ group, groups }: UsageAnswer): Column<Counts>[] {
  const most = largest(groups, (row) => Math.max(row.costMicros, row.netMicros));
  const money = (heading: string, kind: "net" | "spend", of: (row: Counts) => number) =>
    figure<Counts>(heading, (row) => (
      <Meter text={dollarsIn(row, of(row))} value={of(row)} most={most} kind={kind} />
    ));
  return [
    ...group.split(",").map((name, index) => ({
      heading: titleOf(name),
      cell: (row: Counts) => row.groupValues[index] ?? row.group,
    })),
    money("Net saved", "net", (row) => row.netMicros),
    figure("Gross", (row) => (row.avoidedMicros ? dollars(row.avoidedMicros) : "–")),
    figure("Projected", projectedIn),
    money("Spend", "spend", (row) => row.costMicros),
    figure("Requests", (row) => thousands(row.requests)),
    figure("Unpriced", (row) => thousands(row.unpricedRequests)),
    figure("Subscription", (row) => thousands(row.subscriptionRequests)),
  ];
}

function GroupFilters({
  answer: { labelKeys, callerNames },
}: {
  answer: UsageAnswer;
}): JSX.Element {
  const [first = "", second = ""] = (useRoute().params.group ?? DEFAULT_GROUP).split(",");
  const choices = [
    ...GROUPS,
    ...labelKeys.map((key) => `label:${key}`),
    ...callerNames.map((name) => `caller:${name}`),
  ].map((group): [string, string] => [group, titleOf(group)]);
  const paramsOf = (...groups: string[]) => ({
    group: [...new Set(groups)].filter(Boolean).join(),
    rows: "",
  });
  return (
    <>
      <ChoiceFilter
        label="Group by"
        value={first}
        choices={choices}
        paramsFor={(choice) => paramsOf(choice, second)}
      />
      <ChoiceFilter
        label="Then by"
        value={second}
        choices={[["", "Nothing"], ...choices.filter(([group]) => group !== first)]}
        paramsFor={(choice) => paramsOf(first, choice)}
      />
    </>
  );
}

export function Breakdown({ answer }: { answer: UsageAnswer }): JSX.Element {
  const wanted = rowsWanted(useRoute().params);
  return (
    <Card
      title="Breakdown"
      note="Highest spend first."
      actions={
        <>
          <GroupFilters answer={answer} />
          <CsvButton part="grouped" />
        </>
      }
    >
      <Table
        label="Breakdown"
        columns={columnsFor(answer)}
        rows={answer.groups.slice(0, wanted)}
        rowKey={(row) => JSON.stringify([row.group, row.groupValues])}
        first={Infinity}
      />
      {answer.groups.length > wanted && (
        <ShowMore onClick={() => go(linkWith({ rows: String(wanted + MORE_ROWS) }))} />
      )}
    </Card>
  );
}
