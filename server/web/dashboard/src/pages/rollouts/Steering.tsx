import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../../api/client";
import type { RolloutAction, RolloutStatus } from "../../api/rollouts";
import { useAction } from "../../state/action";
import { counted } from "../../text/numbers";
import { Alert } from "../../ui/Alert";
import { Dialog } from "../../ui/Dialog";

interface Move {
  verb: string;
  action: RolloutAction;
  effect: string;
}

function movesOf({ rollout, steps }: RolloutStatus): Move[] {
  const next = steps.find((step) => !step.begun);
  const moves: Move[] = [
    rollout.paused
      ? { verb: "Resume", action: "ROLLOUT_ACTION_RESUME", effect: "It goes on by its timetable." }
      : {
          verb: "Pause",
          action: "ROLLOUT_ACTION_PAUSE",
          effect: "It takes no further step until it is resumed. Hosts keep what they have.",
        },
  ];
  if (next && rollout.state !== "ROLLOUT_STATE_QUEUED") {
    moves.push({
      verb: "Promote",
      action: "ROLLOUT_ACTION_PROMOTE",
      effect: `Its next step, ${next.step}, begins now on ${counted(next.hostCount, "host")}, unless the gate fails.`,
    });
  }
  const effect = "Every host goes back to the old revision. Running conversations keep their edit.";
  return [...moves, { verb: "Cancel", action: "ROLLOUT_ACTION_CANCEL", effect }];
}

interface Props {
  status: RolloutStatus;
  onChange: () => void;
}

function Confirm(props: Props & { move: Move; onClose: () => void }): JSX.Element {
  const { status, move, onChange, onClose } = props;
  const { id, list } = status.rollout;
  const action = useAction();
  const steer = async (): Promise<void> => {
    await call("SteerRollout", { rollout: String(id), action: move.action });
    onClose();
    onChange();
  };
  return (
    <Dialog
      title={`${move.verb} rollout ${id} of ${list}?`}
      submitLabel={`${move.verb} rollout`}
      onSubmit={() => action.run(steer)}
      onClose={onClose}
    >
      <p>{move.effect}</p>
      <Alert text={action.error} />
    </Dialog>
  );
}

/** The buttons of an unfinished rollout. Each says what it will do before it does it. */
export function Steering(props: Props): JSX.Element {
  const [move, setMove] = useState<Move>();
  return (
    <>
      {movesOf(props.status).map((each) => (
        <button key={each.verb} type="button" onClick={() => setMove(each)}>
          {each.verb}
        </button>
      ))}
      {move && <Confirm {...props} move={move} onClose={() => setMove(undefined)} />}
    </>
  );
}
