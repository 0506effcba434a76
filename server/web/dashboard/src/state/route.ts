// What is shown lives in the URL's fragment, such as #/savings?window=7d&group=label:team.
import { signIn } from "./session";
import { Store, useStore } from "./store";

export type Params = Record<string, string>;

export interface Route {
  fragment: string;
  page: string;
  params: Params;
  /** Where the reader had scrolled to, if she has come back to this entry of the history. */
  scrollY?: number;
}

const SIGN_IN_LINK = "#token=";
// These go along from page to page.
const LASTING = ["window", "from", "to", "tz", "labels", "hosts"];

// By the id that each entry of the history is given as its state.
const scrolledTo = new Map<number, number>();
let entry = 0;

function readRoute(): Route {
  if (location.hash.startsWith(SIGN_IN_LINK)) {
    signIn(location.hash.slice(SIGN_IN_LINK.length), true);
    history.replaceState(null, "", "#/savings");
  }
  scrolledTo.set(entry, scrollY);
  if (history.state === null) history.replaceState(Math.random(), "");
  entry = history.state;
  const [, page, query] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  const params = Object.fromEntries(new URLSearchParams(query));
  return {
    fragment: location.hash,
    page: page || "savings",
    params,
    scrollY: scrolledTo.get(entry),
  };
}

export const route = new Store<Route>({ fragment: "", page: "", params: {} });

export function followLocation(): void {
  history.scrollRestoration = "manual";
  route.set(readRoute());
  addEventListener("hashchange", () => route.set(readRoute()));
}

export function useRoute(): Route {
  return useStore(route);
}

/** A link to a page, with the window, zone and selector of this one. An empty value drops one. */
export function linkTo(page: string, params: Params = {}): string {
  const lasting = Object.entries(route.value.params).filter(([name]) => LASTING.includes(name));
  const all = Object.entries({ ...Object.fromEntries(lasting), ...params });
  const query = new URLSearchParams(all.filter(([, value]) => value !== ""));
  return `#/${page}?${query}`.replace(/\?$/, "");
}

/** A link to this page with some parameters changed. */
export function linkWith(changes: Params): string {
  return linkTo(route.value.page, { ...route.value.params, ...changes });
}

export function go(link: string): void {
  if (link === location.hash) return;
  history.pushState(null, "", link);
  route.set(readRoute());
}
