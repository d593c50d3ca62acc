export type Theme = "light" | "dark";

const KEY = "sluice.theme";

export function storedTheme(): Theme | undefined {
  const theme = localStorage.getItem(KEY);
  return theme === "light" || theme === "dark" ? theme : undefined;
}

export function applyTheme(theme: Theme | undefined): void {
  document.documentElement.dataset.theme = theme ?? "system";
}

/** Switching back to what the system prefers follows the system again. */
export function switchTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (storedTheme() ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, next);
  applyTheme(storedTheme());
}
