import type { JSX } from "preact";
import type { RolloutStatus } from "../../protos";
import { counted, dollars, projectedDollars, thousands } from "../../text/numbers";
import { localTime } from "../../text/times";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Diff } from "../../ui/Diff";
import { Facts } from "../../ui/Facts";
import { Prose } from "../../ui/Prose";
import { Gate } from "./Gate";
import { Steering } from "./Steering";
import { observedNote, stateOf } from "./states";
import { Timetable } from "./Timetable";

function Progress({ status }: { status: RolloutStatus }): JSX.Element {
  const { state, plan, reason } = status.rollout;
  const running = state === "ROLLOUT_STATE_RUNNING";
  const waiting = status.waitingFor ? `Waiting for ${status.waitingFor}` : reason;
  return (
    <Facts
      facts={{
        Change: <Diff lines={status.change} />,
        Mode: observedNote(status.rollout),
        Status: waiting && <Prose text={waiting} />,
        "Steps may begin": plan.window && `${plan.window} ${plan.tz || "UTC"}`,
        "Up to date":
          running && `${thousands(status.convergedHosts)} of ${counted(status.hosts, "host")}`,
        "Net saved so far": running && dollars(status.netMicros),
        "Projected while observed":
          status.projectedMicros > 0 && projectedDollars(status.projectedMicros),
        "Whole list on all hosts":
          running && `${projectedDollars(status.projectedMonthlyMicros)} a month`,
      }}
    />
  );
}

/** An unfinished rollout. */
export function RolloutCard({ status }: { status: RolloutStatus }): JSX.Element {
  const { rollout } = status;
  return (
    <Card
      title={
        <>
          Rollout {rollout.id} of {rollout.list} <Badge {...stateOf(rollout)} />
        </>
      }
      note={`Scheduled by ${rollout.author} on ${localTime(rollout.createTime)}`}
      actions={<Steering status={status} />}
    >
      <Timetable status={status} />
      <div class="halves">
        <Progress status={status} />
        <Gate status={status} />
      </div>
    </Card>
  );
}
