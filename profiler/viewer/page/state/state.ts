// Everything that the user has chosen.

import { type Grouping, groupingsOf } from "../analysis/groups";
import type { Range } from "../analysis/samples";
import type { Path } from "../analysis/tree";
import type { Query } from "../analysis/view";
import { hasTimeline, isThreadTime, type Profile } from "../data/profile";
import { parseTransforms } from "./transform_text";

const TABS = ["flame", "tree", "functions", "source", "markers", "chart", "groups"] as const;
export type Tab = (typeof TABS)[number];

/** Whether the tab shows call nodes, not whole functions. */
export function hasNodes(tab: Tab): boolean {
  return tab === "flame" || tab === "tree" || tab === "chart";
}

/** Whether the samples of this column can be drawn as calls in the order of time. */
export function hasChart(profile: Profile, weightType: number): boolean {
  return hasTimeline(profile, weightType) && isThreadTime(profile, weightType);
}

export function tabsOf(profile: Profile): Tab[] {
  const isOffered: Partial<Record<Tab, boolean>> = {
    // The lines of an earlier build mean nothing in a later one.
    source: !profile.isComparison,
    markers: profile.threads.some(({ markers }) => markers.length > 0),
    chart: profile.weightTypes.some((_, weightType) => hasChart(profile, weightType)),
    groups: groupingsOf(profile).length > 0,
  };
  return TABS.filter((tab) => isOffered[tab] ?? true);
}

/** The columns of figures, from left to right. */
export function sortKeysOf({ isComparison }: Profile): string[] {
  const parts = isComparison ? ["-before", "-after", "-change"] : [""];
  return ["total", "self"].flatMap((sum) => parts.map((part) => sum + part));
}

export interface State extends Query {
  tab: Tab;
  selection: Path;
  /** The node that fills the flame graph's width. */
  zoom: Path;
  /** The part of the recording that fills the timeline's width. */
  span: Range | null;
  /** The column that orders the table of functions. */
  sort: string;
  grouping: Grouping;
}

/**
 * Whether the search leaves out the samples that it does not match, as it does in tables of
 * samples. Pictures mark the matches in place. So does a normalized comparison, which would
 * otherwise scale the matches to one size, and so hide their change.
 */
export function searchDrops(profile: Profile, { tab }: State): boolean {
  return tab !== "flame" && tab !== "chart" && tab !== "markers" && !profile.normalizes;
}

export function firstState(profile: Profile): State {
  return {
    ...profile.firstView,
    range: parseRange(profile.firstView.range),
    transforms: parseTransforms(profile, profile.firstView.transforms),
    labels: [],
    vmStates: [],
    search: "",
    inverted: false,
    tab: "flame",
    selection: [],
    zoom: [],
    span: null,
    sort: profile.isComparison ? "self-change" : "self",
    grouping: groupingsOf(profile)[0] ?? "",
  };
}

/** As after --range: an end that is left out is open. */
export function rangeText(range: Range | null): string {
  return range?.map((end) => (Number.isFinite(end) ? end : "")).join(",") ?? "";
}

/** Throws for what --range would refuse. */
export function parseRange(text: string): Range | null {
  if (text === "") return null;
  const ends = text.split(",").map((end) => (end.trim() === "" ? null : Number(end)));
  if (ends.length !== 2 || ends.some((end) => end !== null && !Number.isFinite(end))) {
    throw new Error(`expected FROM,TO in seconds, found "${text}"`);
  }
  if (ends.some((end) => end !== null && end < 0)) throw new Error("a time cannot be negative");
  const [from, to] = [ends[0] ?? -Infinity, ends[1] ?? Infinity];
  if (from >= to) throw new Error(`expected FROM,TO with FROM before TO, found "${text}"`);
  return ends.every((end) => end === null) ? null : [from, to];
}
