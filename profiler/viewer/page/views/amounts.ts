// How weights and functions are shown in cells, tooltips and the sidebar.

import { type Change, weightAfter } from "../analysis/change";
import type { Amount, Sums } from "../analysis/sums";
import { ROOT } from "../analysis/tree";
import { functionName, functionPlace } from "../data/profile";
import type { Session } from "../state/session";
import { type Child, clamp, el, facts } from "../ui/dom";
import { formatNumber, formatShare, formatWeight, oneLine } from "../ui/format";
import type { Column } from "../ui/table";

/** All samples of the view, of which shares are taken. */
export function wholeOf(session: Session): Amount {
  return session.view.upright.total.get(ROOT);
}

/** The profile of a comparison that has no samples in the view, if just one has none. */
export function emptySide(session: Session): "before" | "after" | null {
  if (session.view.judge === null) return null;
  const whole = wholeOf(session);
  if ((whole.weightBefore === 0) === (weightAfter(whole) === 0)) return null;
  return whole.weightBefore === 0 ? "before" : "after";
}

/** A column of figures. `value` is what it sorts by. */
export interface Measure {
  /** One of `sortKeysOf`. */
  key: string;
  title: string;
  kind: "number" | "amount" | "change";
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

/** The change, and its share of the first profile's whole, as `tickwell diff` gives it. */
function changeCell(session: Session, { delta, isNoise }: Change): HTMLElement {
  const sign = delta > 0 ? "+" : "";
  const amount = sign + formatWeight(delta, session.unit);
  if (delta === 0 || emptySide(session) !== null) return el("span", { class: "noise" }, amount);
  const share = formatShare(delta, wholeOf(session).weightBefore);
  const percent = el("span", { class: "percent" }, share === "0.0%" ? share : sign + share);
  return isNoise
    ? el("span", { class: "noise", title: "Within sampling noise" }, `~ ${amount}`, percent)
    : el("span", { class: delta > 0 ? "worse" : "better" }, amount, percent);
}

export function measuresOfSum(session: Session, of: Measure["of"], title: string): Measure[] {
  const whole = wholeOf(session);
  const { judge } = session.view;
  if (judge === null) {
    const cell = (amount: Amount) => amountCell(session, amount.weight, whole.weight);
    return [{ key: of, title, kind: "amount", of, value: (amount) => amount.weight, cell }];
  }
  const side = (name: "before" | "after"): Measure => ({
    key: `${of}-${name}`,
    title: `${title} ${name}`,
    kind: "number",
    of,
    value: (amount) => judge(amount)[name],
    cell: (amount) => formatWeight(judge(amount)[name], session.unit),
  });
  const change: Measure = {
    key: `${of}-change`,
    title: `${title} change`,
    kind: "change",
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
  return {
    title: measure.title,
    kind: measure.kind,
    cell,
    isMinor: measure.kind === "number",
  };
}

/** `paint` is a value of CSS's `background`. */
export function paintedSwatch(paint: string): HTMLElement {
  const element = el("span", { class: "swatch" });
  element.style.background = paint;
  return element;
}

export function swatch(category: number): HTMLElement {
  return paintedSwatch(`var(--category-${category})`);
}

export function functionLabel(session: Session, func: number): HTMLElement {
  const name = functionName(session.profile, func);
  const place = functionPlace(session.profile, func);
  const isMatch = session.view.search?.functions[func] === 1;
  return el(
    "span",
    { class: "function", title: `${name} ${place}` },
    el(isMatch ? "mark" : "span", { class: "name" }, oneLine(name)),
    place !== name && el("span", { class: "place" }, oneLine(place)),
  );
}

export function amountFacts(session: Session, total: Amount, self: Amount | null): HTMLElement {
  const sums = { total, self };
  return facts([
    ...measuresOf(session).map(({ title, of, cell }): [string, Child] => [
      title,
      sums[of] && cell(sums[of]),
    ]),
    ["Samples", session.unit !== "count" && total.ticks > 0 && formatNumber(total.ticks)],
  ]);
}

/** A function's name and place. */
export function describeFunction({ profile }: Session, func: number, category?: number) {
  return [
    el(
      "div",
      { class: "node-name" },
      category !== undefined && swatch(category),
      functionName(profile, func),
    ),
    el("div", { class: "place" }, functionPlace(profile, func)),
  ];
}

/** The name and place of a node of the view's tree, then its figures. */
export function describeNode(session: Session, node: number): HTMLElement[] {
  const { view } = session;
  return [
    ...(node === ROOT
      ? [el("div", { class: "node-name" }, "All samples")]
      : describeFunction(session, view.tree.func[node], view.tree.category[node])),
    amountFacts(
      session,
      view.tree.total.get(node),
      node === ROOT ? null : view.tree.self.get(node),
    ),
  ];
}
