// Single sign-on against npm's oidc-provider.
import assert from "node:assert/strict";
import { after, afterEach, before, describe, test } from "node:test";
import { button, confirm, launch, open } from "./browser.js";
import { CLIENT, logInAs, newKey, startIdentityProvider } from "./identity_provider.js";
import { ANY_PORT, makeHome, PROGRAM, run, startServer } from "./servers.js";

const ROLES = `
roles:
  - { group: mobile-leads, role: viewer, hosts: team=mobile }
  - { group: finance, role: viewer }
  - { group: platform, role: operator }
`;

function startWithSignOn(issuer, roles = ROLES) {
  return startServer((home) => {
    home.file("secret", `${CLIENT.secret}\n`);
    const settings = `issuer: ${issuer}\nclient_id: ${CLIENT.id}\nclient_secret_file: secret${roles}`;
    return ["--sign-on", home.file("sign-on.yaml", settings)];
  });
}

describe("single sign-on", () => {
  let provider, server;
  before(async () => {
    provider = await startIdentityProvider();
    server = await startWithSignOn(provider.issuer);
  });
  after(() => Promise.all([provider?.stop(), server?.stop()]));
  afterEach(() => (provider.fault = undefined));

  const begin = () => server.post("/v1/sign-on/begin", { redirectUri: `${server.url}/` });
  const finish = (secret, back) =>
    server.post("/v1/sign-on/finish", {
      redirectUri: `${server.url}/`,
      secret,
      query: back.search.slice(1),
    });
  async function signOn(user) {
    const { secret, authorizationUrl } = await begin();
    return finish(secret, await logInAs(user, authorizationUrl));
  }

  test("groups give roles, the widest first, and no group gives nothing", async () => {
    const callers = [];
    for (const user of ["ada", "lea", "max"]) {
      const { name, role, hosts } = await server.post(
        "/v1/rpc/GetCaller",
        {},
        (await signOn(user)).secret,
      );
      callers.push([name, role, hosts]);
    }
    assert.deepEqual(callers, [
      ["ada@example.com", "ROLE_OPERATOR", ""],
      ["lea@example.com", "ROLE_VIEWER", "team=mobile"],
      ["max@example.com", "ROLE_VIEWER", ""],
    ]);
    const { status, error } = await signOn("nobody");
    assert.equal(status, 403);
    assert.match(error, /nobody@example.com is in no group/);
    assert.doesNotMatch(server.cli("audit-log"), /example.com/);
  });

  test("an ID token that is not for this sign-on is refused", async () => {
    const now = Math.floor(Date.now() / 1000);
    const faults = [
      [{ claims: { aud: "another" } }, /another audience/],
      [{ claims: { aud: [CLIENT.id, "another"], azp: "another" } }, /another audience/],
      [{ claims: { iss: "https://elsewhere.example" } }, /another issuer/],
      [{ claims: { nonce: "another" } }, /nonce/],
      [{ claims: { exp: now - 120 } }, /expired/],
      [{ claims: { exp: undefined } }, /expired/],
      [{ claims: { nbf: now + 600 } }, /not valid yet/],
      [{ claims: { sub: "lea" } }, /somebody else/],
      [{ key: newKey() }, /not signed by any/],
      [{ header: { alg: "none" } }, /signed/],
      [{ header: { alg: "HS256" } }, /signed by HS256/],
    ];
    for (const [fault, reason] of faults) {
      provider.fault = fault;
      const { status, error, secret } = await signOn("ada");
      assert.deepEqual([status, secret], [401, undefined]);
      assert.match(error, reason);
    }
    provider.fault = { claims: { email: "boss@example.com", email_verified: false } };
    assert.equal((await signOn("ada")).token.name, "ada");
  });

  test("a code works once, and only for whoever began", async () => {
    const [mine, theirs] = [await begin(), await begin()];
    const back = await logInAs("ada", theirs.authorizationUrl);
    assert.match((await finish(mine.secret, back)).error, /wrong state/);
    const forged = new URL(back);
    forged.searchParams.set("state", new URL(mine.authorizationUrl).searchParams.get("state"));
    assert.match((await finish(mine.secret, forged)).error, /invalid_grant/);

    const own = await logInAs("ada", mine.authorizationUrl);
    assert.equal((await finish(mine.secret, own)).status, 200);
    assert.match((await finish(mine.secret, own)).error, /invalid_grant/);
  });

  test("a new signing key is taken up at once", async () => {
    const earlier = await signOn("ada");
    provider.rotate();
    assert.equal((await signOn("ada")).status, 200);
    assert.equal((await server.post("/v1/rpc/GetCaller", {}, earlier.secret)).status, 200);
  });

  test("after `login` commands act in the person's name, until `logout`", async () => {
    const home = makeHome();
    const words = ["login", server.url, "--listen", ANY_PORT];
    const login = await run(PROGRAM, words, home.env, /^(http\S+)\n/m);
    await fetch(await logInAs("ada", login.found[0]));
    assert.match((await login.ended()).output, /Signed in as ada@example.com \(operator\)/);
    home.cli("lists", "set", "all", "--remove", "Workflow");
    assert.match(server.cli("audit-log"), /ada@example.com +list\.set/);
    const live = () => server.json("tokens").tokens.length;
    const signedIn = live();
    home.cli("logout");
    assert.equal(live(), signedIn - 1);
    assert.throws(() => home.cli("lists"), /no server is known/);
    home.remove();
  });

  test("the dashboard signs on, comes back to the same view, and signs out for good", async () => {
    const browser = await launch();
    const signOnAs = async (user) => {
      const page = await open(browser, `${server.url}/#/hosts?only=away`);
      await button(page, "Sign in with your company's login").click();
      await page.locator("input[name=user]").fill(user);
      await page.keyboard.press("Enter");
      return page;
    };
    try {
      await (await signOnAs("nobody")).getByRole("alert").filter({ hasText: "no group" }).waitFor();
      const page = await signOnAs("ada");
      await button(page, "Halt…").click();
      assert.equal(page.url(), `${server.url}/#/hosts?only=away`);
      await confirm(page, "Halt");
      assert.match(server.cli("audit-log"), /ada@example.com +\S*halt/);
      const token = await page.evaluate(() => localStorage.getItem("secateur.token"));
      await Promise.all([page.waitForResponse(/SignOut/), button(page, "Sign out").click()]);
      assert.equal((await server.post("/v1/rpc/GetCaller", {}, token)).status, 401);
    } finally {
      await browser.close();
    }
  });

  test("settings that would give too much stop the server, with their line", async () => {
    const refusals = [
      ["http://login.example.com", ROLES, /sign-on.yaml:1: issuer: must be an https URL/],
      [provider.issuer, "\nroles: [{group: a, role: admin, hosts: a=b}]", /:4: .*only a viewer/],
      [provider.issuer, "\nroles: [{group: a, role: viewer, hosts: }]", /:4: .*is empty/],
      [provider.issuer, "\nroles: [{group: a, role: viewer, host: a=b}]", /:4: .*hosts/],
    ];
    for (const [issuer, roles, reason] of refusals) {
      await assert.rejects(startWithSignOn(issuer, roles), reason);
    }
  });

  test("tokens work while the provider is away", async () => {
    const { secret, authorizationUrl } = await begin();
    const back = await logInAs("ada", authorizationUrl);
    provider.stop();
    assert.match((await finish(secret, back)).error, /provider cannot be reached/);
    assert.equal((await server.post("/v1/rpc/ListLists", {}, server.token("viewer"))).status, 200);
  });
});
