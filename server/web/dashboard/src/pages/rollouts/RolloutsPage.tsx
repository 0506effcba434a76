import type { JSX } from "preact";
import type { RolloutStatus } from "../../api/rollouts";
import { useQuery } from "../../state/query";
import { linkTo } from "../../state/route";
import { localTime } from "../../text/times";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Diff } from "../../ui/Diff";
import { Empty } from "../../ui/Empty";
import { Loaded } from "../../ui/Loaded";
import { Page } from "../../ui/Page";
import { Prose } from "../../ui/Prose";
import { type Column, Table } from "../../ui/Table";
import { RolloutCard } from "./RolloutCard";
import { isFinished, stateOf } from "./states";

const FINISHED: Column<RolloutStatus>[] = [
  {
    heading: "Rollout",
    cell: ({ rollout: { id, list } }) => (
      <a href={linkTo("lists", { list })}>
        {id} of {list}
      </a>
    ),
  },
  { heading: "Change", cell: ({ change }) => <Diff lines={change} /> },
  {
    heading: "Outcome",
    cell: ({ rollout }) => (
      <div>
        <Badge {...stateOf(rollout)} />
        <p class="muted small">
          <Prose text={rollout.reason} />
        </p>
      </div>
    ),
  },
  { heading: "By", cell: ({ rollout }) => rollout.author },
  { heading: "Ended", cell: ({ rollout }) => rollout.endTime && localTime(rollout.endTime) },
];

export function RolloutsPage(): JSX.Element {
  const query = useQuery("ListRollouts", { finished: 30 }, 10);
  return (
    <Page title="Rollouts" note="Changes land a few hosts at a time. A failed gate rolls one back.">
      <Loaded query={query}>
        {({ rollouts }) => {
          const open = rollouts.filter(({ rollout }) => !isFinished(rollout));
          const finished = rollouts.filter(({ rollout }) => isFinished(rollout));
          return (
            <>
              {open.length === 0 && (
                <Empty
                  title="No rollout is under way"
                  advice="Schedule one from a recommendation on the Tools page, or from a terminal:"
                  command="secateur rollout start LIST --also-remove TOOL --steps observe:24h,25%:24h,100%"
                />
              )}
              {open.map((status) => (
                <RolloutCard key={status.rollout.id} status={status} onChange={query.reload} />
              ))}
              {finished.length > 0 && (
                <Card title="Finished" note="Newest first.">
                  <Table
                    label="Finished rollouts"
                    columns={FINISHED}
                    rows={finished}
                    rowKey={({ rollout }) => String(rollout.id)}
                  />
                </Card>
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
