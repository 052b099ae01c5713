// The tabs, and the controls that apply to every tab.

import { groupingsOf, labelKeyOf } from "../analysis/groups";
import type { Implementation } from "../analysis/stacks";
import type { Profile } from "../data/profile";
import type { Session } from "../state/session";
import { type Tab, tabsOf } from "../state/state";
import { button, el } from "../ui/dom";
import { formatShare } from "../ui/format";

function tabTitles(profile: Profile): Record<Tab, string> {
  const areLabels = groupingsOf(profile).map((grouping) => labelKeyOf(grouping) !== null);
  const labelsTitle = areLabels.includes(false) ? "Labels and states" : "Labels";
  return {
    flame: "Flame graph",
    tree: "Call tree",
    functions: "Functions",
    source: "Source",
    markers: "Markers",
    chart: "Time order",
    groups: areLabels.includes(true) ? labelsTitle : "States",
  };
}

export const IMPLEMENTATIONS: Implementation[] = ["combined", "script", "native"];

export class Toolbar {
  readonly element: HTMLElement;
  readonly searchBox = el("input", {
    type: "search",
    "aria-label": "Search",
    spellcheck: "false",
  });
  private readonly matched = el("output", { class: "matched" });
  private readonly updaters: (() => void)[] = [];

  constructor(private readonly session: Session) {
    const { profile } = session;
    const hasInternalFrames = profile.frames.isInternal.includes(1);
    this.searchBox.addEventListener("input", () => {
      const search = this.searchBox.value;
      if (session.state.search === "") session.commit({ search });
      else session.adjust({ search });
    });
    this.element = el(
      "div",
      { class: "toolbar" },
      this.tabs(),
      this.implementationButtons(),
      this.checkbox("Invert", "inverted"),
      hasInternalFrames && this.checkbox("Interpreter frames", "interpreterFrames"),
      el("div", { class: "search" }, this.matched, this.searchBox),
    );
  }

  render(): void {
    const { state, view } = this.session;
    for (const update of this.updaters) update();
    if (this.searchBox.value !== state.search) this.searchBox.value = state.search;
    const searchesMarkers = state.tab === "markers";
    this.searchBox.placeholder = `Search ${searchesMarkers ? "markers" : "functions"}  /`;
    this.matched.hidden = searchesMarkers || view.search === null;
    this.matched.textContent =
      view.search &&
      `${formatShare(view.search.matched.weight, view.search.searched.weight)} matched`;
  }

  private tabs(): HTMLElement {
    const titles = tabTitles(this.session.profile);
    const tabs = tabsOf(this.session.profile).map((tab, index) => {
      const attributes = { role: "tab", "aria-keyshortcuts": index + 1, title: `Key ${index + 1}` };
      const element = button(attributes, () => this.session.commit({ tab }), titles[tab]);
      this.updaters.push(() => {
        element.ariaSelected = `${this.session.state.tab === tab}`;
      });
      return element;
    });
    return el("div", { role: "tablist" }, ...tabs);
  }

  private implementationButtons(): HTMLElement {
    const buttons = IMPLEMENTATIONS.map((implementation) => {
      const title = implementation[0].toUpperCase() + implementation.slice(1);
      const element = button({}, () => this.session.commit({ implementation }), title);
      this.updaters.push(() => {
        element.ariaPressed = `${this.session.state.implementation === implementation}`;
      });
      return element;
    });
    return el("div", { class: "segments", role: "group", "aria-label": "Frames" }, ...buttons);
  }

  private checkbox(title: string, key: "inverted" | "interpreterFrames"): HTMLElement {
    const input = el("input", { type: "checkbox" });
    input.addEventListener("change", () => this.session.commit({ [key]: input.checked }));
    this.updaters.push(() => {
      input.checked = this.session.state[key];
    });
    return el("label", {}, input, title);
  }

  /** Says what the page weighs, and offers the others if the file has several. */
  weightChooser(): HTMLElement {
    const { weightTypes } = this.session.profile;
    if (weightTypes.length === 1) return el("span", { class: "weight" }, weightTypes[0].title);
    const options = weightTypes.map(({ type, title }) => el("option", { value: type }, title));
    const select = el("select", { class: "weight", "aria-label": "Sample type" }, ...options);
    select.addEventListener("change", () => this.session.commit({ weight: select.selectedIndex }));
    this.updaters.push(() => {
      select.selectedIndex = this.session.state.weight;
    });
    return select;
  }
}
