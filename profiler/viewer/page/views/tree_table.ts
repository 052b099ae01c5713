// The call tree as a table, upright or inverted.

import { largestChange } from "../analysis/change";
import { heaviestPath } from "../analysis/selection";
import { NO_NODE, nodeAt, ROOT } from "../analysis/tree";
import type { Session } from "../state/session";
import { clamp, el, hasModifier } from "../ui/dom";
import type { Point } from "../ui/menu";
import { keepPlace } from "../ui/places";
import { type Column, Table } from "../ui/table";
import { showActions } from "./actions";
import { functionLabel, measureColumn, measuresOf, swatch } from "./amounts";
import type { Panel } from "./panel";
import { type OpenPaths, TreeRows } from "./tree_rows";

const INDENT = 12;
/** Rows that would leave a name less start again from the left, with a note of the levels left out. */
const MIN_NAME_WIDTH = 240;
const [MIN_LEVELS_ACROSS, MAX_LEVELS_ACROSS] = [4, 40];

export class TreeTable implements Panel {
  private readonly table: Table = new Table({
    label: "Call tree",
    role: "treegrid",
    select: (row, click) => this.select(row, click),
    activate: (row) => this.toggle(this.rows.nodes[row]),
    showMenu: (at) => showActions(this.session, at),
    decorate: (element, row) => this.decorate(element, row),
  });
  readonly element = this.table.element;
  private rows!: TreeRows;
  private wasInverted = false;
  private shownSearch = "";
  /** What was last open in the upright tree, and in the inverted one. */
  private readonly openPaths: (OpenPaths | null)[];

  constructor(private readonly session: Session) {
    this.openPaths = keepPlace("tree", () => this.noteOpenPaths()) ?? [null, null];
    this.element.addEventListener("keydown", (event) => this.onKey(event));
  }

  render(): void {
    const { view, state, selectedNode } = this.session;
    let sight = view.tree === this.rows?.tree ? NO_NODE : this.changeTree();
    if (view.search && state.search !== this.shownSearch) {
      const { functions } = view.search;
      sight = nodeAt(
        view.tree,
        heaviestPath(view, (func) => functions[func] === 1),
      );
    }
    this.shownSearch = state.search;
    this.rows.openAncestors(sight);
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
    if (sight > ROOT && selectedNode === NO_NODE) this.table.bringIntoView(nodes.indexOf(sight));
  }

  menuPoint(): Point {
    return this.table.menuPoint();
  }

  private noteOpenPaths(): (OpenPaths | null)[] {
    if (this.rows) this.openPaths[Number(this.wasInverted)] = this.rows.openPaths();
    return this.openPaths;
  }

  /** Opens what was open before. Failing that, returns the node to open at, if there is one. */
  private changeTree(): number {
    const { tree, upright, isInverted, judge } = this.session.view;
    const paths = this.noteOpenPaths()[Number(isInverted)];
    this.rows = new TreeRows(tree);
    this.wasInverted = isInverted;
    const isKept = paths !== null && this.rows.reopen(paths);
    if (isKept || isInverted) return NO_NODE;
    const changed = judge ? largestChange(upright, judge) : ROOT;
    if (changed === ROOT) this.rows.openHeaviestBranch();
    return changed;
  }

  private nameCell(row: number): HTMLElement {
    const { tree, nodes, depths } = this.rows;
    const fitting = Math.floor((this.table.textWidth - MIN_NAME_WIDTH) / INDENT);
    const levels = depths[row] % clamp(fitting, MIN_LEVELS_ACROSS, MAX_LEVELS_ACROSS);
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
