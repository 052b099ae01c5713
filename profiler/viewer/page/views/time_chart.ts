// The chosen threads' stacks in the order of time, over the chosen range. Each thread has a row
// with its name, and below it a row for each depth of its calls.

import { memo } from "../analysis/memo";
import { isChosen, type Range, rangeBetween } from "../analysis/samples";
import { pathOfUprightNode } from "../analysis/selection";
import { type Call, callsInTimeOrder, depthsOf } from "../analysis/time_order";
import type { Track } from "../analysis/tracks";
import { NO_NODE } from "../analysis/tree";
import type { View } from "../analysis/view";
import type { Session } from "../state/session";
import { el, facts, hasModifier, prepareCanvas } from "../ui/dom";
import { formatRange, formatTime } from "../ui/format";
import type { Point } from "../ui/menu";
import { Scroller } from "../ui/scroller";
import { colour } from "../ui/theme";
import { hideTooltip, showTooltip } from "../ui/tooltip";
import { showActions } from "./actions";
import { describeFunction } from "./amounts";
import { type Box, boxAt } from "./flame_layout";
import { paintBoxes, ROW_HEIGHT } from "./flame_painter";
import type { Panel } from "./panel";
import { drawRuler, spanWithin, wholeSpan } from "./time_span";
import { trackTitle } from "./timeline";

const MIN_CALL_WIDTH = 2;

interface Lane {
  track: Track;
  /** The row of its name. Its calls of depth 0 are in the next. */
  firstRow: number;
  levels: Call[][];
}

interface CallBox extends Box {
  call: Call;
}

function rangeOf({ startNs, endNs }: Call): Range {
  return [Math.floor(startNs) / 1e9, Math.ceil(endNs + 1) / 1e9];
}

export class TimeChart implements Panel {
  private readonly scroller = new Scroller(ROW_HEIGHT, () => this.draw());
  private readonly ruler = el("div", { class: "ruler" });
  private readonly canvas = el("canvas");
  readonly element = el("div", { class: "time-chart" }, this.ruler, this.scroller.element);
  private readonly findWhole = memo(wholeSpan);
  private lanes: Lane[] = [];
  private boxes: CallBox[] = [];
  /** Where the keyboard or the last click is. It outlasts a change of range. */
  private cursor: { row: number; timeNs: number } | null = null;

  constructor(private readonly session: Session) {
    const { element, viewport } = this.scroller;
    viewport.append(this.canvas);
    element.tabIndex = 0;
    element.role = "application";
    element.ariaLabel = "Calls in time order. Arrows move, Enter zooms in, Escape zooms out.";
    element.addEventListener("keydown", (event) => this.onKey(event));
    this.canvas.addEventListener("mouseleave", hideTooltip);
    this.canvas.addEventListener("mousemove", (event) => this.onHover(event));
    this.canvas.addEventListener("mousedown", (event) => {
      const box = this.boxUnder(event);
      if (box) this.moveTo(box.depth, box.call);
      else session.adjust({ selection: [] });
    });
    this.canvas.addEventListener("dblclick", (event) => this.zoomTo(this.boxUnder(event)?.call));
    this.canvas.addEventListener("contextmenu", (event) => {
      if (this.boxUnder(event)?.role !== "node") return;
      event.preventDefault();
      showActions(session, { x: event.clientX, y: event.clientY });
    });
  }

  render(): void {
    this.draw();
  }

  menuPoint(): Point {
    const box = this.boxes.find(({ call }) => call === this.currentCall());
    const { left, top } = this.canvas.getBoundingClientRect();
    const bottom = box ? (box.depth + 1) * ROW_HEIGHT - this.scroller.offset : 0;
    return { x: left + (box?.x ?? 0), y: top + bottom };
  }

  private get span(): Range {
    const { profile, state } = this.session;
    return spanWithin(this.findWhole(profile), state.range ?? state.span);
  }

  private readonly layOut = memo((upright: View["upright"], width: number, _span: string) => {
    const { profile, view, state, tracks } = this.session;
    const { span } = this;
    const depths = depthsOf(upright.parent);
    const shortestNs = ((span[1] - span[0]) * 1e9 * MIN_CALL_WIDTH) / width;
    let rows = 0;
    this.lanes = [];
    for (const track of tracks) {
      if (!isChosen(track.parts[0], state.threads)) continue;
      const levels = callsInTimeOrder(profile, view, depths, track, span, shortestNs);
      if (levels.length === 0) continue;
      this.lanes.push({ track, firstRow: rows, levels });
      rows += 1 + levels.length;
    }
    this.scroller.setRowCount(rows);
  });

  private callsInRow(row: number): Call[] {
    const lane = this.lanes.find(({ firstRow, levels }) => row <= firstRow + levels.length);
    return lane?.levels[row - lane.firstRow - 1] ?? [];
  }

