import type { JSX } from "preact";
import { useContext } from "preact/hooks";
import { signOut } from "../api/client";
import { Caller, useRights } from "../state/caller";
import { linkTo, useRoute } from "../state/route";
import { useStore } from "../state/store";
import { theme, toggleTheme } from "../state/theme";
import { wordOf } from "../text/names";
import { Opener } from "../ui/Opener";
import { Brand } from "./Brand";
import { HaltDialog } from "./Halt";
import { PAGES } from "./pages";

export function Sidebar({ onSkip }: { onSkip: () => void }): JSX.Element {
  const { page } = useRoute();
  const caller = useContext(Caller);
  const { mayOperate } = useRights();
  const isDark = useStore(theme) === "dark";
  const pages = PAGES.filter(({ isFleetWide }) => !(isFleetWide && caller?.hosts));
  return (
    <aside class="sidebar">
      <button type="button" class="skip" onClick={onSkip}>
        Skip to content
      </button>
      <Brand />
      <nav aria-label="Pages">
        {pages.map(({ id, title, icon }) => (
          <a key={id} href={linkTo(id)} aria-current={id === page ? "page" : undefined}>
            <svg viewBox="0 0 24 24" aria-hidden="true">
              <path d={icon} />
            </svg>
            {title}
          </a>
        ))}
      </nav>
      <div class="account">
        {mayOperate && (
          <Opener label="Halt…" kind="danger" dialog={(close) => <HaltDialog onClose={close} />} />
        )}
        {caller && (
          <p class="who">
            {caller.name}
            <span class="muted">{wordOf(caller.role, "ROLE")}</span>
          </p>
        )}
        <button type="button" onClick={toggleTheme}>
          {isDark ? "Light" : "Dark"}
        </button>
        <button type="button" onClick={signOut}>
          Sign out
        </button>
      </div>
    </aside>
  );
}
