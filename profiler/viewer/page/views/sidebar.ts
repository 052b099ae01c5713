// The figures of the selected node, or of the whole view.

import type { CallTree } from "../analysis/call_tree";
import { memo } from "../analysis/memo";
import { functionTotals } from "../analysis/totals";
import { NO_NODE, ROOT } from "../analysis/tree";
import { CATEGORY_NAMES, functionCount } from "../data/profile";
import type { Session } from "../state/session";
import { type Child, el, facts, setChildren } from "../ui/dom";
import { amountCell, amountFacts, describeNode } from "./amounts";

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
  const swatch = el("span", { class: "swatch" });
  swatch.style.background = `var(--${variable})`;
  return el("span", {}, swatch, name);
}

function categories(session: Session, node: number): Child[] {
  const whole = session.view.tree.total.weight(node);
  const rows = weightsByCategory(session, node).map((weight, category): [Child, Child] => [
    legendEntry(`category-${category}`, CATEGORY_NAMES[category]),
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
    const node = session.selectedNode === NO_NODE ? ROOT : session.selectedNode;
    const hint =
      node === ROOT
        ? "Click a function to select it. In the flame graph, double-click to zoom."
        : 'Right-click it, or press ".", for transforms.';
    const [name, place, nodeFacts] = describeNode(session, node);
    const showsNodes = session.state.tab === "flame" || session.state.tab === "tree";
    const showsNode = showsNodes || node === ROOT;
    setChildren(this.element, [
      name,
      place,
      node !== ROOT && el("h3", {}, showsNode ? "This call node" : "All calls of this function"),
      showsNode ? nodeFacts : this.functionFacts(),
      ...(showsNode && !session.profile.isComparison ? categories(session, node) : []),
      ...(session.profile.isComparison ? comparisonLegend() : []),
      el("p", { class: "hint" }, hint),
    ]);
  }

  private functionFacts(): HTMLElement {
    const func = this.session.selectedFunction;
    const { total, self } = this.sum(this.session.view.upright);
    return amountFacts(this.session, total.get(func), self.get(func));
  }
}
