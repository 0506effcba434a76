import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { EstimateChangeResponse, ListChange, Review } from "../../protos";
import { useAction } from "../../state/action";
import { useQuery } from "../../state/query";
import { someOf } from "../../text/names";
import { counted, dollars, projectedDollars } from "../../text/numbers";
import { Notice } from "../../ui/Alert";
import { Commit, Dialog } from "../../ui/Dialog";
import { Diff } from "../../ui/Diff";
import { Facts } from "../../ui/Facts";
import { Check } from "../../ui/Fields";
import { Loaded } from "../../ui/Loaded";
import { Timetable } from "../rollouts/Timetable";
import type { Change, Preview } from "./change";
import { isObserved } from "./draft";

function worthOf({
  days,
  savedMicros,
  equivalentSavedMicros,
  givenBackMicros,
  sharedCacheMicros,
}: EstimateChangeResponse): string {
  if (days === 0) return "Not known: none of its hosts has reported its tools yet.";
  const parts = [
    savedMicros !== 0 &&
      `${projectedDollars(Math.abs(savedMicros))} a month ${savedMicros > 0 ? "saved" : "lost"}.`,
    equivalentSavedMicros > 0 &&
      `On subscriptions it would be worth ${dollars(equivalentSavedMicros)} at list price.`,
    sharedCacheMicros > 0 &&
      `That allows ${dollars(sharedCacheMicros)} for losing a cache that is shared with others.`,
    givenBackMicros > 0 &&
      `The tools that come back were saving ${projectedDollars(givenBackMicros)} a month, counting subscriptions at list price.`,
  ].filter(Boolean);
  return `${parts.join(" ") || "No difference."} This counts removing and deferring only, from ${counted(days, "day")} of reports.`;
}

function Dollars({ preview: { before, after } }: { preview: Preview }): JSX.Element {
  const query = useQuery("EstimateChange", { before, after }, { refreshSeconds: 600 });
  return <Loaded query={query}>{(estimate) => <p>{worthOf(estimate)}</p>}</Loaded>;
}

function reachOf({ hostCount, hosts }: ListChange): string {
  return hostCount === 0
    ? "None"
    : `${counted(hostCount, "host")} at once: ${someOf(hosts, 5, hostCount)}`;
}

const MOST_CALLED = 10;

// Where force would do, the server's own sentence tells of a flag.
function refusalOf({ needsForce, called, refusal }: Review): string {
  if (!needsForce || called.length === 0) return refusal;
  const uses = called.map(
    ({ tool, calls, hosts, hostCount }) =>
      `${tool} was called ${counted(calls, "time")} on ${someOf(hosts, 2, hostCount)}`,
  );
  return `This removes ${counted(called.length, "tool")} in use. In the last 30 days, ${uses.slice(0, MOST_CALLED).join("; ")}. Keep or defer those tools, or leave those hosts out.`;
}

function noticesOf({ after, review, direct, rollout }: Preview): string[] {
  const notices = [
    isObserved(after) &&
      `${after?.name} is observed, so nothing will be cut. To cut tools, go back and set its mode to Enforce.`,
    rollout?.rollout.state === "ROLLOUT_STATE_QUEUED" &&
      "It is queued behind another rollout of this list.",
    direct?.note,
    ...(review?.warnings ?? []),
  ];
  return notices.filter((notice): notice is string => Boolean(notice));
}

interface Props {
  name: string;
  change: Change;
  preview: Preview;
  onBack?: () => void;
  onMade: () => void;
  onClose: () => void;
  /** What to say first. */
  children?: ComponentChildren;
}

/** The difference, the hosts and the dollars of a change, and the button that makes it. */
export function PreviewDialog({
  name,
  change,
  preview,
  onBack,
  onMade,
  onClose,
  children,
}: Props): JSX.Element {
  const { lines, review, direct, rollout } = preview;
  const [force, setForce] = useState(false);
  const action = useAction();
  const commit = (): void => action.change(() => change.make(preview, force).then(onMade));
  return (
    <Dialog
      title={`Change ${name}?`}
      action={action}
      onClose={onClose}
      buttons={
        <>
          {onBack && (
            <button type="button" onClick={onBack}>
              Back
            </button>
          )}
          <Commit
            label={change.verb}
            disabled={lines.length === 0 || (Boolean(review?.refusal) && !force)}
            onCommit={commit}
          />
        </>
      }
    >
      {children}
      {review?.refusal && <Notice tone="bad" text={refusalOf(review)} />}
      {review?.needsForce && (
        <Check
          label="Force: remove these tools although hosts have called them"
          checked={force}
          onChange={setForce}
        />
      )}
      {noticesOf(preview).map((notice) => (
        <Notice key={notice} text={notice} />
      ))}
      <Facts
        facts={{
          Hosts: direct && reachOf(direct),
          Dollars: lines.length > 0 && <Dollars preview={preview} />,
        }}
      />
      {rollout && <Timetable status={rollout} />}
      <p class="muted small">
        {lines.length > 0
          ? "A line with + is added to the list, and one with - is taken off it."
          : "That would change nothing."}
      </p>
      <Diff lines={lines} />
    </Dialog>
  );
}
