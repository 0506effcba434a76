// From a list to the editor's fields, and from those to a patch. The server describes the fields
// that hold names (ListFieldInfo), so none of them is named here.
import type { Sent } from "../../api/client";
import type { ListFieldInfo, ListPatch, Mode, Names, RolloutPlan, ToolList } from "../../protos";
import { splitNames } from "../../text/names";
import { browserZone } from "../../text/times";

export type Patch = Sent<ListPatch>;

export interface Draft {
  /** The list as it was when the editor took it up; missing for a new one. */
  base?: ToolList;
  name: string;
  hosts: string;
  mode: Mode;
  /** As typed, by ListFieldInfo.key. */
  entries: Record<string, string>;
}

export interface Delivery {
  atOnce: boolean;
  steps: string;
  at: string;
  window: string;
}

const memberOf = (object: unknown, name: string): unknown =>
  (object as Record<string, unknown> | undefined)?.[name];

export function entriesOf(list: ToolList | undefined, { key }: ListFieldInfo): string[] {
  return (key.split(".").reduce(memberOf, list) as string[] | undefined) ?? [];
}

export function isObserved(list?: { mode: Mode }): boolean {
  return list?.mode === "MODE_OBSERVE";
}

/** `base` with what `seed` asks for. A list that the seed was not made for keeps its hosts and mode. */
export function draftOf(fields: ListFieldInfo[], base: ToolList | undefined, seed: Patch): Draft {
  const entries = fields.map((field) => {
    const given = (memberOf(seed, field.patchKey) as Names | undefined)?.names ?? [];
    const added = (memberOf(seed, field.alsoPatchKey) as string[] | undefined) ?? [];
    // A new list's clients would narrow all that an existing one does.
    const isKept = base && base.name !== seed.name && field.kind === "LIST_FIELD_KIND_SCOPE";
    const replaces = base?.name === seed.name && memberOf(seed, field.patchKey) !== undefined;
    const names = [...(replaces ? [] : entriesOf(base, field)), ...(isKept ? [] : given), ...added];
    return [field.key, [...new Set(names)].join(", ")];
  });
  return {
    base,
    name: base?.name ?? seed.name ?? "",
    hosts: base?.hosts ?? seed.hosts ?? "",
    mode:
      isObserved(base) && !(base?.name === seed.name && seed.mode === "MODE_ENFORCE")
        ? "MODE_OBSERVE"
        : "MODE_ENFORCE",
    entries: Object.fromEntries(entries),
  };
}

/**
 * The operator's own changes, made to `latest`: the list as the change will find it. What a
 * colleague or an earlier rollout has added or taken away since `base` stays so.
 */
export function patchOf(
  fields: ListFieldInfo[],
  { base, name, hosts, mode, entries }: Draft,
  latest: ToolList | undefined,
): Patch {
  const changes = fields.flatMap((field): [string, unknown][] => {
    const [before, after] = [entriesOf(base, field), splitNames(entries[field.key] ?? "")];
    const added = after.filter((entry) => !before.includes(entry));
    const dropped = before.filter((entry) => !after.includes(entry));
    if (added.length + dropped.length === 0) return [];
    if (dropped.length === 0 && field.alsoPatchKey) return [[field.alsoPatchKey, added]];
    const staying = entriesOf(latest, field).filter((entry) => !dropped.includes(entry));
    return [[field.patchKey, { names: [...new Set([...staying, ...added])] }]];
  });
  return {
    name: name.trim(),
    ...(hosts !== base?.hosts && { hosts }),
    ...(isObserved({ mode }) !== isObserved(base) && { mode }),
    ...Object.fromEntries(changes),
  };
}

export function deliveryOf(plan?: RolloutPlan): Delivery {
  const steps = plan?.steps.join(", ") || "observe:24h, 5%:4h, 25%:24h, 100%";
  return { atOnce: false, steps, at: "", window: "" };
}

export function planOf({ at, window }: Delivery, seed?: RolloutPlan): Sent<RolloutPlan> {
  return { at, window, tz: browserZone, gates: seed?.gates };
}
