// The call tree as a table, upright or inverted.

import { ROOT } from "../analysis/tree";
import type { Session } from "../state/session";
import { el, hasModifier } from "../ui/dom";
import type { Point } from "../ui/menu";
import { type Column, Table } from "../ui/table";
import { showSelectionMenu } from "./actions";
import { functionLabel, measureColumn, measuresOf, swatch } from "./amounts";
import type { Panel } from "./panel";
import { TreeRows } from "./tree_rows";

const INDENT = 12;
/** Deeper rows start again from the left, with a note of the levels left out. */
const LEVELS_ACROSS = 40;

export class TreeTable implements Panel {
  private readonly table: Table = new Table({
    label: "Call tree",
    role: "treegrid",
    select: (row, click) => this.select(row, click),
    activate: (row) => this.toggle(this.rows.nodes[row]),
    showMenu: (at) => showSelectionMenu(this.session, at),
    decorate: (element, row) => this.decorate(element, row),
  });
  readonly element = this.table.element;
  private rows!: TreeRows;
  private wasInverted: boolean | null = null;

  constructor(private readonly session: Session) {
    this.element.addEventListener("keydown", (event) => this.onKey(event));
  }

  render(): void {
    const { view, selectedNode } = this.session;
    if (view.tree !== this.rows?.tree) {
      const rows = new TreeRows(view.tree);
      const isKept = view.isInverted === this.wasInverted && rows.openLike(this.rows);
      if (!isKept && !view.isInverted) rows.openHeaviestBranch();
      this.rows = rows;
      this.wasInverted = view.isInverted;
    }
    this.rows.openAncestors(selectedNode);
    this.rows.update();
    const { nodes } = this.rows;
    const columns: Column[] = [
      ...measuresOf(this.session).map((measure) =>
        measureColumn(measure, view.tree, (row) => nodes[row]),
      ),
      {
        title: view.isInverted ? "Function, then its callers" : "Function",
        kind: "text",
        cell: (row) => this.nameCell(row),
      },
    ];
    this.table.show(columns, nodes.length, nodes.indexOf(selectedNode));
  }

  menuPoint(): Point {
    return this.table.menuPoint();
  }

  private nameCell(row: number): HTMLElement {
    const { tree, nodes, depths } = this.rows;
    const levels = depths[row] % LEVELS_ACROSS;
    const cell = el(
      "span",
      { class: "tree-cell" },
      levels < depths[row] && el("span", { class: "badge" }, `+${depths[row] - levels}`),
      el("span", { class: "twisty" }),
      swatch(tree.category[nodes[row]]),
      functionLabel(this.session, tree.func[nodes[row]]),
    );
    cell.style.paddingLeft = `${levels * INDENT}px`;
    return cell;
  }

  private decorate(element: HTMLElement, row: number): void {
    const node = this.rows.nodes[row];
    element.ariaLevel = `${this.rows.depths[row] + 1}`;
    if (this.rows.tree.hasChildren(node)) element.ariaExpanded = `${this.rows.isOpen(node)}`;
  }

  private select(row: number, click?: MouseEvent): void {
    const node = this.rows.nodes[row];
    if (click?.button === 0 && (click.target as Element).matches(".twisty")) {
      this.rows.setOpen(node, !this.rows.isOpen(node));
    }
    this.session.select(node);
  }

  private toggle(node: number): void {
    this.rows.setOpen(node, !this.rows.isOpen(node));
    this.render();
  }

  private onKey(event: KeyboardEvent): void {
    const node = this.session.selectedNode;
    if (node <= ROOT || hasModifier(event)) return;
    const { tree } = this.rows;
    const isOpen = this.rows.isOpen(node) && tree.hasChildren(node);
    if (event.key === "ArrowRight") {
      if (isOpen) this.session.select(tree.children(node)[0]);
      else if (tree.hasChildren(node)) this.toggle(node);
    } else if (event.key === "ArrowLeft") {
      if (isOpen) this.toggle(node);
      else if (tree.parent[node] !== ROOT) this.session.select(tree.parent[node]);
    } else if (event.key === "*") {
      this.rows.openDescendants(node);
      this.render();
    } else return;
    event.preventDefault();
  }
}
