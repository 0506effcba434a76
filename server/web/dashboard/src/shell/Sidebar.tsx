import type { JSX } from "preact";
import type { Caller } from "../api/client";
import { linkTo, useRoute } from "../state/route";
import { signOut } from "../state/session";
import { useStore } from "../state/store";
import { theme, toggleTheme } from "../state/theme";
import { Brand } from "./Brand";
import { PAGES } from "./pages";

export function Sidebar({ caller }: { caller?: Caller }): JSX.Element {
  const { page } = useRoute();
  const isDark = useStore(theme) === "dark";
  return (
    <aside class="sidebar">
      <Brand />
      <nav aria-label="Pages">
        {PAGES.map(({ id, title, icon }) => (
          <a key={id} href={linkTo(id)} aria-current={id === page ? "page" : undefined}>
            <svg viewBox="0 0 24 24" aria-hidden="true">
              <path d={icon} />
            </svg>
            {title}
          </a>
        ))}
      </nav>
      <div class="account">
        {caller && (
          <p>
            {caller.name}
            <span class="muted">{caller.role.replace("ROLE_", "").toLowerCase()}</span>
          </p>
        )}
        <div class="row">
          <button type="button" onClick={toggleTheme}>
            {isDark ? "Light" : "Dark"}
          </button>
          <button type="button" onClick={() => signOut()}>
            Sign out
          </button>
        </div>
      </div>
    </aside>
  );
}
