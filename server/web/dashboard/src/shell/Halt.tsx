import type { JSX } from "preact";
import { useContext, useState } from "preact/hooks";
import { call } from "../api/client";
import { Caller } from "../state/caller";
import { Confirm } from "../ui/Dialog";
import { Check } from "../ui/Fields";

export function HaltDialog({ onClose }: { onClose: () => void }): JSX.Element {
  const [strict, setStrict] = useState(useContext(Caller)?.halt === "HALT_STRICT");
  return (
    <Confirm
      title="Halt the fleet?"
      verb="Halt"
      onClose={onClose}
      work={() => call("SetHalt", { halt: strict ? "HALT_STRICT" : "HALT_OBSERVE" })}
    >
      <p>
        Every list is then only observed, and rollouts pause. Conversations that would lose their
        earlier reasoning finish with the tools that they have. Hosts that are away hear of it when
        they return.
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
  return (
    <Confirm
      title="End the halt?"
      verb="End the halt"
      onClose={onClose}
      work={() => call("SetHalt", { halt: "HALT_UNSPECIFIED" })}
    >
      <p>New conversations get the lists in force again.</p>
    </Confirm>
  );
}
