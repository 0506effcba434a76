import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import path from "node:path";
import { text } from "node:stream/consumers";
import test from "node:test";
import { until } from "../install/machine.js";
import { Network, PROXY } from "./network.js";

const MARKER = "marigold7f3a";

async function send(url, options, body = undefined) {
  const request = (url.startsWith("https") ? https : http).request(url, options).end(body);
  const [response] = await once(request, "response");
  return { status: response.statusCode, body: await text(response) };
}

async function turn(origin, agent, messages) {
  const tools = ["Read", "Unused", "Rare"].map((name) => ({
    name,
    input_schema: { type: "object" },
  }));
  const headers = { "x-api-key": MARKER, "x-standin-answer": JSON.stringify({ text: MARKER }) };
  const body = JSON.stringify({ model: "claude-opus-5-6", max_tokens: 99, tools, messages });
  const answer = await send(
    `${origin}/v1/messages?${MARKER}`,
    { method: "POST", agent, headers },
    body,
  );
  assert.equal(answer.status, 200, answer.body);
  const { content } = JSON.parse(answer.body);
  return [...messages, { role: "assistant", content }, { role: "user", content: MARKER }];
}

test("a conversation keeps its pin and its bill across both ways in, and leaves no trace", async (t) => {
  const network = await Network.start(t);
  const agent = await network.webProxy();
  const ways = [
    ["https://api.anthropic.com", agent],
    [`${PROXY}/anthropic`, undefined],
  ];
  let talks = [];
  for (const way of ways)
    talks.push(await turn(...way, [{ role: "user", content: way[0] + MARKER }]));
  await network.changeList(["Rare"]);
  for (const way of ways) talks = await Promise.all(talks.map((talk) => turn(...way, talk)));
  const log = await network.standIn("log");
  assert.deepEqual(new Set(log.map((entry) => entry.tools.join())), new Set(["Read,Rare"]));
  assert.equal(log.at(-1).thinkingBlocks, 2);
  await network.expectBooked();

  // No model call, and a host that is only tunnelled.
  await send(`https://api.anthropic.com/api/${MARKER}`, { method: "POST", agent }, MARKER);
  const direct = await network.webProxy(fs.readFileSync(network.vendorRoots));
  await send(`https://other.test/${MARKER}`, { agent: direct });
  assert.deepEqual(new Set(network.tunnels), new Set(["api.anthropic.com:443", "other.test:443"]));

  const told = [network.log, await (await fetch("http://127.0.0.1:7421/metrics")).text()];
  for (const name of ["state", "events", "sessions", "usage", "pipeline", "manifests"]) {
    told.push(JSON.stringify(await network.api(name)));
  }
  await fetch("http://127.0.0.1:7421/v1/flush", { method: "POST" });
  for (const name of fs.readdirSync(network.data, { recursive: true })) {
    const file = path.join(network.data, name);
    if (fs.statSync(file).isFile()) told.push(fs.readFileSync(file, "latin1"));
  }
  for (const secret of [MARKER, "other.test"]) assert.ok(!told.join().includes(secret), secret);
});

test("a client that was not given the authority is counted", async (t) => {
  const network = await Network.start(t);
  const agent = await network.webProxy(fs.readFileSync(network.vendorRoots));
  await assert.rejects(send("https://api.openai.com/v1/models", { agent }), /verify/);
  await until(async () => (await network.api("state")).webProxy.refusals.length === 1);
  assert.deepEqual(network.requests, []);
});

// The agent's own key is gone, so this gives its certificate another, and signs with that.
test("even with its key, the authority could vouch for no other name", async (t) => {
  const network = await Network.start(t);
  const openssl = (words) =>
    execFileSync("openssl", words.split(" "), { cwd: network.home, stdio: "pipe" }).toString();
  openssl("x509 -in data/ca.pem -key vendor.key -out twin.pem");
  const verify = (name) => {
    openssl(
      `req -x509 -key vendor.key -CA twin.pem -CAkey vendor.key -subj /O=leaf -addext subjectAltName=${name} -out leaf.pem`,
    );
    return openssl("verify -partial_chain -trusted twin.pem leaf.pem");
  };
  assert.match(verify("DNS:api.anthropic.com"), /OK/);
  for (const name of ["DNS:other.test", "DNS:anthropic.com", "IP:127.0.0.1", "IP:::1"]) {
    assert.throws(() => verify(name), /subtree violation/, name);
  }
});
