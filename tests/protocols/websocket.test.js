import assert from "node:assert/strict";
import test from "node:test";
import OpenAI from "openai";
import { ResponsesWS } from "openai/resources/responses/ws";
import { Network, PROXY } from "./network.js";

const tools = ["Read", "Unused", "Rare"].map((name) => ({
  type: "function",
  name,
  description: `${name} does its job. `.repeat(2000),
  parameters: { type: "object", properties: {} },
}));

// Resolves to the response, and rejects with an error event.
function create(socket, fields) {
  const request = { type: "response.create", model: "gpt-5", store: false, tools, ...fields };
  return new Promise((resolve, reject) => {
    socket.once("response.completed", (event) => resolve(event.response)).once("error", reject);
    socket.send(request);
  });
}

const waysIn = {
  "a base URL, uncompressed": async () =>
    new ResponsesWS(new OpenAI({ apiKey: "key", baseURL: `${PROXY}/openai/v1` }), {
      perMessageDeflate: false,
    }),
  "HTTPS_PROXY, compressed": async (network) =>
    new ResponsesWS(new OpenAI({ apiKey: "key" }), { agent: await network.webProxy() }),
};

for (const [way, open] of Object.entries(waysIn)) {
  test(`ResponsesWS by ${way} is pruned, pinned and metered`, async (t) => {
    const network = await Network.start(t);
    const socket = await open(network);
    // As Codex does: a warm-up, then only what is new.
    let last = await create(socket, { input: "Be brief.", generate: false });
    await network.changeList(["Rare"]);
    for (const input of ["Hello.", "And then?"]) {
      last = await create(socket, { input, previous_response_id: last.id });
    }
    await create(socket, { input: "Another matter." });
    await assert.rejects(
      create(socket, { input: "?", previous_response_id: "resp_lost" }),
      /not found/,
    );
    socket.close();

    assert.deepEqual(
      (await network.standIn("log")).map((entry) => entry.tools.join()),
      ["Read,Rare", "Read,Rare", "Read,Unused"],
    );
    const extensions = network.requests[0].headers["sec-websocket-extensions"] ?? "";
    assert.equal(extensions.includes("permessage-deflate"), way.endsWith(" compressed"));
    await network.expectBooked();
    const [warmUp] = (await network.api("events")).events;
    assert.deepEqual([warmUp.toolsRemoved, warmUp.avoidedMicros], [1, 0]);
  });
}
