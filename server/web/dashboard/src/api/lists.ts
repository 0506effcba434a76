// The JSON of lists.proto, list_edit.proto and admin_lists.proto.

export interface ToolList {
  name: string;
  revision: number;
  hosts: string;
  clients: string[];
  mode: "MODE_UNSPECIFIED" | "MODE_ENFORCE" | "MODE_OBSERVE";
  remove: string[];
  keep: string[];
  compact?: { enums: string[]; patterns: string[] };
  paths: string[];
}

export interface ListFieldInfo {
  key: string;
  label: string;
}

export interface ListRevision {
  list: ToolList;
  author: string;
  createTime: string;
  note: string;
  deleted: boolean;
}

export interface ListInForce {
  revision: ListRevision;
  hostCount: number;
}

export type Halt = "HALT_UNSPECIFIED" | "HALT_OBSERVE" | "HALT_STRICT";
