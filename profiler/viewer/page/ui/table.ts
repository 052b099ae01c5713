// A table of any length, with one current row that the mouse and the keyboard move.
// Its last column is text. Where the figures would leave the text too little room, each row takes
// two lines, with the text on the first. What is still too wide scrolls sideways.

import { button, type Child, clamp, el, hasModifier, onResize, setChildren } from "./dom";
import type { Point } from "./menu";
import { rowOf, VirtualList } from "./virtual_list";

const ROW_HEIGHT = 22;
const STACKED_ROW_HEIGHT = 38;
const MIN_TEXT_WIDTH = 280;
const TEXT_PADDING = 22;
/** Below this width, a table's columns are drawn tighter. */
const TIGHT_BELOW = 700;

/** By kind of column: its usual width, and its tight one. */
const WIDTHS = {
  line: [64, 44],
  number: [92, 80],
  change: [160, 136],
  amount: [152, 126],
  brief: [152, 62],
  label: [180, 130],
  text: [0, 0],
};

const SIDEWAYS: Record<string, number> = { ArrowLeft: -80, ArrowRight: 80 };

export const NO_ROW = -1;

export interface Column {
  title: string;
  /** Sets the width and alignment; "text" takes the width that is left. */
  kind: keyof typeof WIDTHS;
  cell(row: number): Child;
  /** A table with no room for all its figures leaves it out. */
  isMinor?: boolean;
  sort?: { isActive: boolean; activate(): void };
}

export interface TableOptions {
  label: string;
  role?: "grid" | "treegrid";
  /** Keeps each row on one line, however narrow the table is. */
  neverStacks?: boolean;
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
  /** How much of the text column shows without scrolling sideways. */
  textWidth = 0;
  private readonly id = `table${tableCount++}`;
  private readonly head = el("div", { class: "row head", role: "row" });
  private readonly list = new VirtualList(
    ROW_HEIGHT,
    (row) => this.makeRow(row),
    () => this.fitContent(),
  );
  private columns: Column[] = [];
  private shownColumns: Column[] = [];
  private rowCount = 0;

  constructor(private readonly options: TableOptions) {
    const body = this.list.scroller.element;
    body.tabIndex = -1;
    this.element = el(
      "div",
      { class: "table", role: options.role ?? "grid", tabindex: 0, "aria-label": options.label },
      el("div", { class: "head-clip" }, this.head),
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
    let drawnWidth = 0;
    onResize(this.element, () => {
      const width = this.element.clientWidth;
      if (width === 0 || width === drawnWidth) return;
      drawnWidth = width;
      this.fitColumns();
      this.list.refresh();
    });
  }

  show(columns: Column[], rowCount: number, current: number): void {
    const hasMoved = current !== this.current;
    this.columns = columns;
    this.rowCount = rowCount;
    this.current = current;
    this.element.setAttribute("aria-rowcount", `${rowCount + 1}`);
    this.element.setAttribute("aria-activedescendant", `${this.id}-${current}`);
    this.fitColumns();
    if (hasMoved && current !== NO_ROW) this.list.scroller.bringIntoView(current);
    this.list.refresh();
  }

  /** Scrolls to a row without making it the current one. */
  bringIntoView(row: number): void {
    this.list.scroller.bringIntoView(row);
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

  private fitColumns(): void {
    const { element, columns } = this;
    const isTight = element.clientWidth < TIGHT_BELOW;
    const widthOf = (kind: string) => WIDTHS[kind as Column["kind"]][Number(isTight)];
    const room = element.clientWidth - columns.reduce((sum, { kind }) => sum + widthOf(kind), 0);
    const isStacked = room < MIN_TEXT_WIDTH && columns.length > 1 && !this.options.neverStacks;
    const hadFocus = this.head.contains(document.activeElement);
    this.shownColumns = columns.filter(({ isMinor }) => room >= 0 || !isMinor);
    setChildren(this.head, this.shownColumns.map(makeHeader));
    if (hadFocus) element.focus();
    for (const kind in WIDTHS) element.style.setProperty(`--${kind}-width`, `${widthOf(kind)}px`);
    element.style.setProperty("--figure-columns", `${Math.max(1, this.shownColumns.length - 1)}`);
    element.classList.toggle("tight", isTight);
    element.classList.toggle("stacked", isStacked);
    this.textWidth = isStacked ? element.clientWidth : room;
    this.list.scroller.rowHeight = isStacked ? STACKED_ROW_HEIGHT : ROW_HEIGHT;
    this.list.scroller.setRowCount(this.rowCount);
  }

  /** Makes room for the widest visible row, without moving what the user has scrolled to. */
  private fitContent(): void {
    const { scroller } = this.list;
    const { scrollLeft, clientWidth } = scroller.element;
    if (clientWidth === 0) return;
    let width = scrollLeft > 0 ? scrollLeft + clientWidth : 0;
    for (const row of scroller.viewport.children) {
      for (const cell of [row.lastElementChild, row.lastElementChild?.previousElementSibling]) {
        if (!(cell instanceof HTMLElement)) continue;
        const text = cell.matches(".text") && cell.querySelector<HTMLElement>(":scope > span");
        width = Math.max(
          width,
          cell.offsetLeft + (text ? text.offsetWidth + TEXT_PADDING : cell.offsetWidth),
        );
      }
    }
    scroller.setContentWidth(width);
    this.head.style.width = `${Math.max(width, clientWidth)}px`;
    this.head.style.translate = `${-scrollLeft}px`;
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
      ...this.shownColumns.map(({ kind, cell }) =>
        el(
          "div",
          { class: kind, role: "gridcell" },
          kind === "text" ? el("span", {}, cell(row)) : cell(row),
        ),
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
    } else if (event.key in SIDEWAYS && this.options.role !== "treegrid") {
      this.list.scroller.element.scrollBy(SIDEWAYS[event.key], 0);
    } else return;
    event.preventDefault();
  }
}

function makeHeader({ title, kind, sort }: Column): HTMLElement {
  const header = el("div", { class: kind, role: "columnheader", title });
  header.append(sort ? button({}, sort.activate, title) : title);
  if (sort?.isActive) header.setAttribute("aria-sort", "descending");
  return header;
}
