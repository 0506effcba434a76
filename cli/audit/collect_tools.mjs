// Runs a plugin's module against a host that only collects its tools, and prints those as one line.
import process from "node:process";
import { pathToFileURL } from "node:url";

/** @typedef {(host: object) => unknown} Register */

/**
 * Stands for any other part of the host: it can be called, read from and printed, and does nothing.
 * @type {object}
 */
const anything = new Proxy(() => {}, {
  apply: () => anything,
  get: (_, key) => {
    if (key === Symbol.toPrimitive) return () => "";
    return key === "then" || typeof key === "symbol" ? undefined : anything;
  },
});

/**
 * The plugin's own entry point, or else each export whose name starts with `register`.
 * @param {Record<string, any>} exported
 * @returns {Register[]}
 */
function entryPoints(exported) {
  const plugin = exported.default?.default ?? exported.default;
  if (typeof plugin === "function") return [plugin];
  const main = plugin?.register ?? plugin?.activate;
  if (typeof main === "function") return [main.bind(plugin)];
  return Object.entries({ ...plugin, ...exported })
    .filter(([name, value]) => name.startsWith("register") && typeof value === "function")
    .map(([, value]) => value);
}

/**
 * @param {string} file
 * @returns {Promise<object[]>}
 */
async function collect(file) {
  /** @type {object[]} */
  const tools = [];
  const known = {
    config: {},
    pluginConfig: {},
    /** @param {object | ((context: object) => object)} tool A definition, or a factory of some. */
    registerTool: (tool) => void tools.push(typeof tool === "function" ? tool(host) : tool),
  };
  /** @type {object} */
  const host = new Proxy(known, {
    get: (target, key) => Reflect.get(target, key) ?? Reflect.get(anything, key),
  });
  for (const register of entryPoints(await import(pathToFileURL(file).href))) await register(host);
  if (tools.length === 0) {
    throw new Error("no default or `register...` export called registerTool");
  }
  return (await Promise.all(tools)).flat().filter(Boolean);
}

const answer = await collect(process.env.SECATEUR_PLUGIN ?? "").then(
  (tools) => ({ tools }),
  (error) => ({ error: String(error) }),
);
process.stdout.write(`\n${JSON.stringify({ secateur: answer })}\n`);
