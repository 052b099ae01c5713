// The parts that pages about hash tables share: a summary that links to a card for each subject.

import { type Child, el, facts, hasModifier, setChildren } from "../ui/dom";
import { toggleTheme } from "../ui/theme";

export function verdictBadge(tone: "good" | "bad" | "unknown", text: string): HTMLElement {
  return el("span", { class: `verdict ${tone}` }, text);
}

/** "measured (ideal)". */
export function besideIdeal(measured: string, ideal: string): HTMLElement {
  return el("span", {}, measured, el("span", { class: "ideal-figure" }, ` (${ideal})`));
}

export function plainTable(titles: string[], rows: Child[][]): HTMLElement {
  const head = el("tr", {}, ...titles.map((title) => el("th", { scope: "col" }, title)));
  const body = rows.map((cells) => el("tr", {}, ...cells.map((cell) => el("td", {}, cell))));
  const table = el("table", {}, el("thead", {}, head), el("tbody", {}, ...body));
  return el("div", { class: "plain-table" }, table);
}

export interface Card {
  name: string;
  verdict: HTMLElement;
  /** Its row of the summary, after the name and the verdict. */
  summary: Child[];
  content: Child[];
}

export interface Document {
  header: HTMLElement;
  introduction: string;
  /** The summary's column titles, starting with those of the name and the verdict. */
  titles: string[];
  /** What the summary's columns mean, by title. */
  meanings: Record<string, string>;
  cards: Card[];
}

export function showDocument({ header, introduction, titles, meanings, cards }: Document): void {
  const sections = cards.map(({ name, verdict, content }, index) => {
    const heading = el("h2", {}, name, verdict.cloneNode(true));
    return el(
      "section",
      { class: "card", id: `card-${index + 1}`, tabindex: -1 },
      heading,
      ...content,
    );
  });
  const rows = cards.map(({ name, verdict, summary }, index) => {
    const link = el("a", { href: `#${sections[index].id}` }, name);
    return [link, verdict, ...summary];
  });
  const summary = [
    el("p", { class: "hint" }, introduction),
    rows.length > 0 && plainTable(titles, rows),
    rows.length > 0 &&
      el("section", { class: "meanings" }, facts(titles.map((title) => [title, meanings[title]]))),
  ];
  setChildren(document.body, [header, el("main", { class: "document" }, ...summary, ...sections)]);
  // The cards did not exist when the browser looked for the link's target.
  sections.find(({ id }) => location.hash === `#${id}`)?.scrollIntoView();
  addEventListener("keydown", (event) => {
    if (event.key === "t" && !hasModifier(event)) toggleTheme();
  });
}
