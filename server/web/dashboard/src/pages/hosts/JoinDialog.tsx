import type { JSX } from "preact";
import { useContext, useState } from "preact/hooks";
import { call } from "../../api/client";
import { useAction } from "../../state/action";
import { Caller } from "../../state/caller";
import { Notice } from "../../ui/Alert";
import { Commit, Dialog } from "../../ui/Dialog";
import { Field, Select } from "../../ui/Fields";

const DAY = 86_400;
const LIFETIMES = [1, 7, 90].map((days): [string, string] => [
  `${days * DAY}s`,
  days > 1 ? `${days} days` : "1 day",
]);

/** The command that joins a host to this server. `token` is put in as it is. */
export function JoinCommand({ token }: { token: string }): JSX.Element {
  const listening = useContext(Caller)?.joinAddress ?? "";
  // A server that knows no name of its own is reached by the one that this page came from.
  const address = listening.replace(/^(0\.0\.0\.0|\[::\])(?=:)/, location.hostname);
  return (
    <>
      <pre>{`secateur agent --join ${address.startsWith("[") ? `'${address}'` : address} --token ${token}`}</pre>
      {/^(127\.|localhost:|\[::1\])/.test(listening) && (
        <Notice
          tone="info"
          text="The server listens on loopback, so only its own machine can join. For others, start it with `--listen 0.0.0.0:PORT` (with `up`, `--server-listen`)."
        />
      )}
    </>
  );
}

function labelsOf(text: string): Record<string, string> {
  const pairs = text.split(",").filter((pair) => pair.trim() !== "");
  return Object.fromEntries(
    pairs.map((pair) => {
      const [key = "", ...value] = pair.split("=");
      return [key.trim(), value.join("=").trim()];
    }),
  );
}

export function JoinDialog({ onClose }: { onClose: () => void }): JSX.Element {
  const [labels, setLabels] = useState("");
  const [ttl, setTtl] = useState(`${7 * DAY}s`);
  const [secret, setSecret] = useState("");
  const action = useAction();
  const create = async (): Promise<void> =>
    setSecret((await call("CreateToken", { labels: labelsOf(labels), ttl })).secret);
  if (secret) {
    return (
      <Dialog title="Run this on each host" onClose={onClose}>
        <p>The token is shown only this once.</p>
        <JoinCommand token={secret} />
      </Dialog>
    );
  }
  return (
    <Dialog
      title="Add hosts"
      action={action}
      onClose={onClose}
      buttons={<Commit label="Make a join token" onCommit={() => action.change(create)} />}
    >
      <div class="fields">
        <Field
          label="Labels for these hosts"
          placeholder="e.g. env=dev,team=web"
          value={labels}
          onChange={setLabels}
        />
        <Select label="Token is valid for" value={ttl} choices={LIFETIMES} onChange={setTtl} />
      </div>
    </Dialog>
  );
}
