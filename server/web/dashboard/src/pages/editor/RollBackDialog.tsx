import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { call } from "../../api/client";
import type { ListRevision } from "../../protos";
import { useAction } from "../../state/action";
import { Dialog } from "../../ui/Dialog";
import { directChange, type Preview } from "./change";
import { OwnedByFile } from "./OwnedByFile";
import { PreviewDialog } from "./PreviewDialog";

interface Props {
  name: string;
  /** 0 for the one that was in force before. */
  revision: number;
  inForce?: ListRevision;
  onClose: () => void;
}

export function RollBackDialog({ name, revision, inForce, onClose }: Props): JSX.Element {
  const change = directChange("Roll back", inForce?.list.revision ?? 0, (options) =>
    call("RollBackList", { name, revision, options }),
  );
  const [preview, setPreview] = useState<Preview>();
  const action = useAction();
  useEffect(() => action.run(() => change.preview().then(setPreview)), []);
  if (!preview) {
    return (
      <Dialog title={`Roll ${name} back`} action={action} onClose={onClose}>
        {null}
      </Dialog>
    );
  }
  return (
    <PreviewDialog name={name} change={change} preview={preview} onMade={onClose} onClose={onClose}>
      <OwnedByFile revision={inForce} />
    </PreviewDialog>
  );
}
