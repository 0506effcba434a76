// Light or dark: the system's choice, until the user makes another.
import { Store } from "./store";

type Theme = "light" | "dark";

const KEY = "secateur.theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme(): Theme {
  const chosen = localStorage.getItem(KEY);
  const current = (chosen ? chosen === "dark" : prefersDark.matches) ? "dark" : "light";
  document.documentElement.dataset.theme = current;
  return current;
}

export const theme = new Store(applyTheme());
prefersDark.addEventListener("change", () => theme.set(applyTheme()));

export function toggleTheme(): void {
  localStorage.setItem(KEY, theme.value === "dark" ? "light" : "dark");
  theme.set(applyTheme());
}
