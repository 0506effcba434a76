import type { JSX } from "preact";
import { useContext } from "preact/hooks";
import { outage } from "../state/answers";
import { Caller, useRights } from "../state/caller";
import { isSample } from "../state/server";
import { useStore } from "../state/store";
import { age, clockTime } from "../text/times";
import { Opener } from "../ui/Opener";
import { EndHaltDialog } from "./Halt";

// It is drawn again with each retry, which keeps the age true.
function Outage(): JSX.Element | null {
  const trouble = useStore(outage);
  if (trouble === undefined) return null;
  const { reason, asOf } = trouble;
  return (
    <p class="banner warn outage">
      <strong role="alert">{reason}</strong>{" "}
      {asOf && `This page shows what it said at ${clockTime(asOf)}, ${age(asOf)} ago. `}
      Trying again.
    </p>
  );
}

/** What holds for every page. */
export function Banners(): JSX.Element {
  const { halt = "HALT_UNSPECIFIED", hosts = "" } = useContext(Caller) ?? {};
  const { mayOperate } = useRights();
  return (
    <>
      <Outage />
      {isSample && (
        <p class="banner warn">
          <strong>Sample data.</strong> This fleet and its figures are made up. Run{" "}
          <code>secateur up</code> to see your own.
        </p>
      )}
      {hosts && (
        <p class="banner info">
          You see only the hosts that match <code>{hosts}</code>.
        </p>
      )}
      {halt !== "HALT_UNSPECIFIED" && (
        <div class="banner bad spread">
          <p role="status">
            <strong>The fleet is halted.</strong>{" "}
            {halt === "HALT_STRICT"
              ? "Every request is forwarded untouched"
              : "Lists are only observed"}
            , and rollouts are paused.
          </p>
          {mayOperate && (
            <Opener label="End the halt…" dialog={(close) => <EndHaltDialog onClose={close} />} />
          )}
        </div>
      )}
    </>
  );
}
