import { type Child, el } from "./dom";
import { themeButton } from "./theme";

export function showChips(header: HTMLElement, texts: string[]): void {
  const chips = texts.map((text) => el("span", { class: "chip" }, text));
  header.querySelector(".chips")?.replaceChildren(...chips);
}

/** The bar at the top of every kind of page. Also names the browser's tab. */
export function pageHeader(title: string, chips: string[], buttons: Child[] = []): HTMLElement {
  document.title = `${title} – Tickwell`;
  const header = el(
    "header",
    { class: "page-header" },
    el("span", { class: "brand" }, "Tickwell"),
    el("h1", { title }, title),
    el("div", { class: "chips" }),
    el("div", { class: "controls" }, ...buttons, themeButton()),
  );
  showChips(header, chips);
  return header;
}