  private draw(): void {
    const { session, scroller, span } = this;
    const { clientWidth: width, clientHeight: height } = scroller.element;
    if (width === 0) return;
    const { upright } = session.view;
    this.layOut(upright, width, `${span}`);
    this.ruler.style.width = `${width}px`;
    drawRuler(this.ruler, span);

    const xOf = (ns: number) => ((ns / 1e9 - span[0]) / (span[1] - span[0])) * width;
    const [first, end] = scroller.visibleRows();
    this.boxes = [];
    for (let depth = first; depth < end; depth++) {
      for (const call of this.callsInRow(depth)) {
        const [x, role] = [xOf(call.startNs), call.node === NO_NODE ? "rest" : "node"] as const;
        const boxWidth = Math.max(1, xOf(call.endNs) - x);
        this.boxes.push({ node: call.node, depth, x, width: boxWidth, role, call });
      }
    }
    const context = prepareCanvas(this.canvas, width, height);
    const current = this.currentCall();
    paintBoxes(context, session, {
      tree: upright,
      boxes: this.boxes,
      offset: scroller.offset,
      isSelected: ({ node }) => upright.func[node] === session.selectedFunction,
    });
    context.globalAlpha = 1;
    context.fillStyle = colour("text");
    const box = this.boxes.find(({ call }) => call === current);
    if (box)
      context.fillRect(box.x, (box.depth + 1) * ROW_HEIGHT - scroller.offset - 3, box.width, 2);
    context.font = `600 12px ${colour("font")}`;
    for (const { track, firstRow } of this.lanes) {
      if (firstRow < first || firstRow >= end) continue;
      const middle = (firstRow + 0.55) * ROW_HEIGHT - scroller.offset;
      context.fillText(trackTitle(session.profile, track), 0, middle);
    }
  }

  private boxUnder({ offsetX, offsetY }: MouseEvent): CallBox | undefined {
    return boxAt(this.boxes, offsetX, Math.floor((offsetY + this.scroller.offset) / ROW_HEIGHT));
  }

  private onHover(event: MouseEvent): void {
    const call = this.boxUnder(event)?.call;
    this.canvas.style.cursor = call ? "pointer" : "";
    if (call === undefined) {
      hideTooltip();
      return;
    }
    const { func, category } = this.session.view.upright;
    showTooltip(event, [
      ...(call.node === NO_NODE
        ? ["Calls too short to draw. Double-click to zoom in."]
        : describeFunction(this.session, func[call.node], category[call.node])),
      facts([
        ["Time", formatRange(rangeOf(call))],
        ["Length", formatTime(call.endNs - call.startNs)],
      ]),
    ]);
  }

  /** The call in a row that is under way at a time, or else the next one, or else the last. */
  private callNear(row: number, timeNs: number): Call | undefined {
    const calls = this.callsInRow(row);
    return calls.find(({ endNs }) => endNs > timeNs) ?? calls.at(-1);
  }

  private currentCall(): Call | undefined {
    return this.cursor ? this.callNear(this.cursor.row, this.cursor.timeNs) : undefined;
  }

  private moveTo(row: number, call: Call | undefined): void {
    if (call === undefined) return;
    this.cursor = { row, timeNs: call.startNs };
    this.scroller.reveal(row);
    const { view } = this.session;
    this.session.adjust({
      selection: call.node === NO_NODE ? [] : pathOfUprightNode(view, call.node),
    });
  }

  private zoomTo(call: Call | undefined): void {
    if (call) this.session.commit({ range: rangeBetween(...rangeOf(call)) });
  }

  private onKey(event: KeyboardEvent): void {
    if (hasModifier(event)) return;
    const call = this.currentCall();
    const { row, timeNs } = (call && this.cursor) || { row: 0, timeNs: -Infinity };
    const moveAlong = (step: number) => {
      const calls = this.callsInRow(row);
      this.moveTo(row, call && calls[calls.indexOf(call) + step]);
    };
    const moveAcross = (step: number) => {
      // The row with a thread's name has no calls.
      const next = row + step * (this.callsInRow(row + step).length > 0 ? 1 : 2);
      this.moveTo(next, this.callNear(next, timeNs));
    };
    const { range, span } = this.session.state;

    if (event.key === "ArrowDown") moveAcross(1);
    else if (event.key === "ArrowUp") moveAcross(-1);
    else if (event.key === "ArrowLeft") moveAlong(-1);
    else if (event.key === "ArrowRight") moveAlong(1);
    else if (event.key === "Enter") this.zoomTo(call);
    else if (event.key === "Escape" && `${range}` !== `${span}`)
      this.session.commit({ range: span });
    else return;
    event.preventDefault();
  }
}
