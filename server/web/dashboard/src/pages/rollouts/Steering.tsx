import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../../api/client";
import type { RolloutAction, RolloutStatus } from "../../protos";
import { useRights } from "../../state/caller";
import { counted } from "../../text/numbers";
import { Notice } from "../../ui/Alert";
import { Confirm } from "../../ui/Dialog";
import { Check } from "../../ui/Fields";
import { Opener } from "../../ui/Opener";
import { isFinished } from "./states";

interface Move {
  verb: string;
  action: RolloutAction;
  effect: string;
  /** It leads to further steps, which the guard may stand against. */
  goesOn?: boolean;
}

const resume = (effect: string): Move => ({
  verb: "Resume",
  action: "ROLLOUT_ACTION_RESUME",
  effect,
  goesOn: true,
});
const PAUSE: Move = {
  verb: "Pause",
  action: "ROLLOUT_ACTION_PAUSE",
  effect: "It takes no further step until it is resumed. Hosts keep what they have.",
};
const CANCEL: Move = {
  verb: "Cancel",
  action: "ROLLOUT_ACTION_CANCEL",
  effect:
    "Every host goes back to the old revision. Running conversations keep their current tools.",
};

function movesOf({ rollout, steps }: RolloutStatus): Move[] {
  if (rollout.state === "ROLLOUT_STATE_DONE") return [];
  if (isFinished(rollout)) return [resume("The same change is tried again, from its first step.")];
  const next = steps.find((step) => !step.begun);
  const moves = [
    rollout.paused ? resume("It continues with its next step when that is due.") : PAUSE,
  ];
  if (next && rollout.state !== "ROLLOUT_STATE_QUEUED") {
    const effect = `Its next step, ${next.step}, begins now on ${counted(next.hostCount, "host")}, unless the gate fails.`;
    moves.push({ verb: "Promote", action: "ROLLOUT_ACTION_PROMOTE", effect, goesOn: true });
  }
  return [...moves, CANCEL];
}

interface Props {
  status: RolloutStatus;
  move: Move;
  onClose: () => void;
}

function SteerDialog({ status: { rollout }, move, onClose }: Props): JSX.Element {
  const { id, list, stepTimes, needsForce, reason } = rollout;
  const [force, setForce] = useState(false);
  const mayNeedForce = move.goesOn && (needsForce || rollout.state === "ROLLOUT_STATE_ROLLED_BACK");
  // Stopping is right at whichever step it has come to.
  const expectedStep = move.goesOn ? stepTimes.length : undefined;
  return (
    <Confirm
      title={`${move.verb} rollout ${id} of ${list}?`}
      verb={`${move.verb} rollout`}
      work={() => call("SteerRollout", { id, action: move.action, expectedStep, force })}
      onClose={onClose}
    >
      <p>{move.effect}</p>
      {mayNeedForce && (
        <>
          <Notice text={reason} />
          <Check
            label="Force: continue although hosts have called a tool that it removes"
            checked={force}
            onChange={setForce}
          />
        </>
      )}
    </Confirm>
  );
}

/** A rollout's buttons. Each says what it will do before it does it. */
export function Steering({ status }: { status: RolloutStatus }): JSX.Element | null {
  if (!useRights().mayOperate) return null;
  return (
    <>
      {movesOf(status).map((move) => (
        <Opener
          key={move.verb}
          label={`${move.verb}…`}
          name={move.verb}
          dialog={(close) => <SteerDialog status={status} move={move} onClose={close} />}
        />
      ))}
    </>
  );
}
