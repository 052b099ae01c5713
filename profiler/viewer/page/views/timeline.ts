// A track for each thread. Its label chooses the thread, and dragging across it chooses a range.

import { memo } from "../analysis/memo";
import { isChosen, nameForChoosing } from "../analysis/samples";
import type { Thread } from "../data/profile";
import type { Session } from "../state/session";
import { el, facts, hasModifier, onResize, prepareCanvas } from "../ui/dom";
import { formatWeight } from "../ui/format";
import { hideTooltip, showTooltip } from "../ui/tooltip";
import { rowOf, VirtualList } from "../ui/virtual_list";
import { markerDuration } from "./marker_table";
import { TimeAxis } from "./time_axis";
import { layersOfStacks, MARKER_HEIGHT, markerExtent, paintTrack } from "./track_painter";

const TRACK_HEIGHT = 34;
/** Half a track shows that there are more. */
const MAX_VISIBLE_TRACKS = 4.5;

export class Timeline {
  readonly element = el("section", { class: "timeline", "aria-label": "Timeline" });
  private readonly list = new VirtualList(TRACK_HEIGHT, (row) => this.makeTrack(row));
  private readonly axis: TimeAxis | null;
  private readonly layers = memo((_tree: unknown, _node: number) => layersOfStacks(this.session));
  /** The track that the keyboard is on. */
  private cursor = 0;

  constructor(private readonly session: Session) {
    const { threads, hasTimes } = session.profile;
    const { scroller } = this.list;
    this.axis = hasTimes ? new TimeAxis(session) : null;
    this.element.hidden = threads.length < (hasTimes ? 1 : 2);
    this.element.append(scroller.element);
    if (this.axis) {
      this.element.prepend(el("div", { class: "axis" }, this.axis.controls, this.axis.ruler));
      this.element.append(this.axis.overlay);
    }
    scroller.setRowCount(threads.length);
    const tracks = scroller.element;
    tracks.style.height = `${Math.min(threads.length, MAX_VISIBLE_TRACKS) * TRACK_HEIGHT}px`;
    tracks.tabIndex = 0;
    tracks.role = "listbox";
    tracks.ariaLabel = "Threads";
    tracks.ariaMultiSelectable = "true";
    tracks.addEventListener("keydown", (event) => this.onKey(event));
    tracks.addEventListener("mousemove", (event) => this.onHover(event));
    tracks.addEventListener("mouseleave", hideTooltip);
    this.element.addEventListener("mousedown", (event) => this.onMouseDown(event));
    onResize(this.element, () => this.render());
  }

  render(): void {
    this.axis?.render();
    this.list.scroller.element.setAttribute("aria-activedescendant", `track-${this.cursor}`);
    this.list.refresh();
  }

  private makeTrack(row: number): HTMLElement {
    const { session } = this;
    const { profile, state } = session;
    const thread = profile.threads[row];
    const side = profile.isComparison ? `${thread.isBefore ? "before" : "after"}: ` : "";
    const label = el(
      "div",
      { class: "track-label", title: `${thread.processName} ${thread.name}, id ${thread.tid}` },
      el("span", { class: "name" }, side + thread.name),
      el("span", { class: "place" }, formatWeight(thread.weights[state.weight], session.unit)),
    );
    const attributes = {
      class: row === this.cursor ? "track cursor" : "track",
      id: `track-${row}`,
      role: "option",
      "aria-selected": `${isChosen(thread, state.threads)}`,
    };
    return el("div", attributes, label, this.axis && this.makeGraph(thread, this.axis));
  }

  private makeGraph(thread: Thread, axis: TimeAxis): HTMLElement {
    const canvas = el("canvas");
    const [width, height] = [axis.ruler.clientWidth, TRACK_HEIGHT - 1];
    const context = prepareCanvas(canvas, width, height);
    const layers = this.layers(this.session.view.tree, this.session.selectedNode);
    paintTrack({ context, width, height, span: axis.span }, this.session, thread, layers);
    return canvas;
  }

  /** Shows only this thread, or all if it was the only one. With `adds`, toggles it instead. */
  private choose(row: number, adds: boolean): void {
    const { profile, state } = this.session;
    const name = nameForChoosing(profile, profile.threads[row]);
    const others = state.threads.filter((other) => !isChosen(profile.threads[row], [other]));
    const wasChosen = others.length < state.threads.length;
    this.cursor = row;
    if (adds) this.session.commit({ threads: wasChosen ? others : [...others, name] });
    else this.session.commit({ threads: wasChosen && others.length === 0 ? [] : [name] });
  }

  private onMouseDown(event: MouseEvent): void {
    const target = event.target as Element;
    if (event.button !== 0) return;
    if (target.closest(".track-label")) {
      this.choose(rowOf(event), event.ctrlKey || event.metaKey || event.shiftKey);
    } else if (target.closest("canvas, .ruler")) this.axis?.startDrag(event);
    else return;
    event.preventDefault();
  }

  private onKey(event: KeyboardEvent): void {
    if (hasModifier(event)) return;
    const last = this.session.profile.threads.length - 1;
    if (event.key === "ArrowDown") this.cursor = Math.min(last, this.cursor + 1);
    else if (event.key === "ArrowUp") this.cursor = Math.max(0, this.cursor - 1);
    else if (event.key === "Enter" || event.key === " ")
      this.choose(this.cursor, event.key === " ");
    else return;
    event.preventDefault();
    this.list.scroller.reveal(this.cursor);
    this.render();
  }

  private onHover(event: MouseEvent): void {
    const { axis } = this;
    const isOverMarkers =
      event.target instanceof HTMLCanvasElement && event.offsetY <= 2 * MARKER_HEIGHT;
    hideTooltip();
    if (axis === null || !isOverMarkers) return;
    const trackWidth = axis.ruler.clientWidth;
    const marker = this.session.profile.threads[rowOf(event)].markers.find((candidate) => {
      const [left, width] = markerExtent(candidate, axis.span, trackWidth);
      return event.offsetX >= left - 2 && event.offsetX <= left + width + 2;
    });
    if (marker === undefined) return;
    showTooltip(event, [
      el("div", { class: "node-name" }, marker.name),
      el("div", { class: "place" }, marker.detail),
      facts([
        ["Start", `${(marker.startNs / 1e9).toFixed(4)} s`],
        ["Duration", markerDuration(marker)],
      ]),
    ]);
  }
}
