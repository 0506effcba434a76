import type { JSX } from "preact";
import type { Rollout, RolloutStatus } from "../../protos";
import { useQuery } from "../../state/query";
import { linkTo } from "../../state/route";
import { localTime } from "../../text/times";
import { Notice } from "../../ui/Alert";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Detail } from "../../ui/Detail";
import { Diff } from "../../ui/Diff";
import { Empty } from "../../ui/Empty";
import { Loaded } from "../../ui/Loaded";
import { Page } from "../../ui/Page";
import { type Column, Table } from "../../ui/Table";
import { RolloutCard } from "./RolloutCard";
import { Steering } from "./Steering";
import { isFinished, observedNote, stateOf } from "./states";

const NEWS_MILLISECONDS = 7 * 86_400_000;

const FINISHED: Column<RolloutStatus>[] = [
  {
    heading: "Rollout",
    cell: ({ rollout: { id, list, author, endTime } }) => (
      <Detail notes={[`By ${author}`, endTime && `Ended ${localTime(endTime)}`]}>
        <a href={linkTo("lists", { list })}>
          Rollout {id} of {list}
        </a>
      </Detail>
    ),
  },
  { heading: "Change", cell: ({ change }) => <Diff lines={change} /> },
  {
    heading: "Outcome",
    cell: (status) => (
      <div class="spread">
        <div>
          <Detail notes={[status.rollout.reason, observedNote(status.rollout)]}>
            <Badge {...stateOf(status.rollout)} />
          </Detail>
        </div>
        {!status.rollout.retried && <Steering status={status} />}
      </div>
    ),
  },
];

function isNews({ state, endTime = "", retried }: Rollout): boolean {
  return (
    state === "ROLLOUT_STATE_ROLLED_BACK" &&
    !retried &&
    Date.now() - Date.parse(endTime) < NEWS_MILLISECONDS
  );
}

function Rollouts({ rollouts }: { rollouts: RolloutStatus[] }): JSX.Element {
  const open = rollouts.filter(({ rollout }) => !isFinished(rollout));
  const finished = rollouts.filter(({ rollout }) => isFinished(rollout));
  return (
    <>
      {finished
        .map(({ rollout }) => rollout)
        .filter(isNews)
        .map(({ id, list, endTime = "", reason }) => (
          <Notice
            key={id}
            tone="bad"
            text={`A gate rolled back rollout ${id} of ${list} on ${localTime(endTime)}: ${reason}`}
          />
        ))}
      {open.length === 0 && (
        <Empty
          title="No rollout is under way"
          advice="Schedule one from a recommendation on the Tools page, or edit a list on the Lists page."
        />
      )}
      {open.map((status) => (
        <RolloutCard key={status.rollout.id} status={status} />
      ))}
      {finished.length > 0 && (
        <Card title="Finished" note="Most recently ended first.">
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
}

export function RolloutsPage(): JSX.Element {
  const query = useQuery("ListRollouts", { finished: 30 }, { refreshSeconds: 5 });
  return (
    <Page
      title="Rollouts"
      note="A change reaches a few hosts at a time. A check, the gate, rolls it back if it does harm."
    >
      <Loaded query={query}>{({ rollouts }) => <Rollouts rollouts={rollouts} />}</Loaded>
    </Page>
  );
}
