// The flame graph, with its root at the top. It has one row of boxes for each depth.

import { NO_NODE, nodeAt, type Path, pathOf, ROOT } from "../analysis/tree";
import type { Session } from "../state/session";
import { clamp, el, hasModifier, prepareCanvas } from "../ui/dom";
import type { Point } from "../ui/menu";
import { Scroller } from "../ui/scroller";
import { hideTooltip, showTooltip } from "../ui/tooltip";
import { showActions } from "./actions";
import { describeNode } from "./amounts";
import { type Box, boxAt, layOut } from "./flame_layout";
import { paintBoxes, ROW_HEIGHT } from "./flame_painter";
import type { Panel } from "./panel";

export class FlameGraph implements Panel {
  private readonly scroller = new Scroller(ROW_HEIGHT, () => this.draw());
  readonly element = this.scroller.element;
  private readonly canvas = el("canvas");
  private boxes: Box[] = [];
  private zoomed = ROOT;
  private revealed: Path = [];

  constructor(private readonly session: Session) {
    this.scroller.viewport.append(this.canvas);
    this.element.classList.add("flame-graph");
    this.element.tabIndex = 0;
    this.element.role = "application";
    this.element.ariaLabel = "Flame graph. Arrows move, Enter zooms in, Escape zooms out.";
    this.element.addEventListener("keydown", (event) => this.onKey(event));
    this.canvas.addEventListener("mouseleave", hideTooltip);
    this.canvas.addEventListener("mousemove", (event) => this.onHover(event));
    this.canvas.addEventListener("mousedown", (event) => session.select(this.nodeUnder(event)));
    this.canvas.addEventListener("dblclick", (event) => this.zoomTo(this.nodeUnder(event)));
    this.canvas.addEventListener("contextmenu", (event) => {
      if (this.nodeUnder(event) === ROOT) return;
      event.preventDefault();
      showActions(session, { x: event.clientX, y: event.clientY });
    });
  }

  render(): void {
    const { state, view, selectedNode } = this.session;
    this.zoomed = Math.max(ROOT, nodeAt(view.tree, state.zoom));
    this.scroller.setRowCount(view.tree.height + 1);
    if (state.selection !== this.revealed && selectedNode !== NO_NODE) {
      this.scroller.bringIntoView(state.selection.length);
    }
    this.revealed = state.selection;
    this.draw();
  }

  menuPoint(): Point {
    const box = this.boxes.find(({ node }) => node === this.session.selectedNode);
    const { left, top } = this.canvas.getBoundingClientRect();
    const bottom = (this.session.state.selection.length + 1) * ROW_HEIGHT - this.scroller.offset;
    return { x: left + (box?.x ?? 0), y: top + bottom };
  }

  private draw(): void {
    const { clientWidth, clientHeight } = this.element;
    if (clientWidth === 0) return;
    const { tree } = this.session.view;
    this.boxes = layOut(tree, this.zoomed, clientWidth, this.scroller.visibleRows());
    const context = prepareCanvas(this.canvas, clientWidth, clientHeight);
    paintBoxes(context, this.session, {
      tree,
      boxes: this.boxes,
      offset: this.scroller.offset,
      isSelected: ({ node }) => node === this.session.selectedNode,
    });
  }

  private boxUnder({ offsetX, offsetY }: MouseEvent): Box | undefined {
    return boxAt(this.boxes, offsetX, Math.floor((offsetY + this.scroller.offset) / ROW_HEIGHT));
  }

  private nodeUnder(event: MouseEvent): number {
    return this.boxUnder(event)?.node ?? ROOT;
  }

  private onHover(event: MouseEvent): void {
    const box = this.boxUnder(event);
    this.canvas.style.cursor = box ? "pointer" : "";
    if (box === undefined) hideTooltip();
    else if (box.role !== "rest") showTooltip(event, describeNode(this.session, box.node));
    else showTooltip(event, ["Calls too narrow to draw. The call tree lists them."]);
  }

  private zoomTo(node: number): void {
    hideTooltip();
    this.session.commit({ zoom: pathOf(this.session.view.tree, node) });
  }

  private onKey(event: KeyboardEvent): void {
    if (hasModifier(event)) return;
    const { tree } = this.session.view;
    const node = this.session.selectedNode === NO_NODE ? this.zoomed : this.session.selectedNode;
    const siblings = node === ROOT ? Int32Array.of(ROOT) : tree.children(tree.parent[node]);
    const sibling = (step: number) =>
      siblings[clamp(siblings.indexOf(node) + step, 0, siblings.length - 1)];

    if (event.key === "ArrowDown") this.moveTo(tree.children(node)[0] ?? node);
    else if (event.key === "ArrowUp") this.moveTo(tree.parent[node]);
    else if (event.key === "ArrowLeft") this.moveTo(sibling(-1));
    else if (event.key === "ArrowRight") this.moveTo(sibling(1));
    else if (event.key === "Enter") this.zoomTo(node);
    else if (event.key === "Escape" && this.zoomed !== ROOT) this.zoomTo(ROOT);
    else return;
    event.preventDefault();
  }

  /** Selects a node, and takes the zoom along if the node lies to one side of it. */
  private moveTo(node: number): void {
    const selection = pathOf(this.session.view.tree, node);
    const { zoom } = this.session.state;
    const isAside = selection.some((func, depth) => depth < zoom.length && func !== zoom[depth]);
    this.session.adjust({ selection, zoom: isAside ? selection : zoom });
  }
}
