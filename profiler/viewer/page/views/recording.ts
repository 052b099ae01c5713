// How the profile was made and what it lost: in brief for the header, in full for a dialog.

import type { Counter, Profile, Recording } from "../data/profile";
import { showDialog } from "../ui/dialog";
import { type Child, el, facts } from "../ui/dom";
import { formatNumber, formatTime, plural } from "../ui/format";

function rate(periodNs: number): string {
  return periodNs === 0 ? "" : `${formatNumber(Math.round(1e9 / periodNs))} Hz`;
}

function counterValue({ name, value }: Counter): string {
  return name.endsWith("_ns") ? formatTime(value) : formatNumber(value);
}

function sidePrefix(profile: Profile, side: number): string {
  return profile.isComparison ? ["before: ", "after: "][side] : "";
}

function sampleCounts({ threads, isComparison }: Profile): string {
  const count = (isBefore: boolean) =>
    threads.reduce((sum, thread) => sum + (thread.isBefore === isBefore ? thread.ticks : 0), 0);
  return (isComparison ? `${formatNumber(count(true))} → ` : "") + plural(count(false), "sample");
}

export function recordingChips(profile: Profile): string[] {
  const distinct = (text: (recording: Recording) => string) =>
    [...new Set(profile.recordings.map(text))].filter(Boolean).join(" → ");
  const counters = profile.recordings.flatMap((recording) => recording.counters);
  const hasLosses = counters.some(({ isLoss, value }) => isLoss && value > 0);
  const texts = [
    distinct(({ engine }) => engine && `${engine} engine`),
    distinct(({ periodNs }) => rate(periodNs)),
    distinct(({ mode }) => mode && `${mode === "cpu" ? "CPU" : mode} time`),
    distinct(({ durationNs }) => (durationNs === 0 ? "" : formatTime(durationNs))),
    sampleCounts(profile),
    // Other programs' files do not say what they lost.
    !hasLosses && profile.recordings.every(({ engine }) => engine !== "") ? "none lost" : "",
  ];
  return texts.filter(Boolean);
}

/** One line for each recording's losses, and one for each warning. */
export function recordingNotices(profile: Profile): string[] {
  return profile.recordings.flatMap(({ counters, warnings }, side) => {
    const losses = counters
      .filter(({ isLoss, value }) => isLoss && value > 0)
      .map((counter) => `${counter.description || counter.name}: ${counterValue(counter)}`);
    const lines = losses.length === 0 ? warnings : [`Lost – ${losses.join("; ")}`, ...warnings];
    return lines.map((line) => sidePrefix(profile, side) + line);
  });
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
      ["Rate", rate(periodNs)],
      ["Rate asked for", requestedPeriodNs !== periodNs && rate(requestedPeriodNs)],
    ]),
    recording.counters.length > 0 && el("h3", {}, "Counters"),
    facts(
      recording.counters.map((counter) => [
        counter.description || counter.name,
        counterValue(counter),
      ]),
    ),
  ];
}

export function showRecordingDetails(profile: Profile): void {
  const sections = profile.recordings.flatMap((recording, side) => [
    el("h3", {}, sidePrefix(profile, side) + (recording.title || profile.title)),
    ...recordingFacts(recording),
  ]);
  showDialog("Recording", sections);
}
