// The operator's token. Web storage belongs to one origin, whereas a cookie would also go to every
// other port of this host.
//
// Signing out changes a mark that all tabs share. A tab's own token counts only while the mark is
// the one that it was stored with, so the sign-out also reaches a tab that was asleep.
import { Store } from "./store";

const TOKEN = "secateur.token";
const MARK = "secateur.signedOut";

const mark = (storage: Storage): string => storage.getItem(MARK) ?? "";

function storedToken(): string {
  if (mark(sessionStorage) !== mark(localStorage)) sessionStorage.removeItem(TOKEN);
  return sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN) ?? "";
}

export const session = new Store({
  token: storedToken(),
  // Why the last token was refused.
  refusal: "",
});

function follow(): void {
  const token = storedToken();
  if (token !== currentToken()) session.set({ token, refusal: "" });
}
addEventListener("storage", follow);
addEventListener("pageshow", follow);

export function currentToken(): string {
  return session.value.token;
}

/** Forgets this tab's token. */
export function dropToken(refusal: string): void {
  sessionStorage.removeItem(TOKEN);
  if (localStorage.getItem(TOKEN) === currentToken()) localStorage.removeItem(TOKEN);
  session.set({ token: "", refusal });
}

export function signOutEverywhere(): void {
  localStorage.removeItem(TOKEN);
  localStorage.setItem(MARK, String(Date.now()));
  dropToken("");
}

/** Without `remember`, the token is forgotten when the tab closes. */
export function signIn(token: string, remember: boolean): void {
  // No header could carry anything else.
  if (!/^[!-~]+$/.test(token)) {
    dropToken("That is not a token. Paste the line that `secateur tokens create` printed.");
    return;
  }
  sessionStorage.removeItem(TOKEN);
  sessionStorage.setItem(MARK, mark(localStorage));
  (remember ? localStorage : sessionStorage).setItem(TOKEN, token);
  session.set({ token, refusal: "" });
}
