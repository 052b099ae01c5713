// A profile as the page holds it: the columns of profiler/model/profile.h, in the order in which
// profile_payload.cc writes them.

import type { Payload } from "./payload";
import { findWaits } from "./waits";

export enum FunctionKind {
  Native,
  Script,
  Builtin,
}

export const CATEGORY_NAMES = [
  "other",
  "interpreter",
  "JIT",
  "native",
  "GC",
  "idle",
  "waiting for CPU",
  "blocked",
  "lock",
  "sleep",
  "I/O",
  "child or thread",
  "GIL",
  "condition",
  "await",
];

export function mergedCategory(a: number, b: number): number {
  return a === b ? a : 0;
}

export interface Counter {
  name: string;
  description: string;
  value: number;
  isLoss: boolean;
}

export interface Recording {
  title: string;
  engine: string;
  mode: string;
  periodNs: number;
  requestedPeriodNs: number;
  startUnixNs: number;
  durationNs: number;
  cpuTimeNs: number;
  counters: Counter[];
  /** Its losses and warnings, each with its percentage of the recording where that is known. */
  caveats: { text: string; percent: number | null }[];
  warnings: string[];
  /** The flags of the filters that have left samples out, now or when the file was written. */
  filters: string[];
}

export interface Marker {
  name: string;
  detail: string;
  startNs: number;
  endNs: number | null;
}

export interface Thread {
  name: string;
  tid: string;
  pid: string;
  processName: string;
  /** Whether it is from the first profile of a comparison. */
  isBefore: boolean;
  /** Its rows of `samples`. */
  start: number;
  end: number;
  /** Whether its samples have times. */
  isTimed: boolean;
  /** Whether, in wall time, it did nothing but wait for work, as reports judge that. */
  isIdle: boolean;
  /** For each weight type, whether some sample of it has weight. */
  weighs: boolean[];
  /** For each weight type, the ticks of those samples. */
  ticks: number[];
  markers: Marker[];
}

export interface WeightType {
  type: string;
  unit: string;
  /** What it weighs, in words. */
  title: string;
}

/** A row of profiler/model/waits.h. */
export interface WaitKind {
  category: number;
  frame: string;
  state: string;
}

/** The view that the command line asked for. */
export interface FirstView {
  threads: string[];
  range: string;
  threadStates: string[];
  interpreterFrames: boolean;
  transforms: string;
  implementation: "combined" | "script" | "native";
  filters: string[];
  weight: number;
}

export interface ProfileHeader {
  kind: "profile";
  title: string;
  /** The words of a command that reads this profile, before the flags of a view, or none. */
  command: string[];
  firstView: FirstView;
  /** The command left in only samples with all these labels, as KEY=VALUE, and one of the states. */
  kept: { labels: string[]; vmStates: string[] };
  /** One, or two in a comparison. */
  recordings: Recording[];
  /** Whether a comparison scales its first profile to the total of its second. */
  normalizes: boolean;
  /** About the comparison itself. */
  warnings: string[];
  /** Of each column. In a comparison, columns of variances follow those of the sample types. */
  weightTypes: WeightType[];
  /** In a comparison, by sample type: the column that gives its noise, if its ticks do not. */
  varianceColumns: (number | null)[];
  waitKinds: WaitKind[];
  /** Each is a run of pairs of indexes into `strings`: a key, then its value. */
  labelSets: number[][];
  threads: Thread[];
  /** Functions from this index on stand for collapsed resources. */
  fileFunctionCount: number;
  sources: { file: number; text: string }[];
  strings: string[];
}

export type Profile = ReturnType<typeof readProfile>;

export function readProfile(header: ProfileHeader, payload: Payload) {
  const column = () => payload.integers();
  const tables = {
    ...header,
    isComparison: header.recordings.length === 2,
    resources: { name: column(), collapsedFunction: column() },
    functions: {
      name: column(),
      kind: column(),
      resource: column(),
      file: column(),
      line: column(),
      /** Zero unless a namesake is on the same line. */
      shownColumn: column(),
    },
    frames: { func: column(), line: column(), category: column(), isInternal: column() },
    stacks: { parent: column(), frame: column() },
    samples: {
      stack: column(),
      ticks: column(),
      vmState: column(),
      labelSet: column(),
      timeNs: runningSums(payload.doubles()),
      weights: header.weightTypes.map(() => payload.doubles()),
    },
  };
  const weightTypes = header.weightTypes.slice(0, header.varianceColumns.length || undefined);
  return { ...tables, ...findWaits(tables), weightTypes };
}

function runningSums(steps: Float64Array): Float64Array {
  for (let i = 1; i < steps.length; i++) steps[i] += steps[i - 1];
  return steps;
}

/** Whether the samples that weigh in this column have times. */
export function hasTimeline(profile: Profile, weightType: number): boolean {
  const weighing = profile.threads.filter(({ weighs }) => weighs[weightType]);
  return weighing.length > 0 && weighing.every(({ isTimed }) => isTimed);
}

/** Whether each sample of this column stands for a stretch of its own thread's time. */
export function isThreadTime(profile: Profile, weightType: number): boolean {
  const { type, unit } = profile.weightTypes[weightType];
  if (unit === "nanoseconds") return type !== "tasks" && type !== "lock_holder";
  return type === "samples" && profile.recordings[0].periodNs > 0;
}

/** By sample: how much sampling makes its weight vary. Null if its ticks say that. */
export function variancesOf(profile: Profile, weightType: number): Float64Array | null {
  const column = profile.varianceColumns[weightType] ?? null;
  return column === null ? null : profile.samples.weights[column];
}

export function functionCount(profile: Profile): number {
  return profile.functions.name.length;
}

export function functionName(profile: Profile, func: number): string {
  return profile.strings[profile.functions.name[func]];
}

export function resourceName(profile: Profile, func: number): string {
  return profile.strings[profile.resources.name[profile.functions.resource[func]]];
}

function lineAndColumn(profile: Profile, func: number): string {
  const { line, shownColumn } = profile.functions;
  return shownColumn[func] === 0 ? `${line[func]}` : `${line[func]}:${shownColumn[func]}`;
}

/** "file:line" where the source is known, else the library. */
export function functionPlace(profile: Profile, func: number): string {
  const file = profile.strings[profile.functions.file[func]];
  const line = profile.functions.line[func];
  if (file === "") return resourceName(profile, func);
  return line === 0 ? file : `${file}:${lineAndColumn(profile, func)}`;
}

/** As reports spell it: "name (file:line)" for a script function, else its name. */
export function displayName(profile: Profile, func: number): string {
  const { kind, file } = profile.functions;
  const name = functionName(profile, func);
  if (kind[func] !== FunctionKind.Script || file[func] === 0) return name;
  return `${name} (${profile.strings[file[func]]}:${lineAndColumn(profile, func)})`;
}
