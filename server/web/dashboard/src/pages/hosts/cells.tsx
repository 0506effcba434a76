// How a host's fields are shown, in the table and on its own page.
import type { JSX } from "preact";
import type { Host } from "../../api/hosts";
import { Badge } from "../../ui/Badge";
import { Chips } from "../../ui/Chips";

function isConnected(host: Host): boolean {
  return host.state === "HOST_STATE_CONNECTED";
}

export function stateCell(host: Host): JSX.Element {
  const text = host.state.replace("HOST_STATE_", "").toLowerCase();
  return <Badge tone={isConnected(host) ? "good" : "plain"} text={text} />;
}

export function configCell(host: Host): JSX.Element {
  if (host.runningConfig === host.wantedConfig) return <span class="muted">up to date</span>;
  return isConnected(host) ? (
    <Badge tone="warn" text="drifted" />
  ) : (
    <span class="muted">updates on return</span>
  );
}

export function labelsCell({ labels }: Host): JSX.Element {
  return <Chips names={Object.entries(labels).map(([key, value]) => `${key}=${value}`)} />;
}

export function errorCell({ error }: Host): JSX.Element | false {
  return error !== "" && <span class="error">{error}</span>;
}
