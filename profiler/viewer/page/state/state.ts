// Everything that the user has chosen, and its form in the URL's fragment. The fragment holds
// what differs from the view that the page was written with, so an empty one means that view.

import type { Range } from "../analysis/samples";
import type { Path } from "../analysis/tree";
import type { Query } from "../analysis/view";
import { functionCount, type Profile } from "../data/profile";
import { parsePath, pathText } from "./path_text";
import {
  IMPLEMENTATION_KEYS,
  parseImplementation,
  parseTransforms,
  transformsText,
} from "./transform_text";

const TABS = ["flame", "tree", "functions", "source", "markers"] as const;
export type Tab = (typeof TABS)[number];

/** Lines cannot be compared, because those of an earlier build mean nothing in a later one. */
export function tabsOf(profile: Profile): Tab[] {
  const hasMarkers = profile.threads.some(({ markers }) => markers.length > 0);
  return TABS.filter((tab) =>
    tab === "markers" ? hasMarkers : tab !== "source" || !profile.isComparison,
  );
}

export interface State extends Query {
  tab: Tab;
  selection: Path;
  /** The node that fills the flame graph's width. */
  zoom: Path;
  /** The part of the recording that fills the timeline's width. */
  span: Range | null;
}

/** The flame graph marks matches in place; the tables show only the matching samples. */
export function searchDrops(state: State): boolean {
  return state.tab !== "flame";
}

export function firstState(profile: Profile): State {
  return {
    ...profile.firstView,
    range: parseRange(profile.firstView.range),
    transforms: parseTransforms(profile, profile.firstView.transforms),
    search: "",
    inverted: false,
    tab: "flame",
    selection: [],
    zoom: [],
    span: null,
  };
}

/** A field is one or more values of a URL parameter. `read` throws if they are wrong. */
interface Field<Value> {
  name: string;
  write(value: Value): string[];
  read(texts: string[]): Value;
}

function single<Value>(
  name: string,
  write: (value: Value) => string,
  read: (text: string) => Value,
): Field<Value> {
  return { name, write: (value) => [write(value)], read: ([text]) => read(text) };
}

function flag(name: string): Field<boolean> {
  return single<boolean>(
    name,
    (value) => (value ? "1" : "0"),
    (text) => text !== "0",
  );
}

function list(name: string): Field<readonly string[]> {
  return {
    name,
    write: (values) => (values.length === 0 ? [""] : [...values]),
    read: (texts) => texts.filter((text) => text !== ""),
  };
}

function indexBelow(count: number, index: number): number {
  if (Number.isInteger(index) && index >= 0 && index < count) return index;
  throw new Error(`index ${index} is outside the profile`);
}

function parseTab(profile: Profile, text: string): Tab {
  const tab = tabsOf(profile).find((known) => known === text);
  if (tab === undefined) throw new Error(`there is no view "${text}"`);
  return tab;
}

/** As after --range: an end that is left out is open. */
export function rangeText(range: Range | null): string {
  return range?.map((end) => (Number.isFinite(end) ? end : "")).join(",") ?? "";
}

function parseRange(text: string): Range | null {
  if (text === "") return null;
  const [fromText, toText] = text.split(",");
  const from = fromText === "" ? -Infinity : Number(fromText);
  const to = toText === "" ? Infinity : Number(toText);
  if (from < to) return [from, to];
  throw new Error(`expected FROM,TO in seconds, found "${text}"`);
}

function fieldsOf(profile: Profile): { [Key in keyof State]: Field<State[Key]> } {
  const path = (name: string) =>
    single(name, pathText, (text) =>
      parsePath(text, (index) => indexBelow(functionCount(profile), index)),
    );
  const range = (name: string) =>
    single(name, rangeText, (text) => {
      if (text !== "" && !profile.hasTimes) throw new Error("the profile has no timeline");
      return parseRange(text);
    });
  return {
    tab: single<Tab>("view", String, (text) => parseTab(profile, text)),
    inverted: flag("invert"),
    threads: list("thread"),
    range: range("range"),
    span: range("span"),
    weight: single("weight", String, (text) => indexBelow(profile.weightTypes.length, +text)),
    interpreterFrames: flag("interpreter-frames"),
    transforms: single<State["transforms"]>(
      "transforms",
      (transforms) => transformsText(profile, transforms),
      (text) => parseTransforms(profile, text),
    ),
    implementation: single(
      "implementation",
      (implementation) => IMPLEMENTATION_KEYS[implementation],
      parseImplementation,
    ),
    filters: list("filter"),
    search: single("search", String, String),
    zoom: path("zoom"),
    selection: path("select"),
  };
}

function entriesOf(profile: Profile) {
  return Object.entries(fieldsOf(profile)) as [keyof State, Field<unknown>][];
}

export function fragmentOf(profile: Profile, state: State): string {
  const first = firstState(profile);
  const parameters = new URLSearchParams();
  for (const [key, field] of entriesOf(profile)) {
    const texts = field.write(state[key]);
    if (JSON.stringify(texts) === JSON.stringify(field.write(first[key]))) continue;
    for (const text of texts) parameters.append(field.name, text);
  }
  return `${parameters}`.replaceAll("%7E", "~").replaceAll("%2C", ",");
}

/** A parameter that is wrong is left out, and described in `problems`. */
export function parseFragment(profile: Profile, fragment: string) {
  const parameters = new URLSearchParams(fragment);
  const state = firstState(profile);
  const problems: string[] = [];
  for (const [key, field] of entriesOf(profile)) {
    if (!parameters.has(field.name)) continue;
    try {
      Object.assign(state, { [key]: field.read(parameters.getAll(field.name)) });
    } catch (error) {
      problems.push(`The link's "${field.name}" is ignored: ${(error as Error).message}.`);
    }
  }
  return { state, problems };
}
