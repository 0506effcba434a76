import assert from "node:assert/strict";
import { createHash, createHmac } from "node:crypto";
import test from "node:test";
import { BedrockRuntimeClient, ConverseCommand } from "@aws-sdk/client-bedrock-runtime";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import { SignatureV4 } from "@smithy/signature-v4";
import { BEDROCK, Network, PROXY } from "./network.js";

const region = "eu-west-1";
const users = { accessKeyId: "AKIAUSER", secretAccessKey: "user/secret", sessionToken: "user" };
const agents = { accessKeyId: "ASIAAGENT", secretAccessKey: "agent/secret", sessionToken: "a+/=" };
const printed = {
  Version: 1,
  AccessKeyId: agents.accessKeyId,
  SecretAccessKey: agents.secretAccessKey,
  SessionToken: agents.sessionToken,
};
const signing = {
  url: `https://${BEDROCK}`,
  credential_process: `echo '${JSON.stringify(printed)}'`,
};

class Sha256 {
  constructor(key) {
    this.hash = key ? createHmac("sha256", key) : createHash("sha256");
  }
  update(data) {
    this.hash.update(data);
  }
  async digest() {
    return this.hash.digest();
  }
}

// Signs what arrived with the SDK's signer, as AWS would to check it.
async function expectSignedBy(credentials, { method, url, headers, body }) {
  const names = headers.authorization.match(/SignedHeaders=([^,]+)/)[1].split(";");
  for (const name of Object.keys(headers).filter((each) => /^(host$|x-amz-)/.test(each))) {
    assert.ok(names.includes(name), `${name} is not signed`);
  }
  assert.equal(headers.host, BEDROCK);
  assert.equal(headers["x-amz-content-sha256"], createHash("sha256").update(body).digest("hex"));
  const [path, query] = url.split("?");
  const signed = await new SignatureV4({
    credentials,
    region,
    service: "bedrock",
    sha256: Sha256,
  }).sign(
    {
      method,
      path,
      query: Object.fromEntries(new URLSearchParams(query)),
      headers: Object.fromEntries(names.map((name) => [name, headers[name]])),
      body,
    },
    {
      signingDate: new Date(
        headers["x-amz-date"].replace(/(....)(..)(..T..)(..)(..Z)/, "$1-$2-$3:$4:$5"),
      ),
    },
  );
  assert.equal(headers.authorization, signed.headers.authorization);
}

// Returns the names of the tools that arrived.
async function converse(network, modelId, { endpoint, query = {} } = {}) {
  const requestHandler = new NodeHttpHandler({ httpsAgent: await network.webProxy() });
  const client = new BedrockRuntimeClient({ region, credentials: users, requestHandler, endpoint });
  const addQuery = (next) => (call) => {
    call.request.query = query;
    call.request.headers["x-amz-note"] = "two  spaces";
    return next(call);
  };
  client.middlewareStack.add(addQuery, { step: "build" });
  const tools = ["Read", "Unused"].map((name) => ({
    toolSpec: { name, inputSchema: { json: { type: "object" } } },
  }));
  const messages = [{ role: "user", content: [{ text: "Grüße" }] }];
  await client.send(new ConverseCommand({ modelId, messages, toolConfig: { tools } }));
  client.destroy();
  return (await network.standIn("log")).at(-1).tools;
}

const MODEL = "eu.anthropic.claude-sonnet-4-5-20250929-v1:0";

test("with no credential_process a request is metered, and its own signature holds", async (t) => {
  const network = await Network.start(t, { upstreams: { bedrock: signing.url } });
  assert.deepEqual(await converse(network, MODEL), ["Read", "Unused"]);
  await expectSignedBy(users, network.requests[0]);
  await network.expectMetered(1);
});

test("with one it is pruned and signed again, on both ways in", async (t) => {
  const network = await Network.start(t, { upstreams: { bedrock: signing } });
  const arn = `arn:aws:bedrock:${region}:123456789012:inference-profile/${MODEL}`;
  for (const endpoint of [undefined, `${PROXY}/bedrock`]) {
    for (const [model, query] of [[MODEL], [arn, { "a-b": "x y/*", a: "", Z: "é" }]]) {
      assert.deepEqual(await converse(network, model, { endpoint, query }), ["Read"]);
      await expectSignedBy(agents, network.requests.at(-1));
    }
  }
  await network.expectMetered(4);
  assert.ok(!network.log.includes(agents.secretAccessKey));
});
