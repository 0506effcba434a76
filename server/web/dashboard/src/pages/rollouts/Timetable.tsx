import type { JSX } from "preact";
import type { RolloutStatus, RolloutStep } from "../../api/rollouts";
import { counted } from "../../text/numbers";
import { localTime } from "../../text/times";

function whenOf({ begun, time }: RolloutStep): string {
  if (time === undefined) return "After approval";
  return `${begun ? "Began" : "From"} ${localTime(time)}`;
}

export function Timetable({ status: { steps } }: { status: RolloutStatus }): JSX.Element {
  const current = steps.filter((step) => step.begun).length - 1;
  return (
    <ol class="timetable" aria-label="Timetable">
      {steps.map((step, index) => (
        <li
          key={`${step.step} ${step.time}`}
          class={step.begun ? "begun" : undefined}
          aria-current={index === current ? "step" : undefined}
        >
          <strong>{step.step.replace(/:(?=[^:]*$)/, " for ")}</strong>
          <span>{counted(step.hostCount, "host")}</span>
          <span class="muted small">{whenOf(step)}</span>
        </li>
      ))}
    </ol>
  );
}
