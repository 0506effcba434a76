import type { JSX } from "preact";
import type { Correction } from "../../protos";
import { useQuery } from "../../state/query";
import { dollars } from "../../text/numbers";
import { localTime } from "../../text/times";
import { Card } from "../../ui/Card";
import { Detail } from "../../ui/Detail";
import { Loaded } from "../../ui/Loaded";
import { type Column, figure, Table } from "../../ui/Table";

const COLUMNS: Column<Correction>[] = [
  {
    heading: "Correction",
    cell: ({ id, author, createTime }) => (
      <Detail notes={[`By ${author} on ${localTime(createTime)}`]}>{id}</Detail>
    ),
  },
  { heading: "Period", cell: ({ from, to }) => `${localTime(from)} to ${localTime(to)}` },
  {
    heading: "Reason",
    cell: ({ reason, undoes, undoneBy, finished }) => (
      <Detail
        notes={[
          undoes > 0 && `Undoes ${undoes}`,
          undoneBy > 0 && `Undone by ${undoneBy}`,
          !finished && "Interrupted, so only part of the period was corrected",
        ]}
      >
        {reason}
      </Detail>
    ),
  },
  figure("Added to spend", ({ costMicros }) => dollars(costMicros)),
];

export function Corrections(): JSX.Element {
  const query = useQuery("ListCorrections", {}, { refreshSeconds: 60 });
  return (
    <Card
      title="Corrections"
      note="Later changes to past spend, for the whole fleet. The original figures are kept."
    >
      <Loaded query={query}>
        {({ corrections }) =>
          corrections.length > 0 ? (
            <Table
              label="Corrections"
              columns={COLUMNS}
              rows={corrections}
              rowKey={({ id }) => String(id)}
              first={10}
            />
          ) : (
            <p>
              None. After a change of prices, <code>secateur usage reprice</code> corrects past
              days.
            </p>
          )
        }
      </Loaded>
    </Card>
  );
}
