import type { JSX } from "preact";
import type { ListRevision } from "../../protos";
import { Notice } from "../../ui/Alert";

/** Nothing, unless `revision` came from the fleet's file. */
export function OwnedByFile({ revision }: { revision?: ListRevision }): JSX.Element | null {
  if (!revision?.declared) return null;
  return (
    <Notice text="The fleet's file owns this list. The next `secateur apply` undoes a change that is made here and not there." />
  );
}
