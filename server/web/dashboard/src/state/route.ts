// What is shown lives in the URL's fragment, such as #/savings?window=7d&group=label:team.
import { signIn } from "./session";
import { Store, useStore } from "./store";

export type Params = Record<string, string>;

interface Route {
  fragment: string;
  page: string;
  params: Params;
}

const SIGN_IN_LINK = "#token=";

function readRoute(): Route {
  if (location.hash.startsWith(SIGN_IN_LINK)) {
    signIn(location.hash.slice(SIGN_IN_LINK.length), true);
    history.replaceState(null, "", "#/savings");
  }
  const [, page, query] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  const params = Object.fromEntries(new URLSearchParams(query));
  return { fragment: location.hash, page: page || "savings", params };
}

const route = new Store(readRoute());
addEventListener("hashchange", () => route.set(readRoute()));

export function useRoute(): Route {
  return useStore(route);
}

export function linkTo(page: string, params: Params = {}): string {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value !== ""));
  return `#/${page}?${query}`.replace(/\?$/, "");
}

/** A link to this page with some parameters changed. An empty value drops one. */
export function linkWith(changes: Params): string {
  return linkTo(route.value.page, { ...route.value.params, ...changes });
}

export function go(link: string): void {
  location.hash = link;
  route.set(readRoute());
}
