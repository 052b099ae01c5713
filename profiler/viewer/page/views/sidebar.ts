// The figures of the selected node, or of the whole view.

import type { CallTree } from "../analysis/call_tree";
import { categoryName } from "../analysis/groups";
import { memo } from "../analysis/memo";
import { functionTotals } from "../analysis/totals";
import { NO_NODE, ROOT } from "../analysis/tree";
import { CATEGORY_NAMES, functionCount } from "../data/profile";
import { NO_FUNCTION, type Session } from "../state/session";
import { hasNodes } from "../state/state";
import { button, type Child, el, facts, setChildren } from "../ui/dom";
import { showActions } from "./actions";
import { amountCell, amountFacts, describeFunction, describeNode, paintedSwatch } from "./amounts";

/** By category of the frame that was running: the weight of the samples that count in a node. */
function weightsByCategory({ view }: Session, node: number): number[] {
  const contributors = view.tree.contributors(node);
  const weights = CATEGORY_NAMES.map(() => 0);
  for (let row = 1; row < view.stacks.parent.length; row++) {
    if (contributors[view.upright.nodeOfRow[row]]) {
      weights[view.stacks.category[row]] += view.rowSelf.weight(row);
    }
  }
  return weights;
}

function legendEntry(variable: string, name: string): HTMLElement {
  return el("span", {}, paintedSwatch(`var(--${variable})`), name);
}

function categories(session: Session, node: number): Child[] {
  const whole = session.view.tree.total.weight(node);
  const rows = weightsByCategory(session, node).map((weight, category): [Child, Child] => [
    legendEntry(`category-${category}`, categoryName(category)),
    weight !== 0 && amountCell(session, weight, whole),
  ]);
  return [el("h3", {}, "By category"), facts(rows)];
}

function comparisonLegend(): Child[] {
  return [
    el("h3", {}, "Flame graph"),
    el("p", {}, legendEntry("worse-fill", "more in the second profile")),
    el("p", {}, legendEntry("better-fill", "less in the second profile")),
    el("p", {}, legendEntry("neutral", "within sampling noise (~)")),
    el("p", { class: "hint" }, "A box is as wide as its total in both profiles together."),
    el("p", { class: "hint" }, "A change's percentage is of the first profile's total."),
  ];
}

export class Sidebar {
  readonly element = el("aside", { "aria-label": "Selection", "aria-live": "polite" });
  private readonly sum = memo((tree: CallTree) =>
    functionTotals(tree, functionCount(this.session.profile)),
  );

  constructor(private readonly session: Session) {}

  render(): void {
    const { session } = this;
    const { profile, selectedFunction: func } = session;
    const node = session.selectedNode === NO_NODE ? ROOT : session.selectedNode;
    const showsFunction = func !== NO_FUNCTION && !hasNodes(session.state.tab);
    const isSelected = showsFunction || node !== ROOT;
    const parts = showsFunction
      ? [...describeFunction(session, func), this.functionFacts()]
      : describeNode(session, node);
    const menu = button(
      { title: 'Or right-click it, or press "."' },
      () => {
        const { left, bottom } = menu.getBoundingClientRect();
        showActions(session, { x: left, y: bottom });
      },
      "Transforms…",
    );
    const hint = "Click a function to select it. In a graph, double-click to zoom.";
    setChildren(this.element, [
      ...parts.slice(0, -1),
      isSelected && el("h3", {}, showsFunction ? "All calls of this function" : "This call node"),
      ...parts.slice(-1),
      isSelected && el("p", { class: "hint" }, menu),
      ...(profile.isComparison
        ? comparisonLegend()
        : showsFunction
          ? []
          : categories(session, node)),
      !isSelected && el("p", { class: "hint" }, hint),
    ]);
  }

  private functionFacts(): HTMLElement {
    const func = this.session.selectedFunction;
    const { total, self } = this.sum(this.session.view.upright);
    return amountFacts(this.session, total.get(func), self.get(func));
  }
}
