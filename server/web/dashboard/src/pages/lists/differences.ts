import type { ListRevision, ToolList } from "../../api/lists";

export function modeOf(list: ToolList): "observe" | "enforce" {
  return list.mode === "MODE_OBSERVE" ? "observe" : "enforce";
}

/** All that a revision says, a line for each thing. */
function linesOf(revision?: ListRevision): Set<string> {
  if (revision === undefined || revision.deleted) return new Set();
  const { list } = revision;
  const fields = {
    mode: [modeOf(list)],
    hosts: [list.hosts || "(every host)"],
    clients: list.clients,
    paths: list.paths,
    remove: list.remove,
    keep: list.keep,
    "compact enums": list.compact?.enums ?? [],
    "compact patterns": list.compact?.patterns ?? [],
  };
  return new Set(
    Object.entries(fields).flatMap(([field, values]) => values.map((value) => `${field} ${value}`)),
  );
}

/** Lines such as "+ remove Workflow". */
export function differences(before: ListRevision | undefined, after: ListRevision): string[] {
  const [old, fresh] = [linesOf(before), linesOf(after)];
  return [
    ...[...old].filter((line) => !fresh.has(line)).map((line) => `- ${line}`),
    ...[...fresh].filter((line) => !old.has(line)).map((line) => `+ ${line}`),
  ];
}
