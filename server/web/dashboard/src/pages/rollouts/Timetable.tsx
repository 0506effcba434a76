import type { JSX } from "preact";
import type { RolloutStatus, RolloutStep } from "../../protos";
import { someOf } from "../../text/names";
import { counted } from "../../text/numbers";
import { localTime } from "../../text/times";

function whenOf({ begun, time }: RolloutStep, isQueued: boolean): string {
  if (time === undefined) return isQueued ? "Queued, after an approval" : "After approval";
  return `${begun ? "Began" : isQueued ? "Queued, not before" : "Not before"} ${localTime(time)}`;
}

export function Timetable({ status: { steps, rollout } }: { status: RolloutStatus }): JSX.Element {
  const current = steps.filter((step) => step.begun).length - 1;
  return (
    <ol class="timetable" aria-label="Timetable">
      {steps.map((step, index) => (
        <li
          key={index}
          class={step.begun ? "begun" : undefined}
          aria-current={index === current ? "step" : undefined}
        >
          <strong>{step.step.replace(/:(?=[^:]*$)/, " for ")}</strong>
          <span>{counted(step.hostCount, "host")}</span>
          {step.hosts.length > 0 && <span class="small">{someOf(step.hosts, 3)}</span>}
          <span class="muted small">{whenOf(step, rollout.state === "ROLLOUT_STATE_QUEUED")}</span>
        </li>
      ))}
    </ol>
  );
}
