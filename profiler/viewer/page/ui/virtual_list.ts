import { Scroller } from "./scroller";

/** Rows as elements, of which only the visible ones exist. */
export class VirtualList {
  readonly scroller: Scroller;
  private first = 0;

  constructor(
    rowHeight: number,
    private readonly makeRow: (row: number) => HTMLElement,
    private readonly afterDraw?: () => void,
  ) {
    this.scroller = new Scroller(rowHeight, () => this.draw());
  }

  /** Makes every visible row anew. */
  refresh(): void {
    this.scroller.viewport.replaceChildren();
    this.draw();
  }

  private draw(): void {
    const { viewport, rowHeight, offset } = this.scroller;
    const [first, end] = this.scroller.visibleRows();
    const count = () => viewport.childElementCount;
    for (; this.first < first && count() > 0; this.first++) viewport.firstElementChild?.remove();
    while (count() > 0 && this.first + count() > end) viewport.lastElementChild?.remove();
    if (count() === 0) this.first = first;
    while (this.first > first) viewport.prepend(this.sizedRow(--this.first));
    while (this.first + count() < end) viewport.append(this.sizedRow(this.first + count()));
    viewport.style.translate = `0 ${first * rowHeight - offset}px`;
    this.afterDraw?.();
  }

  private sizedRow(row: number): HTMLElement {
    const element = this.makeRow(row);
    element.style.height = `${this.scroller.rowHeight}px`;
    element.dataset.row = `${row}`;
    return element;
  }
}

/** The row that an event happened in, or -1. */
export function rowOf(event: Event): number {
  const row = event.target instanceof Element && event.target.closest<HTMLElement>("[data-row]");
  return row ? Number(row.dataset.row) : -1;
}
