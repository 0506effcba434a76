import type { ListFieldInfo, ListRevision, ToolList } from "../../api/lists";

export function modeOf(list: ToolList): "observe" | "enforce" {
  return list.mode === "MODE_OBSERVE" ? "observe" : "enforce";
}

/** The entries of the field whose path is `key`, such as "compact.enums". */
export function entriesOf(list: ToolList, { key }: ListFieldInfo): string[] {
  let value: unknown = list;
  for (const name of key.split(".")) value = (value as Record<string, unknown> | undefined)?.[name];
  return (value as string[] | undefined) ?? [];
}

/** All that a revision says, a line for each thing. */
function linesOf(fields: ListFieldInfo[], revision?: ListRevision): Set<string> {
  if (revision === undefined || revision.deleted) return new Set();
  const { list } = revision;
  return new Set([
    `mode ${modeOf(list)}`,
    `hosts ${list.hosts || "(every host)"}`,
    ...fields.flatMap((field) => entriesOf(list, field).map((entry) => `${field.key} ${entry}`)),
  ]);
}

/** Lines such as "+ remove Workflow". */
export function differences(
  fields: ListFieldInfo[],
  before: ListRevision | undefined,
  after: ListRevision,
): string[] {
  const [old, fresh] = [linesOf(fields, before), linesOf(fields, after)];
  return [
    ...[...old].filter((line) => !fresh.has(line)).map((line) => `- ${line}`),
    ...[...fresh].filter((line) => !old.has(line)).map((line) => `+ ${line}`),
  ];
}
