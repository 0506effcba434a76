// Single sign-on. The server makes and checks all that OpenID Connect asks for; this tab only keeps
// a secret while the browser is at the identity provider.
import type { BeginSignOnResponse, FinishSignOnResponse } from "../protos";
import { dropToken, signIn } from "../state/session";
import { post } from "./http";

const KEY = "secateur.signOn";
const redirectUri = location.origin + location.pathname;

export async function beginSignOn(): Promise<void> {
  const begun = await post<BeginSignOnResponse>("v1/sign-on/begin", { redirectUri });
  sessionStorage.setItem(KEY, JSON.stringify({ secret: begun.secret, fragment: location.hash }));
  location.assign(begun.authorizationUrl);
}

/** Does nothing unless the identity provider has just sent the browser back. */
export async function finishSignOn(): Promise<void> {
  if (!new URLSearchParams(location.search).has("state")) return;
  const query = location.search.slice(1);
  const { secret = "", fragment = "" } = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
  sessionStorage.removeItem(KEY);
  history.replaceState(null, "", redirectUri + fragment);
  await post<FinishSignOnResponse>("v1/sign-on/finish", { redirectUri, secret, query }).then(
    (finished) => signIn(finished.secret, true),
    // A link that somebody sent must not sign anybody out.
    (error: Error) => secret && dropToken(error.message),
  );
}
