// Scrolls over any number of rows of one height. It holds only a viewport that stays in place,
// and its owner draws the rows that show through it.

import { el, onResize } from "./dom";

/** Browsers cannot lay out much taller elements; past this, the scroll bar is scaled. */
const MAX_HEIGHT = 15e6;

export class Scroller {
  readonly viewport = el("div", { class: "viewport" });
  private readonly content = el("div", {}, this.viewport);
  readonly element = el("div", { class: "scroller" }, this.content);
  private rows = 0;

  constructor(
    public rowHeight: number,
    draw: () => void,
  ) {
    this.element.addEventListener("scroll", draw, { passive: true });
    onResize(this.element, draw);
  }

  setRowCount(rows: number): void {
    this.rows = rows;
    this.content.style.height = `${Math.min(rows * this.rowHeight, MAX_HEIGHT)}px`;
  }

  /** Lets it scroll sideways, if its rows need more than its own width. */
  setContentWidth(width: number): void {
    this.content.style.minWidth = `${width}px`;
  }

  /** How many pixels of rows lie above the viewport. */
  get offset(): number {
    return Math.round(this.element.scrollTop * this.scale());
  }

  /** The first visible row, and the one after the last. */
  visibleRows(): [number, number] {
    const first = Math.floor(this.offset / this.rowHeight);
    const end = Math.ceil((this.offset + this.element.clientHeight) / this.rowHeight);
    return [first, Math.min(this.rows, end)];
  }

  /** Scrolls as little as needed. */
  reveal(row: number): void {
    const top = row * this.rowHeight;
    const least = top + this.rowHeight - this.element.clientHeight;
    if (top < this.offset) this.element.scrollTop = Math.floor(top / this.scale());
    else if (least > this.offset) this.element.scrollTop = Math.ceil(least / this.scale());
  }

  /** Scrolls a row that is out of sight to the upper part of the viewport. */
  bringIntoView(row: number): void {
    const [first, end] = this.visibleRows();
    if (row >= first - 1 && row <= end) this.reveal(row);
    else {
      const top = row * this.rowHeight - this.element.clientHeight / 3;
      this.element.scrollTop = top / this.scale();
    }
  }

  private scale(): number {
    const [height, visible] = [this.rows * this.rowHeight, this.element.clientHeight];
    return height <= MAX_HEIGHT ? 1 : (height - visible) / (MAX_HEIGHT - visible);
  }
}

/** The left and top offsets of each scroller in a part of the page. */
export type ScrollPlaces = [left: number, top: number][];

function scrollersIn(root: Element): Element[] {
  return [root, ...root.querySelectorAll(".scroller")];
}

/** An element forgets these when it leaves the document. */
export function scrollPlacesOf(root: Element): ScrollPlaces {
  return scrollersIn(root).map(({ scrollLeft, scrollTop }) => [scrollLeft, scrollTop]);
}

export function restoreScrollPlaces(root: Element, places: ScrollPlaces): void {
  for (const [index, scroller] of scrollersIn(root).entries()) {
    scroller.scrollTo(...(places[index] ?? [0, 0]));
    // The browser's own event would leave the rows a frame behind.
    scroller.dispatchEvent(new Event("scroll"));
  }
}
