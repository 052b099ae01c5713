// A track for each thread. Its label chooses the thread, and dragging across it chooses a range.
// Idle threads share one row, which opens.

import { memo } from "../analysis/memo";
import { isChosen } from "../analysis/samples";
import { type Track, trackWeight } from "../analysis/tracks";
import type { Profile } from "../data/profile";
import type { Session } from "../state/session";
import { button, clamp, el, facts, hasModifier, onResize, prepareCanvas } from "../ui/dom";
import { formatWeight, oneLine, plural } from "../ui/format";
import { keepPlace } from "../ui/places";
import { hideTooltip, showTooltip } from "../ui/tooltip";
import { rowOf, VirtualList } from "../ui/virtual_list";
import { markerDuration, markerStart } from "./marker_table";
import { TimeAxis } from "./time_axis";
import { layersOfStacks, MARKER_HEIGHT, markerExtent, paintTrack } from "./track_painter";

const TRACK_HEIGHT = 34;
/** In a window lower than this, the timeline starts closed. */
const MIN_WINDOW_HEIGHT = 520;
const IDLE_ROW = "idle";

/** In a comparison, with the profile that it is from. */
export function trackTitle({ isComparison }: Profile, { parts, title }: Track): string {
  return (isComparison ? `${parts[0].isBefore ? "before" : "after"}: ` : "") + oneLine(title);
}

export class Timeline {
  readonly element = el("section", { class: "timeline", "aria-label": "Timeline" });
  /** Belongs in the page's header. */
  readonly toggle = button({ title: "Show or hide the threads" }, () => this.flip(), "Timeline");
  private readonly list = new VirtualList(TRACK_HEIGHT, (row) => this.makeRow(row));
  private readonly axis: TimeAxis;
  private readonly axisRow: HTMLElement;
  private readonly layers = memo((_tree: unknown, _node: number) => layersOfStacks(this.session));
  private readonly weights = memo((_rowSelf: unknown) => new WeakMap<Track, number>());
  private rows: (Track | typeof IDLE_ROW)[] = [];
  /** The row that the keyboard is on. */
  private cursor = 0;
  private drawnSize = "";
  /** `isOpen` is null while it follows the window's height. */
  private readonly place: { isOpen: boolean | null; showsIdle: boolean };

  constructor(private readonly session: Session) {
    this.place = keepPlace("timeline", () => this.place) ?? { isOpen: null, showsIdle: false };
    this.axis = new TimeAxis(session);
    this.axisRow = el("div", { class: "axis" }, this.axis.controls, this.axis.ruler);
    const tracks = this.list.scroller.element;
    this.element.append(this.axisRow, tracks, this.axis.overlay);
    tracks.tabIndex = 0;
    tracks.role = "listbox";
    tracks.ariaLabel = "Threads";
    tracks.ariaMultiSelectable = "true";
    tracks.addEventListener("keydown", (event) => this.onKey(event));
    tracks.addEventListener("mousemove", (event) => this.onHover(event));
    tracks.addEventListener("mouseleave", hideTooltip);
    this.element.addEventListener("mousedown", (event) => this.onMouseDown(event));
    this.element.addEventListener("pointerdown", (event) => {
      const isOverTime = (event.target as Element).closest("canvas, .ruler") !== null;
      if (event.button === 0 && isOverTime) this.axis.startDrag(event);
    });
    onResize(document.body, () => {
      if (this.drawnSize !== this.size) this.render();
    });
  }

  render(): void {
    const { tracks, hasTimeline } = this.session;
    const idle = this.idleTracks();
    const others = tracks.slice(0, tracks.length - idle.length);
    this.rows =
      idle.length === 0 ? tracks : [...others, IDLE_ROW, ...(this.place.showsIdle ? idle : [])];
    this.cursor = clamp(this.cursor, 0, this.rows.length - 1);
    this.toggle.hidden = tracks.length < (hasTimeline ? 1 : 2);
    this.toggle.ariaPressed = `${this.isOpen}`;
    this.element.hidden = this.toggle.hidden || !this.isOpen;
    this.drawnSize = "";
    if (this.element.hidden) return;

    const { scroller } = this.list;
    // Half a track shows that there are more.
    const most = innerHeight < 700 ? 3 : 5;
    const visible = this.rows.length <= most ? this.rows.length : most - 0.5;
    scroller.element.style.height = `${visible * TRACK_HEIGHT}px`;
    scroller.element.setAttribute("aria-activedescendant", `track-${this.cursor}`);
    scroller.setRowCount(this.rows.length);
    this.axisRow.hidden = !hasTimeline;
    this.axis.render();
    this.list.refresh();
    this.drawnSize = this.size;
  }

  /** What the drawing depends on, apart from the session. */
  private get size(): string {
    return `${this.axis.ruler.clientWidth} ${innerHeight}`;
  }

  private get isOpen(): boolean {
    return this.place.isOpen ?? innerHeight >= MIN_WINDOW_HEIGHT;
  }

  private flip(): void {
    this.place.isOpen = !this.isOpen;
    this.render();
  }

  /** None if all are idle, since there is then nothing to set them apart from. */
  private idleTracks(): Track[] {
    const idle = this.session.tracks.filter(({ isIdle }) => isIdle);
    return idle.length === this.session.tracks.length ? [] : idle;
  }

