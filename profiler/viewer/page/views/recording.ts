// How the profile was made and what it lost: in brief for the header, in full for a dialog.

import type { Counter, Profile, Recording, Thread } from "../data/profile";
import { showDialog } from "../ui/dialog";
import { type Child, el, facts } from "../ui/dom";
import { formatNumber, formatTime, plural } from "../ui/format";

const SMALL_PERCENT = 2;

function rate(periodNs: number): string {
  return periodNs === 0 ? "" : `${formatNumber(Math.round(1e9 / periodNs))} Hz`;
}

function counterValue({ name, value }: Counter): string {
  return name.endsWith("_ns") ? formatTime(value) : formatNumber(value);
}

function sidePrefix(profile: Profile, side: number): string {
  return profile.isComparison ? ["before: ", "after: "][side] : "";
}

function tickCount({ threads }: Profile, weightType: number, isBefore: boolean): number {
  return threads.reduce(
    (sum, thread) => sum + (thread.isBefore === isBefore ? thread.ticks[weightType] : 0),
    0,
  );
}

function sampleCounts(profile: Profile, weightType: number): string {
  const [before, after] = [true, false].map((side) => tickCount(profile, weightType, side));
  const isUncounted = ({ weighs, ticks }: Thread) => weighs[weightType] && ticks[weightType] === 0;
  if (profile.threads.some(isUncounted)) return "no sample counts";
  return (profile.isComparison ? `${formatNumber(before)} → ` : "") + plural(after, "sample");
}

export function recordingChips(profile: Profile, weightType: number): string[] {
  const distinct = (text: (recording: Recording) => string) =>
    [...new Set(profile.recordings.map(text))].filter(Boolean).join(" → ");
  const counters = profile.recordings.flatMap((recording) => recording.counters);
  const hasLosses = counters.some(({ isLoss, value }) => isLoss && value > 0);
  const texts = [
    distinct(({ engine }) => engine && `${engine} engine`),
    distinct(({ periodNs }) => rate(periodNs)),
    distinct(({ durationNs }) => (durationNs === 0 ? "" : formatTime(durationNs))),
    sampleCounts(profile, weightType),
    // Other programs' files do not say what they lost.
    !hasLosses && profile.recordings.every(({ engine }) => engine !== "") ? "none lost" : "",
  ];
  return texts.filter(Boolean);
}

/** Each loss and warning, the largest first. One of unknown size comes before the small ones. */
export function recordingNotices(profile: Profile): string[] {
  const caveats = profile.recordings.flatMap(({ caveats }, side) =>
    caveats.map(({ text, percent }) => ({
      text: sidePrefix(profile, side) + text,
      size: percent ?? SMALL_PERCENT,
    })),
  );
  return [...profile.warnings, ...caveats.sort((a, b) => b.size - a.size).map(({ text }) => text)];
}

function recordingFacts(recording: Recording): Child[] {
  const { startUnixNs, durationNs, cpuTimeNs, periodNs, requestedPeriodNs } = recording;
  return [
    facts([
      ["Started", startUnixNs !== 0 && new Date(startUnixNs / 1e6).toLocaleString()],
      ["Duration", durationNs !== 0 && formatTime(durationNs)],
      ["CPU time used", cpuTimeNs !== 0 && formatTime(cpuTimeNs)],
      ["Engine", recording.engine || "not recorded"],
      ["Mode", recording.mode],
      ["Holds only samples that pass", recording.filters.join(" ")],
      ["Rate", rate(periodNs)],
      ["Rate asked for", requestedPeriodNs !== periodNs && rate(requestedPeriodNs)],
    ]),
    // The list above has a small warning without its advice.
    ...recording.warnings
      .filter((warning) => !recording.caveats.some(({ text }) => text === warning))
      .map((warning) => el("p", { class: "hint" }, warning)),
    recording.counters.length > 0 && el("h3", {}, "Counters"),
    facts(
      recording.counters.map((counter) => [
        counter.description || counter.name,
        counterValue(counter),
      ]),
    ),
  ];
}

export function showRecordingDetails(
  profile: Profile,
  weightType: number,
  notices: string[],
): void {
  const sections = profile.recordings.flatMap((recording, side) => [
    el("h3", {}, sidePrefix(profile, side) + (recording.title || profile.title)),
    ...recordingFacts(recording),
  ]);
  showDialog("Recording", [
    notices.length > 0 && el("h3", {}, "Warnings"),
    notices.length > 0 &&
      el("ul", { class: "warnings" }, ...notices.map((text) => el("li", {}, text))),
    facts([["Samples", sampleCounts(profile, weightType)]]),
    ...sections,
  ]);
}
