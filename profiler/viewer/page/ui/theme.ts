// The theme follows the system's until the user picks one. Its colours are in style/theme.css.

import { button } from "./dom";

const STORAGE_KEY = "tickwell-theme";
const listeners: (() => void)[] = [];
const colours = new Map<string, string>();

function apply(theme: string): void {
  document.documentElement.dataset.theme = theme;
  colours.clear();
  for (const listener of listeners) listener();
}

/** Null where the browser forbids storage, as in a sandboxed frame. */
function storage(): Storage | null {
  try {
    return localStorage;
  } catch {
    return null;
  }
}

export function startTheme(): void {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const follow = () =>
    apply(storage()?.getItem(STORAGE_KEY) ?? (prefersDark.matches ? "dark" : "light"));
  prefersDark.addEventListener("change", follow);
  follow();
}

export function toggleTheme(): void {
  const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  storage()?.setItem(STORAGE_KEY, theme);
  apply(theme);
}

export function onThemeChange(listener: () => void): void {
  listeners.push(listener);
}

export function themeButton(): HTMLElement {
  return button({ title: "Switch between light and dark (t)" }, toggleTheme, "Theme");
}

/** The value of the style sheet's variable --`name`, for drawing on a canvas. */
export function colour(name: string): string {
  let value = colours.get(name);
  if (value === undefined) {
    value = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
    colours.set(name, value);
  }
  return value;
}