  private makeRow(row: number): HTMLElement {
    const track = this.rows[row];
    const element = track === IDLE_ROW ? this.makeIdleRow() : this.makeTrack(track);
    const tracks = track === IDLE_ROW ? this.idleTracks() : [track];
    element.id = `track-${row}`;
    element.role = "option";
    element.ariaSelected = `${tracks.some(({ parts }) => isChosen(parts[0], this.session.state.threads))}`;
    element.classList.toggle("cursor", row === this.cursor);
    return element;
  }

  private weightOf(track: Track): number {
    const { profile, view } = this.session;
    const known = this.weights(view.rowSelf);
    const weight = known.get(track) ?? trackWeight(profile, view, track);
    known.set(track, weight);
    return weight;
  }

  private makeLabel(name: string, title: string, tracks: Track[]): HTMLElement {
    const weight = tracks.reduce((sum, track) => sum + this.weightOf(track), 0);
    return el(
      "div",
      { class: "track-label", title },
      el("span", { class: "name" }, name),
      el("span", { class: "place" }, formatWeight(weight, this.session.unit)),
    );
  }

  private makeTrack(track: Track): HTMLElement {
    const { processName, name, tid, pid } = track.parts[0];
    const process = pid === "0" ? processName : `${processName} (process ${pid})`;
    const about = `${name}, id ${tid}${process && `, in ${process}`}`;
    const label = this.makeLabel(trackTitle(this.session.profile, track), about, [track]);
    return el("div", { class: "track" }, label, this.session.hasTimeline && this.makeGraph(track));
  }

  private makeIdleRow(): HTMLElement {
    const idle = this.idleTracks();
    const name = plural(idle.length, "idle thread");
    const label = this.makeLabel(name, "They only waited for work. Click to list them.", idle);
    label.prepend(el("span", { class: "twisty" }));
    const attributes = { class: "track idle", "aria-expanded": `${this.place.showsIdle}` };
    const offer = this.leavesIdleOut() ? "Count them" : "Leave them out";
    return el("div", attributes, label, el("span", { class: "offer", title: "Space" }, offer));
  }

  private makeGraph(track: Track): HTMLElement {
    const { axis, session } = this;
    const canvas = el("canvas");
    const [width, height] = [axis.ruler.clientWidth, TRACK_HEIGHT - 1];
    const context = prepareCanvas(canvas, width, height);
    const layers = this.layers(session.view.tree, session.selectedNode);
    paintTrack({ context, width, height, span: axis.span }, session, track, layers);
    return canvas;
  }

  private leavesIdleOut(): boolean {
    return !this.idleTracks().some(({ parts }) => isChosen(parts[0], this.session.state.threads));
  }

  /** Shows only this thread, or all if it was the only one. With `adds`, toggles it instead. */
  private choose(row: number, adds: boolean): void {
    const { session } = this;
    const track = this.rows[row];
    this.cursor = row;
    if (track !== IDLE_ROW) {
      const name = track.choosingName;
      const others = session.state.threads.filter((other) => !isChosen(track.parts[0], [other]));
      const wasChosen = others.length < session.state.threads.length;
      if (adds) session.commit({ threads: wasChosen ? others : [...others, name] });
      else session.commit({ threads: wasChosen && others.length === 0 ? [] : [name] });
    } else if (adds) {
      const names = session.tracks
        .filter((found) => !found.isIdle)
        .map((found) => found.choosingName);
      session.commit({ threads: this.leavesIdleOut() ? [] : [...new Set(names)] });
    } else {
      this.place.showsIdle = !this.place.showsIdle;
      this.render();
    }
  }

  private onMouseDown(event: MouseEvent): void {
    const target = event.target as Element;
    if (event.button !== 0 || !target.closest(".track, .ruler")) return;
    event.preventDefault();
    if (target.closest(".offer")) this.choose(rowOf(event), true);
    else if (target.closest(".track-label")) {
      this.choose(rowOf(event), event.ctrlKey || event.metaKey || event.shiftKey);
    }
  }

  private onKey(event: KeyboardEvent): void {
    if (hasModifier(event)) return;
    const { key } = event;
    if (key === "ArrowDown") this.cursor = Math.min(this.rows.length - 1, this.cursor + 1);
    else if (key === "ArrowUp") this.cursor = Math.max(0, this.cursor - 1);
    else if (key === "Enter" || key === " ") this.choose(this.cursor, key === " ");
    else return;
    event.preventDefault();
    this.list.scroller.reveal(this.cursor);
    this.render();
  }

  private onHover(event: MouseEvent): void {
    const track = this.rows[rowOf(event)];
    const isOverMarkers =
      event.target instanceof HTMLCanvasElement && event.offsetY <= 2 * MARKER_HEIGHT;
    hideTooltip();
    if (track === IDLE_ROW || !isOverMarkers) return;
    const { span, ruler } = this.axis;
    const marker = track.markers.find((candidate) => {
      const [left, width] = markerExtent(candidate, span, ruler.clientWidth);
      return event.offsetX >= left - 2 && event.offsetX <= left + width + 2;
    });
    if (marker === undefined) return;
    showTooltip(event, [
      el("div", { class: "node-name" }, marker.name),
      el("div", { class: "place" }, marker.detail),
      facts([
        ["Start", markerStart(marker)],
        ["Duration", markerDuration(marker)],
      ]),
    ]);
  }
}
