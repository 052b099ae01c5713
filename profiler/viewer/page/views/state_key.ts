// The key to the colours of waits, with the time in each state. An entry keeps only its state.

import { weightAfter } from "../analysis/change";
import { sumByWait, waitName } from "../analysis/groups";
import { memo } from "../analysis/memo";
import { Sums } from "../analysis/sums";
import { RUNNING, stateOf, waitsInState } from "../data/waits";
import type { Session } from "../state/session";
import { button, type Child, el, setChildren } from "../ui/dom";
import { formatShare, formatWeight } from "../ui/format";
import { paintedSwatch, swatch } from "./amounts";

/** A running sample has the colour of its code: interpreted, compiled, native or collecting. */
const RUNNING_PAINT = `conic-gradient(${[1, 2, 3, 4].map((category) => `var(--category-${category}) 0 ${25 * category}%`)})`;

export function waitSwatch(wait: number): HTMLElement {
  return wait === RUNNING ? paintedSwatch(RUNNING_PAINT) : swatch(wait);
}

/** Keeps only this state, or all states if it was the only one. */
export function toggleThreadState(session: Session, name: string): void {
  session.commit({ threadStates: `${session.state.threadStates}` === name ? [] : [name] });
}

export class StateKey {
  readonly element = el("div", {
    class: "state-key",
    role: "group",
    "aria-label": "Thread states",
  });
  private readonly sum = memo((..._inputs: unknown[]) => {
    const { profile, view } = this.session;
    return sumByWait(profile, view, view.choiceInAnyState);
  });

  constructor(private readonly session: Session) {}

  render(): void {
    const { profile, view, state } = this.session;
    this.element.hidden = true;
    if (!profile.hasWaits) return;
    const sums = this.sum(view.choiceInAnyState, view.stacks, view.scale);
    const causes = waitsInState(profile, "blocked")
      .filter((wait) => sums.has(wait))
      .sort((a, b) => sums.weight(b) - sums.weight(a));
    const others = ["running", "runnable"].flatMap((name) => waitsInState(profile, name));
    this.element.hidden =
      sums.usedRows().every((wait) => wait === RUNNING) && state.threadStates.length === 0;

    const focused = this.element.querySelector<HTMLElement>(":focus")?.dataset.state;
    const single = (wait: number) => {
      const name = stateOf(profile, wait);
      // --thread-state cannot choose the waits of unknown cause apart from the other blocked ones.
      return this.entry(
        sums,
        [wait],
        name === "blocked" ? null : name,
        waitSwatch(wait),
        waitName(wait),
      );
    };
    setChildren(this.element, [
      ...others.filter((wait) => sums.has(wait)).map(single),
      causes.length > 0 && this.entry(sums, causes, "blocked", "blocked"),
      causes.length > 0 && el("span", { class: "hint" }, "of which"),
      ...causes.map(single),
    ]);
    this.element.querySelector<HTMLElement>(`[data-state="${focused}"]`)?.focus();
  }

  private entry(sums: Sums, waits: number[], name: string | null, ...label: Child[]): HTMLElement {
    const { session } = this;
    const sum = new Sums(1);
    for (const wait of waits) sum.add(0, sums, wait);
    const amount = sum.get(0);
    const format = (weight: number) => formatWeight(weight, session.unit);
    const text = session.profile.isComparison
      ? `${format(amount.weightBefore)} → ${format(weightAfter(amount))}`
      : `${format(amount.weight)} · ${formatShare(amount.weight, sums.whole().weight)}`;
    const content = [...label, el("span", { class: "place" }, text)];
    if (name === null) return el("span", { class: "entry" }, ...content);
    const attributes = {
      class: "entry",
      title: "Keep only this state",
      "data-state": name,
      "aria-pressed": `${session.state.threadStates.includes(name)}`,
    };
    return button(attributes, () => toggleThreadState(session, name), ...content);
  }
}
