// The timeline's ruler, and the range that is chosen by dragging or typing.

import { type Range, rangeBetween } from "../analysis/samples";
import type { Profile } from "../data/profile";
import type { Session } from "../state/session";
import { rangeText } from "../state/state";
import { button, clamp, el, setChildren } from "../ui/dom";
import { formatTime, roundStep } from "../ui/format";

const MIN_TICK_DISTANCE = 80;
const MIN_DRAG_DISTANCE = 3;

/** From the start of the recording to its last sample or marker. */
function wholeSpan(profile: Profile): Range {
  let [first, last] = [0, Math.max(...profile.recordings.map(({ durationNs }) => durationNs))];
  const cover = (ns: number) => {
    if (ns < first) first = ns;
    if (ns > last) last = ns;
  };
  const { timeNs } = profile.samples;
  for (let row = 0; row < timeNs.length; row++) cover(timeNs[row]);
  for (const { markers } of profile.threads) {
    for (const { startNs, endNs } of markers) cover(endNs ?? startNs);
  }
  // A range leaves its end out, so the span reaches a little past the last sample.
  return [first / 1e9, (last + Math.max(1000, (last - first) / 1000)) / 1e9];
}

/** To as many decimals as tell `step` from nothing. */
function secondsText(seconds: number, step: number): string {
  return seconds.toFixed(clamp(Math.ceil(-Math.log10(step) - 1e-9), 0, 9));
}

export class TimeAxis {
  readonly ruler = el("div", { class: "ruler" });
  /** Lies over the ruler and the tracks. */
  readonly overlay = el("div", { class: "range-overlay" });
  readonly controls = el("div", { class: "range-controls" });
  private readonly whole: Range;
  private readonly inputs = ["From", "To"].map((name) =>
    el("input", { type: "number", step: "any", "aria-label": `${name}, in seconds` }),
  );
  private readonly zoomButton = button({ title: "Fill the timeline with the range" }, () =>
    this.session.commit({ span: this.session.state.range }),
  );

  constructor(private readonly session: Session) {
    this.whole = wholeSpan(session.profile);
    this.zoomButton.textContent = "Zoom";
    this.controls.append(this.inputs[0], "–", this.inputs[1], "s", this.zoomButton);
    for (const [end, input] of this.inputs.entries()) {
      input.placeholder = this.whole[end].toFixed(2);
      input.addEventListener("change", () => this.readInputs());
    }
  }

  /** The time that fills the width. */
  get span(): Range {
    const span = this.session.state.span && this.clipped(this.session.state.span);
    return span && span[0] < span[1] ? span : this.whole;
  }

  render(): void {
    const [start, end] = this.span;
    const position = (time: number) => `${clamp((100 * (time - start)) / (end - start), 0, 100)}%`;
    const step = roundStep(((end - start) * MIN_TICK_DISTANCE) / (this.ruler.clientWidth || 1));
    const ticks = [];
    const firstTick = Math.ceil(start / step);
    for (let tick = 0; tick < (end - start) / step; tick++) {
      const time = (firstTick + tick) * step;
      const label = el("span", {}, `${secondsText(time, step)} s`);
      label.style.left = position(time);
      if (time < end) ticks.push(label);
    }
    setChildren(this.ruler, ticks);

    const range = this.session.state.range && this.clipped(this.session.state.range);
    const typed = rangeText(this.session.state.range).split(",");
    for (const [side, input] of this.inputs.entries()) input.value = typed[side] ?? "";
    this.zoomButton.disabled = range === null || `${range}` === `${this.span}`;
    this.overlay.hidden = range === null;
    if (range === null) return;
    this.overlay.style.setProperty("--from", position(range[0]));
    this.overlay.style.setProperty("--to", position(range[1]));
    setChildren(this.overlay, [el("span", {}, formatTime((range[1] - range[0]) * 1e9))]);
  }

  /** Follows the pointer until it is released. A click clears the range. */
  startDrag(press: MouseEvent): void {
    const { session } = this;
    const [start, end] = this.span;
    const { left, width } = this.ruler.getBoundingClientRect();
    const timeAt = (x: number) => {
      const time = start + clamp((x - left) / width, 0, 1) * (end - start);
      return Number(secondsText(time, (end - start) / width));
    };
    let hasMoved = false;
    const drag = new AbortController();
    const onMove = ({ clientX }: MouseEvent) => {
      if (!hasMoved && Math.abs(clientX - press.clientX) < MIN_DRAG_DISTANCE) return;
      const [from, to] = [timeAt(press.clientX), timeAt(clientX)].sort((a, b) => a - b);
      const range = rangeBetween(from, to);
      if (range === null) return;
      // The whole drag is one step in the browser's history.
      if (hasMoved) session.adjust({ range });
      else session.commit({ range });
      hasMoved = true;
    };
    const onRelease = () => {
      drag.abort();
      if (!hasMoved) session.commit({ range: session.state.span });
    };
    addEventListener("mousemove", onMove, { signal: drag.signal });
    addEventListener("mouseup", onRelease, { signal: drag.signal });
  }

  private clipped([from, to]: Range): Range {
    return [clamp(from, ...this.whole), clamp(to, ...this.whole)];
  }

  private readInputs(): void {
    const [from, to] = this.inputs.map((input) => input.valueAsNumber);
    const range = rangeBetween(
      Number.isNaN(from) ? -Infinity : from,
      Number.isNaN(to) ? Infinity : to,
    );
    if (Number.isNaN(from) && Number.isNaN(to)) this.session.commit({ range: null });
    else if (range !== null) this.session.commit({ range });
  }
}
