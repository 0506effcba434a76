import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { useQuery } from "../state/query";
import { MayOperate } from "../state/role";
import { useRoute } from "../state/route";
import { Empty } from "../ui/Empty";
import { Banners } from "./Banners";
import { PAGES } from "./pages";
import { Sidebar } from "./Sidebar";

export function Shell(): JSX.Element {
  const route = useRoute();
  const page = PAGES.find(({ id }) => id === route.page);
  const caller = useQuery("GetCaller", {}).data;
  const main = useRef<HTMLElement>(null);
  const lastPage = useRef(page);

  // As after a page load, the keyboard and a screen reader go on from the top of the new page.
  useEffect(() => {
    document.title = `${page?.title ?? "No such page"} · secateur`;
    if (lastPage.current === page) return;
    lastPage.current = page;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page]);

  return (
    <div class="shell">
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to content
      </button>
      <Sidebar caller={caller} />
      <main ref={main} tabIndex={-1} data-drawn-for={route.fragment}>
        <Banners />
        <MayOperate.Provider value={caller !== undefined && caller.role !== "ROLE_VIEWER"}>
          {page ? (
            <page.Component />
          ) : (
            <Empty title="There is no such page" advice="Choose one from the menu." />
          )}
        </MayOperate.Provider>
      </main>
    </div>
  );
}
