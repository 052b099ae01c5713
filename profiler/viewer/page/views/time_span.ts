// The stretch of time that fills a timeline or a chart, and its ruler.

import type { Range } from "../analysis/samples";
import type { Profile } from "../data/profile";
import { clamp, el, setChildren } from "../ui/dom";
import { roundStep } from "../ui/format";

const MIN_TICK_DISTANCE = 80;

/** From the start of the recording to the end of its last sample or marker. */
export function wholeSpan(profile: Profile): Range {
  let [first, last] = [0, Math.max(...profile.recordings.map(({ durationNs }) => durationNs))];
  const cover = (ns: number) => {
    if (ns < first) first = ns;
    if (ns > last) last = ns;
  };
  const { timeNs } = profile.samples;
  for (let row = 0; row < timeNs.length; row++) cover(timeNs[row] + profile.waitLengthNs(row));
  for (const { markers } of profile.threads) {
    for (const { startNs, endNs } of markers) cover(endNs ?? startNs);
  }
  // A range leaves its end out, so the span reaches a little past the last sample.
  return [first / 1e9, (last + Math.max(1000, (last - first) / 1000)) / 1e9];
}

export function clipped(whole: Range, [from, to]: Range): Range {
  return [clamp(from, ...whole), clamp(to, ...whole)];
}

/** The part of `whole` that `wanted` covers, or all of it if that is nothing. */
export function spanWithin(whole: Range, wanted: Range | null): Range {
  const span = wanted && clipped(whole, wanted);
  return span && span[0] < span[1] ? span : whole;
}

/** To as many decimals as tell `step` from nothing. */
export function secondsText(seconds: number, step: number): string {
  return seconds.toFixed(clamp(Math.ceil(-Math.log10(step) - 1e-9), 0, 9));
}

/** Where a time lies across the span, as a CSS length. */
export function positionIn([start, end]: Range, time: number): string {
  return `${clamp((100 * (time - start)) / (end - start), 0, 100)}%`;
}

export function drawRuler(ruler: HTMLElement, span: Range): void {
  const [start, end] = span;
  const step = roundStep(((end - start) * MIN_TICK_DISTANCE) / (ruler.clientWidth || 1));
  const ticks = [];
  const firstTick = Math.ceil(start / step);
  for (let tick = 0; tick < (end - start) / step; tick++) {
    const time = (firstTick + tick) * step;
    const label = el("span", {}, `${secondsText(time, step)} s`);
    label.style.left = positionIn(span, time);
    if (time < end) ticks.push(label);
  }
  setChildren(ruler, ticks);
}
