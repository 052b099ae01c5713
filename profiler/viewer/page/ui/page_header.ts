import { type Child, el } from "./dom";
import { themeButton } from "./theme";

/** The bar at the top of every kind of page. Also names the browser's tab. */
export function pageHeader(title: string, chips: string[], buttons: Child[] = []): HTMLElement {
  document.title = `${title} – Tickwell`;
  return el(
    "header",
    { class: "page-header" },
    el("span", { class: "brand" }, "Tickwell"),
    el("h1", { title }, title),
    el("div", { class: "chips" }, ...chips.map((text) => el("span", { class: "chip" }, text))),
    el("div", { class: "controls" }, ...buttons, themeButton()),
  );
}
