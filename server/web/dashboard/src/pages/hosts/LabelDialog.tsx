import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call, type RequestOf } from "../../api/client";
import type { Host, LabelHostsResponse } from "../../protos";
import { useAction } from "../../state/action";
import { someOf } from "../../text/names";
import { counted } from "../../text/numbers";
import { Notice } from "../../ui/Alert";
import { Commit, Dialog } from "../../ui/Dialog";
import { Field } from "../../ui/Fields";

async function everyHost(filter: RequestOf<"ListHosts">): Promise<Host[]> {
  let hosts: Host[] = [];
  let pageToken = "";
  do {
    const page = await call("ListHosts", { ...filter, pageSize: 5000, pageToken });
    hosts = hosts.concat(page.hosts);
    pageToken = page.nextPageToken;
  } while (pageToken !== "");
  return hosts;
}

interface Props {
  /** One host, or all that pass a filter. */
  target: { host: Host } | { filter: RequestOf<"ListHosts"> };
  onClose: () => void;
}

export function LabelDialog({ target, onClose }: Props): JSX.Element {
  const [key, setKey] = useState("");
  const [value, setValue] = useState("");
  const [hosts, setHosts] = useState<Host[]>();
  const [done, setDone] = useState<LabelHostsResponse>();
  const action = useAction();
  const shared = { action, onClose };
  const labels = { [key.trim()]: value.trim() };

  if (done) {
    return (
      <Dialog title={`${counted(done.changed, "host")} changed`} {...shared}>
        <p>From now on their figures are counted under the new labels.</p>
        {done.warnings.map((warning) => (
          <Notice key={warning} text={warning} />
        ))}
      </Dialog>
    );
  }
  if (hosts) {
    const assignments = hosts.map(({ id }) => ({ host: id, labels }));
    const commit = (): void =>
      action.change(() => call("LabelHosts", { assignments }).then(setDone));
    return (
      <Dialog
        title={`Label ${counted(hosts.length, "host")}?`}
        buttons={<Commit label="Label" onCommit={commit} />}
        {...shared}
      >
        <p>
          {value.trim() ? "This sets " : "This takes away the operator's label "}
          <code>{value.trim() ? `${key}=${value}` : key}</code> on{" "}
          {someOf(
            hosts.map(({ name }) => name),
            10,
          )}
          . Labels decide which lists a host gets.
        </p>
      </Dialog>
    );
  }
  const preview = async (): Promise<void> =>
    setHosts("host" in target ? [target.host] : await everyHost(target.filter));
  return (
    <Dialog
      title="Set a label"
      onSubmit={() => action.run(preview)}
      buttons={
        <button type="submit" class="primary">
          Preview
        </button>
      }
      {...shared}
    >
      <div class="fields">
        <Field label="Label" placeholder="e.g. team" required value={key} onChange={setKey} />
        <Field
          label="Value"
          placeholder="Empty removes the label"
          value={value}
          onChange={setValue}
        />
      </div>
    </Dialog>
  );
}
