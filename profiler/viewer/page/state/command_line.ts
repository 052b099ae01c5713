// The command that prints the figures that the page shows.

import { labelKeyOf } from "../analysis/groups";
import { memo } from "../analysis/memo";
import type { View } from "../analysis/view";
import { FunctionKind, functionName, type Profile, resourceName } from "../data/profile";
import { rangeText, type State, searchDrops } from "./state";
import { transformsText } from "./transform_text";

/** A report stops its tree at this depth unless it is told otherwise. */
const DEFAULT_DEPTH = 200;

/** As one word of a POSIX shell. */
function quoted(word: string): string {
  return /^[\w@%+=:,./-][\w@%+=:,./~-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** With "=" where the value could be taken for a flag. */
function option(name: string, value: string): string[] {
  return value.startsWith("-") ? [`--${name}=${value}`] : [`--${name}`, value];
}

function options(name: string, values: readonly string[]): string[] {
  return values.flatMap((value) => option(name, value));
}

function viewFlags(profile: Profile, state: State, withSearch: boolean): string[] {
  const { range, weight, transforms, implementation, filters, search, vmStates } = state;
  const { kept, weightTypes } = profile;
  return [
    weightTypes.length > 1 ? option("sample-type", weightTypes[weight].type) : [],
    options("thread", state.threads),
    range === null ? [] : option("range", rangeText(range)),
    options("label", [...new Set([...kept.labels, ...state.labels])]),
    options("vm-state", vmStates.length > 0 ? vmStates : kept.vmStates),
    options("thread-state", state.threadStates),
    state.interpreterFrames ? ["--interpreter-frames"] : [],
    transforms.length === 0 ? [] : option("transforms", transformsText(profile, transforms)),
    implementation === "combined" ? [] : option("implementation", implementation),
    options("search", withSearch && search !== "" ? [...filters, search] : filters),
  ].flat();
}

/** Its name, followed by what tells it from any other function of that name. */
function spelling(profile: Profile, func: number): string {
  const names = profile.functions.name;
  const name = functionName(profile, func);
  if (names.indexOf(names[func]) === names.lastIndexOf(names[func])) return name;
  // A collapsed resource has another index in the command than in the page.
  if (func >= profile.fileFunctionCount) return `${name} (${resourceName(profile, func)})`;
  const sharers = names.subarray(0, profile.fileFunctionCount).filter((id) => id === names[func]);
  return sharers.length === 1 ? name : `${name} #${func}`;
}

/** Whether a report would shorten some name, or group some unnamed code. */
const hasLongNames = memo((profile: Profile) =>
  profile.functions.kind.some(
    (kind, func) => kind !== FunctionKind.Script && /[<(]|\+0x/.test(functionName(profile, func)),
  ),
);

function tabFlags(profile: Profile, state: State, view: View): string[] {
  const { tab, selection } = state;
  if (profile.isComparison) return ["--top", "0"];
  const selected = selection.slice(-1).map((func) => spelling(profile, func));
  if (tab === "functions") return ["--top", "0", ...options("callers", selected)];
  if (tab === "source") return options("source", selected);
  if (tab === "markers") return [];
  if (tab === "groups") {
    const key = labelKeyOf(state.grouping);
    return key === null ? [] : [...option("by-label", key), "--top", "0"];
  }
  const { height } = view.upright;
  return [
    "--tree",
    ...(state.inverted && tab !== "chart" ? ["--invert"] : []),
    ...option("min-percent", "0"),
    ...(height > DEFAULT_DEPTH ? option("depth", `${height}`) : []),
  ];
}

export function commandLine(profile: Profile, state: State, view: View): string {
  return [
    ...profile.command,
    ...viewFlags(profile, state, searchDrops(profile, state)),
    ...tabFlags(profile, state, view),
    ...(hasLongNames(profile) ? ["--full-names"] : []),
  ]
    .map(quoted)
    .join(" ");
}

export interface Command {
  /** Says what it prints, since no command prints a marker or a comparison's tree. */
  caption: string;
  line: string;
}

function captionOf({ isComparison }: Profile, { tab }: State): string {
  if (tab === "markers") return "Samples of this range";
  if (isComparison && tab !== "functions") return "Same samples, by function";
  return tab === "chart" ? "Same calls, summed" : "Same figures";
}

/** One command, or two where the screen has figures that no single report holds. */
export function commandsOf(profile: Profile, state: State, view: View): Command[] {
  const line = commandLine(profile, state, view);
  if (state.tab === "functions" && state.selection.length > 0 && !profile.isComparison) {
    return [
      { caption: "Callers and callees", line },
      { caption: "All functions", line: commandLine(profile, { ...state, selection: [] }, view) },
    ];
  }
  const commands = [{ caption: captionOf(profile, state), line }];
  const marksMatches =
    state.search !== "" && state.tab !== "markers" && !searchDrops(profile, state);
  if (marksMatches && !profile.normalizes) {
    const words = [...profile.command, ...viewFlags(profile, state, true)];
    commands.push({ caption: "The matches", line: words.map(quoted).join(" ") });
  }
  return commands;
}
