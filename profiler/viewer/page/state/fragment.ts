// The state's form in the URL's fragment. The fragment holds what differs from the view that the
// page was written with, so an empty one means that view.

import { allLabels, groupingsOf } from "../analysis/groups";
import { isChosen } from "../analysis/samples";
import { functionCount, hasTimeline, type Profile } from "../data/profile";
import { waitsInState } from "../data/waits";
import { parsePath, pathText } from "./path_text";
import { firstState, parseRange, rangeText, type State, sortKeysOf, tabsOf } from "./state";
import {
  IMPLEMENTATION_KEYS,
  parseImplementation,
  parseTransforms,
  transformsText,
} from "./transform_text";

/** A field is one or more values of a URL parameter. `read` throws if they are wrong. */
interface Field<Value> {
  name: string;
  write(value: Value): string[];
  read(texts: string[]): Value;
}

function refuse(noun: string, text: string): never {
  throw new Error(`there is no ${noun} "${text}"`);
}

function single<Value>(
  name: string,
  write: (value: Value) => string,
  read: (text: string) => Value,
): Field<Value> {
  return { name, write: (value) => [write(value)], read: ([text]) => read(text) };
}

function oneOf<Value extends string>(name: string, noun: string, known: () => Value[]) {
  return single<Value>(
    name,
    String,
    (text) => known().find((value) => value === text) ?? refuse(noun, text),
  );
}

function flag(name: string): Field<boolean> {
  return single<boolean>(
    name,
    (value) => (value ? "1" : "0"),
    (text) => {
      if (!/^(0|1|true|false|)$/.test(text)) throw new Error(`expected 0 or 1, found "${text}"`);
      return text !== "0" && text !== "false";
    },
  );
}

function list(name: string, exists: (text: string) => boolean): Field<readonly string[]> {
  const check = (text: string) => (exists(text) ? text : refuse(name.replace("-", " "), text));
  return {
    name,
    write: (values) => (values.length === 0 ? [""] : [...values]),
    read: (texts) => texts.filter((text) => text !== "").map(check),
  };
}

function indexBelow(count: number, index: number): number {
  if (Number.isInteger(index) && index >= 0 && index < count) return index;
  throw new Error(`index ${index} is outside the profile`);
}

function fieldsOf(profile: Profile): { [Key in keyof State]: Field<State[Key]> } {
  const { threads, samples, strings, weightTypes } = profile;
  const path = (name: string) =>
    single(name, pathText, (text) =>
      parsePath(text, (index) => indexBelow(functionCount(profile), index)),
    );
  return {
    tab: oneOf("view", "view", () => tabsOf(profile)),
    inverted: flag("invert"),
    threads: list("thread", (name) => threads.some((thread) => isChosen(thread, [name]))),
    range: single("range", rangeText, parseRange),
    span: single("span", rangeText, parseRange),
    labels: list("label", (label) => allLabels(profile).some((pair) => pair.join("=") === label)),
    vmStates: list("vm-state", (name) =>
      [...new Set(samples.vmState)].some((id) => strings[id].toLowerCase() === name.toLowerCase()),
    ),
    threadStates: list("thread-state", (name) => waitsInState(profile, name).length > 0),
    weight: single("weight", String, (text) => indexBelow(weightTypes.length, +text)),
    interpreterFrames: flag("interpreter-frames"),
    transforms: single<State["transforms"]>(
      "transforms",
      (transforms) => transformsText(profile, transforms),
      (text) => parseTransforms(profile, text),
    ),
    implementation: single(
      "implementation",
      (implementation) => IMPLEMENTATION_KEYS[implementation],
      (text) => parseImplementation(text) ?? refuse("implementation", text),
    ),
    filters: list("filter", () => true),
    search: single("search", String, String),
    sort: oneOf("sort", "column", () => sortKeysOf(profile)),
    grouping: oneOf("by", "grouping", () => groupingsOf(profile)),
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
  const ignore = (name: string, reason: string) =>
    problems.push(`The link's "${name}" is ignored: ${reason}.`);
  const entries = entriesOf(profile);
  for (const name of new Set(parameters.keys())) {
    const [key, field] = entries.find(([, known]) => known.name === name) ?? [];
    try {
      if (!key || !field) throw new Error("the page has no such setting");
      Object.assign(state, { [key]: field.read(parameters.getAll(name)) });
    } catch (error) {
      ignore(name, (error as Error).message);
    }
  }
  for (const key of ["range", "span"] as const) {
    if (state[key] === null || hasTimeline(profile, state.weight)) continue;
    state[key] = null;
    ignore(key, "the samples have no times");
  }
  return { state, problems };
}
