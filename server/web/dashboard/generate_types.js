// Writes src/protos.d.ts: the types of the JSON that the server sends (common/protos/protojson.cc).
// Numbers are numbers, enums are their names, and a field is absent only if it can be unset.
import { readdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import protobuf from "protobufjs";

const PROTOS = fileURLToPath(new URL("../../../proto/", import.meta.url));
const OUTPUT = new URL("src/protos.d.ts", import.meta.url);

// Messages that the server always fills in, which a proto has no way to say.
const ALWAYS_SET = new Set([
  "CreateTokenResponse.token",
  "GetHostResponse.host",
  "Host.enrollTime",
  "Host.lastSeenTime",
  "GetUsageResponse.answer",
  "ListHostsResponse.summary",
  "ListInForce.revision",
  "ListPricesResponse.overrides",
  "ListRevision.createTime",
  "ListRevision.list",
  "RollBackListResponse.change",
  "Rollout.createTime",
  "Rollout.plan",
  "RolloutStatus.rollout",
  "SetListResponse.change",
  "StartRolloutResponse.status",
  "UsageAnswer.totals",
]);

/** @type {(type: protobuf.ReflectionObject) => string} */
const nameOf = (type) => type.fullName.replace(".secateur.v1.", "").replaceAll(".", "");

/** @type {(field: protobuf.Field) => string} */
function valueTypeOf({ type, resolvedType }) {
  if (type === "string" || type === "bytes" || type.startsWith("google.protobuf.")) return "string";
  if (resolvedType) return nameOf(resolvedType);
  return type === "bool" ? "boolean" : "number";
}

/** @type {(field: protobuf.Field) => string} */
function memberOf(field) {
  const value = valueTypeOf(field);
  if (field.map) return `${field.name}: Record<string, ${value}>`;
  if (field.repeated) return `${field.name}: ${value}[]`;
  const canBeUnset = field.partOf !== null || field.resolvedType instanceof protobuf.Type;
  const isOptional = canBeUnset && !ALWAYS_SET.has(`${field.parent.name}.${field.name}`);
  return `${field.name}${isOptional ? "?" : ""}: ${value}`;
}

/** @type {(name: string, members: string[]) => string} */
const interfaceOf = (name, members) =>
  `export interface ${name} {\n${members.map((member) => `  ${member};\n`).join("")}}\n`;

/** @type {(item: protobuf.ReflectionObject) => string[]} */
function declarationsOf(item) {
  if (item instanceof protobuf.Enum) {
    const names = Object.keys(item.values).map((name) => JSON.stringify(name));
    return [`export type ${nameOf(item)} = ${names.join(" | ")};\n`];
  }
  if (!(item instanceof protobuf.Type)) return [];
  const nested = item.nestedArray.flatMap(declarationsOf);
  return [interfaceOf(nameOf(item), item.fieldsArray.map(memberOf)), ...nested];
}

const root = new protobuf.Root();
root.resolvePath = (_, file) => PROTOS + file;
root.loadSync(readdirSync(`${PROTOS}secateur/v1`).map((file) => `secateur/v1/${file}`));
const items = root.resolveAll().lookup("secateur.v1").nestedArray;
const rpcs = items
  .flatMap((item) => item.methodsArray ?? [])
  .map(({ name, requestType, responseType }) => `${name}: [${requestType}, ${responseType}]`);
writeFileSync(
  OUTPUT,
  [
    "// Made by generate_types.js from proto/.\n",
    ...items.flatMap(declarationsOf),
    interfaceOf("Rpcs", rpcs),
  ].join("\n"),
);
