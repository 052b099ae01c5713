// A table of any length, with one current row that the mouse and the keyboard move.

import { button, type Child, clamp, el, hasModifier, setChildren } from "./dom";
import type { Point } from "./menu";
import { rowOf, VirtualList } from "./virtual_list";

const ROW_HEIGHT = 22;
export const NO_ROW = -1;

export interface Column {
  title: string;
  /** Sets the width and alignment; "text" takes the width that is left. */
  kind: "line" | "number" | "amount" | "text";
  cell(row: number): Child;
  sort?: { isActive: boolean; activate(): void };
}

export interface TableOptions {
  label: string;
  role?: "grid" | "treegrid";
  /** The user has moved to a row. */
  select?(row: number, click?: MouseEvent): void;
  /** By Enter or a double click. */
  activate?(row: number): void;
  showMenu?(at: Point): void;
  decorate?(element: HTMLElement, row: number): void;
}

let tableCount = 0;

export class Table {
  readonly element: HTMLElement;
  current = NO_ROW;
  private readonly id = `table${tableCount++}`;
  private readonly head = el("div", { class: "row head", role: "row" });
  private readonly list = new VirtualList(ROW_HEIGHT, (row) => this.makeRow(row));
  private columns: Column[] = [];
  private rowCount = 0;

  constructor(private readonly options: TableOptions) {
    const body = this.list.scroller.element;
    body.tabIndex = -1;
    this.element = el(
      "div",
      { class: "table", role: options.role ?? "grid", tabindex: 0, "aria-label": options.label },
      this.head,
      body,
    );
    body.addEventListener("focus", () => this.element.focus());
    body.addEventListener("mousedown", (event) => this.onMouseDown(event));
    body.addEventListener("contextmenu", (event) => {
      if (!options.showMenu || rowOf(event) === NO_ROW) return;
      event.preventDefault();
      options.showMenu({ x: event.clientX, y: event.clientY });
    });
    this.element.addEventListener("keydown", (event) => this.onKey(event));
  }

  show(columns: Column[], rowCount: number, current: number): void {
    const hasMoved = current !== this.current;
    const hadFocus = this.head.contains(document.activeElement);
    this.columns = columns;
    this.rowCount = rowCount;
    this.current = current;
    this.element.setAttribute("aria-rowcount", `${rowCount + 1}`);
    this.element.setAttribute("aria-activedescendant", `${this.id}-${current}`);
    setChildren(this.head, columns.map(makeHeader));
    if (hadFocus) this.element.focus();
    this.list.scroller.setRowCount(rowCount);
    if (hasMoved && current !== NO_ROW) this.list.scroller.bringIntoView(current);
    this.list.refresh();
  }

  /** Where a menu for the current row belongs. */
  menuPoint(): Point {
    const row = this.element.querySelector("[aria-selected=true]") ?? this.head;
    const { left, width, bottom } = row.getBoundingClientRect();
    return { x: left + width / 3, y: bottom };
  }

  moveTo(row: number, click?: MouseEvent): void {
    if (this.options.select) this.options.select(row, click);
    else this.show(this.columns, this.rowCount, row);
  }

  private makeRow(row: number): HTMLElement {
    const element = el(
      "div",
      {
        class: "row",
        role: "row",
        id: `${this.id}-${row}`,
        "aria-rowindex": row + 2,
        "aria-selected": `${row === this.current}`,
      },
      ...this.columns.map(({ kind, cell }) =>
        el("div", { class: kind, role: "gridcell" }, cell(row)),
      ),
    );
    this.options.decorate?.(element, row);
    return element;
  }

  // Selecting replaces the rows, so no "click" or "dblclick" would follow.
  private onMouseDown(event: MouseEvent): void {
    const row = rowOf(event);
    if (row === NO_ROW) return;
    event.preventDefault();
    this.element.focus();
    if (event.button === 0 && event.detail === 2) this.options.activate?.(row);
    else this.moveTo(row, event);
  }

  private onKey(event: KeyboardEvent): void {
    if (event.target !== this.element || hasModifier(event) || this.rowCount === 0) return;
    const [first, end] = this.list.scroller.visibleRows();
    const page = Math.max(1, end - first - 2);
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: this.rowCount,
      Home: -this.rowCount,
    };
    if (event.key in steps) {
      this.moveTo(clamp(this.current + steps[event.key], 0, this.rowCount - 1));
    } else if (event.key === "Enter" && this.current !== NO_ROW) {
      this.options.activate?.(this.current);
    } else return;
    event.preventDefault();
  }
}

function makeHeader({ title, kind, sort }: Column): HTMLElement {
  const header = el("div", { class: kind, role: "columnheader" });
  header.append(sort ? button({}, sort.activate, title) : title);
  if (sort?.isActive) header.setAttribute("aria-sort", "descending");
  return header;
}
