// How a host's fields are shown, in the table and on its own page.
import type { JSX } from "preact";
import type { Host } from "../../protos";
import { wordOf } from "../../text/names";
import { Badge } from "../../ui/Badge";
import { Chips } from "../../ui/Chips";

export function isConnected(host: Host): boolean {
  return host.state === "HOST_STATE_CONNECTED";
}

export function isHaltedLocally({ overrides }: Host): boolean {
  return overrides !== undefined && overrides.halt !== "HALT_UNSPECIFIED";
}

export function stateCell(host: Host): JSX.Element {
  return (
    <Badge tone={isConnected(host) ? "good" : "plain"} text={wordOf(host.state, "HOST_STATE")} />
  );
}

function convergence(host: Host): JSX.Element {
  if (host.state === "HOST_STATE_REVOKED") return <span class="muted">gets no updates</span>;
  if (host.runningConfig === host.wantedConfig) return <span class="muted">up to date</span>;
  return isConnected(host) ? (
    <Badge tone="warn" text="drifted" />
  ) : (
    <span class="muted">updates when back</span>
  );
}

export function configCell(host: Host): JSX.Element {
  return (
    <div class="row close">
      {convergence(host)}
      {isHaltedLocally(host) && <Badge tone="bad" text="halted locally" />}
      {host.overrides?.ownList && <Badge tone="info" text="own list" />}
      {Boolean(host.overrides?.keeps.length) && <Badge tone="info" text="keeps tools" />}
    </div>
  );
}

export function labelsCell({ labels }: Host): JSX.Element {
  return <Chips names={Object.entries(labels).map(([key, value]) => `${key}=${value}`)} />;
}

export function errorCell({ error }: Host): JSX.Element | false {
  return error !== "" && <span class="error">{error}</span>;
}
