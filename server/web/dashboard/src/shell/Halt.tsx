import type { JSX } from "preact";
import { useContext, useState } from "preact/hooks";
import { call } from "../api/client";
import type { Halt } from "../protos";
import { Caller } from "../state/caller";
import { Confirm } from "../ui/Dialog";
import { Check } from "../ui/Fields";

/** The halt as it was when the dialog opened, so that a colleague's later one is not undone. */
function useHaltSeen(): Halt | undefined {
  return useState(useContext(Caller)?.halt)[0];
}

export function HaltDialog({ onClose }: { onClose: () => void }): JSX.Element {
  const expectedHalt = useHaltSeen();
  const [strict, setStrict] = useState(expectedHalt === "HALT_STRICT");
  // A strict halt weakens no other, so it is never refused.
  const halt = (): Promise<unknown> =>
    call("SetHalt", strict ? { halt: "HALT_STRICT" } : { halt: "HALT_OBSERVE", expectedHalt });
  return (
    <Confirm title="Halt the fleet?" verb="Halt" onClose={onClose} work={halt}>
      <p>
        Hosts stop cutting tools, and rollouts pause. A running conversation keeps its current tools
        if a change would lose its earlier reasoning. Hosts that are away get the halt when they
        reconnect.
      </p>
      <Check
        label="Strict: forward every request untouched, although that can break those conversations"
        checked={strict}
        onChange={setStrict}
      />
    </Confirm>
  );
}

export function EndHaltDialog({ onClose }: { onClose: () => void }): JSX.Element {
  const expectedHalt = useHaltSeen();
  return (
    <Confirm
      title="End the halt?"
      verb="End the halt"
      onClose={onClose}
      work={() => call("SetHalt", { halt: "HALT_UNSPECIFIED", expectedHalt })}
    >
      <p>The lists in force apply again to new conversations.</p>
    </Confirm>
  );
}
