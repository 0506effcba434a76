// The operator's token. Web storage belongs to one origin, whereas a cookie would also go to every
// other port of this host.
import { Store } from "./store";

const KEY = "secateur.token";

export const session = new Store({
  token: sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? "",
  // Why the last token was refused.
  refusal: "",
});

export function currentToken(): string {
  return session.value.token;
}

export function signOut(refusal = ""): void {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
  session.set({ token: "", refusal });
}

/** Without `remember`, the token is forgotten when the tab closes. */
export function signIn(token: string, remember: boolean): void {
  // No header could carry anything else.
  if (!/^[!-~]+$/.test(token)) {
    signOut("That is not a token. Paste the line that `secateur tokens create` printed.");
    return;
  }
  signOut();
  (remember ? localStorage : sessionStorage).setItem(KEY, token);
  session.set({ token, refusal: "" });
}
