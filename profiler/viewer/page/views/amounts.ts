// How weights and functions are shown in cells, tooltips and the sidebar.

import type { Change } from "../analysis/change";
import type { Amount, Sums } from "../analysis/sums";
import { ROOT } from "../analysis/tree";
import { functionName, functionPlace } from "../data/profile";
import type { Session } from "../state/session";
import { type Child, clamp, el, facts } from "../ui/dom";
import { formatNumber, formatShare, formatWeight } from "../ui/format";
import type { Column } from "../ui/table";

/** All samples of the view, of which shares are taken. */
export function wholeOf(session: Session): Amount {
  return session.view.upright.total.get(ROOT);
}

/** A column of figures. `value` is what it sorts by. */
export interface Measure {
  title: string;
  kind: "number" | "amount";
  of: "self" | "total";
  value(amount: Amount): number;
  cell(amount: Amount): Child;
}

export function amountCell(session: Session, weight: number, whole: number): HTMLElement {
  const cell = el(
    "span",
    { class: "amount-cell" },
    el("span", {}, formatWeight(weight, session.unit)),
    el("span", { class: "share" }, formatShare(weight, whole)),
  );
  cell.style.setProperty("--share", `${clamp((100 * weight) / whole, 0, 100)}%`);
  return cell;
}

function changeCell(session: Session, { delta, isNoise }: Change): HTMLElement {
  const text = `${delta > 0 ? "+" : ""}${formatWeight(delta, session.unit)}`;
  if (delta === 0) return el("span", { class: "noise" }, text);
  if (isNoise) return el("span", { class: "noise", title: "Within sampling noise" }, `~ ${text}`);
  return el("span", { class: delta > 0 ? "worse" : "better" }, text);
}

function measuresOfSum(session: Session, of: Measure["of"], title: string): Measure[] {
  const whole = wholeOf(session);
  const { judge } = session.view;
  if (judge === null) {
    const cell = (amount: Amount) => amountCell(session, amount.weight, whole.weight);
    return [{ title, kind: "amount", of, value: (amount) => amount.weight, cell }];
  }
  const side = (name: "before" | "after"): Measure => ({
    title: `${title} ${name}`,
    kind: "number",
    of,
    value: (amount) => judge(amount)[name],
    cell: (amount) => formatWeight(judge(amount)[name], session.unit),
  });
  const change: Measure = {
    title: `${title} change`,
    kind: "number",
    of,
    value: (amount) => Math.abs(judge(amount).delta),
    cell: (amount) => changeCell(session, judge(amount)),
  };
  return [side("before"), side("after"), change];
}

/** Total, then self. */
export function measuresOf(session: Session): Measure[] {
  return [...measuresOfSum(session, "total", "Total"), ...measuresOfSum(session, "self", "Self")];
}

/** `keyOf` gives a table row's place in the sums, or undefined. Empty amounts are left blank. */
export function measureColumn(
  measure: Measure,
  sums: Record<Measure["of"], Sums>,
  keyOf: (row: number) => number | undefined,
): Column {
  const cell = (row: number) => {
    const key = keyOf(row);
    return (
      key !== undefined && sums[measure.of].has(key) && measure.cell(sums[measure.of].get(key))
    );
  };
  return { title: measure.title, kind: measure.kind, cell };
}

export function swatch(category: number): HTMLElement {
  const element = el("span", { class: "swatch" });
  element.style.background = `var(--category-${category})`;
  return element;
}

export function functionLabel(session: Session, func: number): HTMLElement {
  const name = functionName(session.profile, func);
  const place = functionPlace(session.profile, func);
  const isMatch = session.view.search?.functions[func] === 1;
  return el(
    "span",
    { class: "function", title: `${name} ${place}` },
    el(isMatch ? "mark" : "span", { class: "name" }, name),
    place !== name && el("span", { class: "place" }, place),
  );
}

export function amountFacts(session: Session, total: Amount, self: Amount | null): HTMLElement {
  const sums = { total, self };
  return facts([
    ...measuresOf(session).map(({ title, of, cell }): [string, Child] => [
      title,
      sums[of] && cell(sums[of]),
    ]),
    ["Samples", session.unit !== "count" && formatNumber(total.ticks)],
  ]);
}

/** The name and place of a node of the view's tree, then its figures. */
export function describeNode(session: Session, node: number): HTMLElement[] {
  const { profile, view } = session;
  const func = view.tree.func[node];
  const name = node === ROOT ? "All samples" : functionName(profile, func);
  return [
    el("div", { class: "node-name" }, node !== ROOT && swatch(view.tree.category[node]), name),
    el("div", { class: "place" }, node !== ROOT && functionPlace(profile, func)),
    amountFacts(
      session,
      view.tree.total.get(node),
      node === ROOT ? null : view.tree.self.get(node),
    ),
  ];
}
