// npm's oidc-provider on loopback, with a login page that has one field, and ways to misbehave.
import { createSign, generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

export const CLIENT = { id: "secateur", secret: "a secret & more" };
const GROUPS = {
  ada: ["everyone", "platform"],
  lea: ["mobile-leads", "everyone"],
  max: ["mobile-leads", "finance"],
  nobody: [],
};

export function newKey() {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return { privateKey, kid: randomUUID() };
}

const encode = (object) => Buffer.from(JSON.stringify(object)).toString("base64url");

/** `token` with other claims or another header, signed by `key`. */
function altered(token, { claims, header, key }) {
  const [oldHeader, oldClaims] = token
    .split(".", 2)
    .map((part) => JSON.parse(Buffer.from(part, "base64url")));
  const signed = `${encode({ ...oldHeader, ...header })}.${encode({ ...oldClaims, ...claims })}`;
  return `${signed}.${createSign("RSA-SHA256").update(signed).sign(key.privateKey, "base64url")}`;
}

function makeProvider(issuer, { privateKey, kid }) {
  return new Provider(issuer, {
    clients: [
      {
        client_id: CLIENT.id,
        client_secret: CLIENT.secret,
        // A native client's loopback redirect may have any port.
        application_type: "native",
        redirect_uris: ["http://127.0.0.1/"],
      },
    ],
    jwks: { keys: [{ ...privateKey.export({ format: "jwk" }), kid }] },
    cookies: { keys: ["for tests"] },
    claims: { email: ["email"], profile: ["name"], groups: ["groups"] },
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    ttl: { AccessToken: 60, Grant: 60, IdToken: 60, Interaction: 60, Session: 60 },
    findAccount: (_, id) => ({
      accountId: id,
      claims: () => ({ sub: id, email: `${id}@example.com`, groups: GROUPS[id] }),
    }),
  });
}

async function logIn(provider, request, response) {
  const accountId = new URL(request.url, provider.issuer).searchParams.get("user");
  if (!accountId) {
    response.setHeader("Content-Type", "text/html");
    return response.end('<link rel="icon" href="data:,"><form><input name="user"></form>');
  }
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: CLIENT.id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}

/** While `fault` is set, ID tokens are altered by it. `rotate` replaces the only signing key. */
export async function startIdentityProvider() {
  let provider, serve;
  const server = createServer((request, response) =>
    request.url.startsWith("/interaction/")
      ? logIn(provider, request, response)
      : serve(request, response),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const self = {
    issuer: `http://127.0.0.1:${server.address().port}`,
    fault: undefined,
    rotate() {
      const key = newKey();
      provider = makeProvider(self.issuer, key);
      provider.use(async (context, next) => {
        await next();
        if (!self.fault || !context.body?.id_token) return;
        context.body.id_token = altered(context.body.id_token, { key, ...self.fault });
      });
      serve = provider.callback();
    },
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
  self.rotate();
  return self;
}

/** Does what a browser would with `url`, and returns where the provider sends it back to. */
export async function logInAs(user, url) {
  const cookies = new Map();
  let next = new URL(url);
  for (const { origin } = next; next.origin === origin; ) {
    if (next.pathname.startsWith("/interaction/")) next.search = `user=${user}`;
    const headers = { cookie: [...cookies.values()].join("; ") };
    const response = await fetch(next, { headers, redirect: "manual" });
    // Node 18 has no getSetCookie, and joins the headers with commas, which dates have too.
    for (const cookie of response.headers.get("set-cookie")?.split(/, (?=[^ ;]+=)/) ?? []) {
      cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    }
    if (!response.headers.has("location")) throw new Error(await response.text());
    next = new URL(response.headers.get("location"), next);
  }
  return next;
}
