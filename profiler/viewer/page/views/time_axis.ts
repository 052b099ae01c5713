// The timeline's ruler, and the range that is chosen by dragging or typing.

import { type Range, rangeBetween } from "../analysis/samples";
import type { Session } from "../state/session";
import { button, clamp, el, setChildren } from "../ui/dom";
import { formatSeconds, formatTime } from "../ui/format";
import { showToast } from "../ui/toast";
import { clipped, drawRuler, positionIn, secondsText, spanWithin, wholeSpan } from "./time_span";

const MIN_DRAG_DISTANCE = 3;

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
    return spanWithin(this.whole, this.session.state.span);
  }

  render(): void {
    const { span } = this;
    drawRuler(this.ruler, span);
    const chosen = this.session.state.range;
    const range = chosen && clipped(this.whole, chosen);
    for (const [side, input] of this.inputs.entries()) {
      const end = chosen?.[side] ?? Infinity;
      input.ariaInvalid = "false";
      if (input.valueAsNumber === end) continue;
      const length = range ? range[1] - range[0] : 1;
      input.value = Number.isFinite(end) ? formatSeconds(end, length) : "";
    }
    this.zoomButton.disabled = range === null || `${range}` === `${this.span}`;
    this.overlay.hidden = range === null;
    if (range === null) return;
    this.overlay.style.setProperty("--from", positionIn(span, range[0]));
    this.overlay.style.setProperty("--to", positionIn(span, range[1]));
    setChildren(this.overlay, [el("span", {}, formatTime((range[1] - range[0]) * 1e9))]);
  }

  /** Follows the pointer until it is released. A click clears the range. */
  startDrag(press: PointerEvent): void {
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
    addEventListener("pointermove", onMove, { signal: drag.signal });
    addEventListener("pointerup", onRelease, { signal: drag.signal });
    addEventListener("pointercancel", () => drag.abort(), { signal: drag.signal });
  }

  private readInputs(): void {
    const [from, to] = this.inputs.map((input) => input.valueAsNumber);
    const range = rangeBetween(
      Number.isNaN(from) ? -Infinity : from,
      Number.isNaN(to) ? Infinity : to,
    );
    const isUnreadable = this.inputs.some(({ validity }) => validity.badInput);
    if (range !== null && !isUnreadable) {
      this.session.commit({ range: range.some(Number.isFinite) ? range : null });
      return;
    }
    for (const input of this.inputs) input.ariaInvalid = "true";
    const reason = isUnreadable
      ? "a time must be a number of seconds"
      : to > 0
        ? "From must be before To"
        : "To must be after 0";
    showToast(`The range is ignored: ${reason}.`);
  }
}
