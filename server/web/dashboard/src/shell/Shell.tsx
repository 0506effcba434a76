import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Caller } from "../state/caller";
import { useQuery } from "../state/query";
import { useRoute } from "../state/route";
import { Empty } from "../ui/Empty";
import { DialogHost } from "../ui/Opener";
import { Banners } from "./Banners";
import { PAGES } from "./pages";
import { Sidebar } from "./Sidebar";

// The question is so cheap that a late answer means a server that hangs.
const HEARTBEAT = { refreshSeconds: 3, timeoutSeconds: 4 };

export function Shell(): JSX.Element {
  const route = useRoute();
  const page = PAGES.find(({ id }) => id === route.page);
  const caller = useQuery("GetCaller", {}, HEARTBEAT);
  const main = useRef<HTMLElement>(null);
  const view = [route.page, route.params.host, route.params.list].join();
  const lastView = useRef(view);

  // As after a page load, the keyboard and a screen reader go on from the top of a new view.
  useLayoutEffect(() => {
    document.title = `${page?.title ?? "No such page"} · secateur`;
    const isNew = lastView.current !== view;
    lastView.current = view;
    if (isNew) main.current?.focus({ preventScroll: true });
    if (isNew || route.scrollY !== undefined) scrollTo(0, route.scrollY ?? 0);
  }, [route]);

  return (
    <Caller.Provider value={caller.data}>
      <DialogHost>
        <div class="shell">
          <Sidebar onSkip={() => main.current?.focus()} />
          <main ref={main} tabIndex={-1} data-drawn-for={caller.busy ? "nothing" : route.fragment}>
            <Banners />
            {page ? (
              <page.Component />
            ) : (
              <Empty title="There is no such page" advice="Choose one from the menu." />
            )}
          </main>
        </div>
      </DialogHost>
    </Caller.Provider>
  );
}
