// How transforms are written: in a URL or after --transforms, and in a breadcrumb.

import type { Implementation } from "../analysis/stacks";
import type { Transform } from "../analysis/transforms";
import { functionName, type Profile } from "../data/profile";
import { parsePath, pathText } from "./path_text";

const SYNTAX: Record<Transform["kind"], { key: string; breadcrumb: string }> = {
  "focus-subtree": { key: "f", breadcrumb: "Focus Node" },
  "focus-inverted-subtree": { key: "f", breadcrumb: "Focus Node" },
  "focus-function": { key: "ff", breadcrumb: "Focus" },
  "merge-call-node": { key: "mcn", breadcrumb: "Merge Node" },
  "merge-function": { key: "mf", breadcrumb: "Merge" },
  "drop-function": { key: "df", breadcrumb: "Drop" },
  "collapse-resource": { key: "cr", breadcrumb: "Collapse" },
  "collapse-direct-recursion": { key: "drec", breadcrumb: "Collapse recursion" },
  "collapse-recursion": { key: "rec", breadcrumb: "Collapse all recursion" },
  "collapse-function-subtree": { key: "cfs", breadcrumb: "Collapse subtree" },
};

export const IMPLEMENTATION_KEYS = { combined: "combined", script: "js", native: "cpp" };

/** Null if the text names none. */
export function parseImplementation(text: string): Implementation | null {
  const name = text.toLowerCase();
  if (name === "js" || name === "script") return "script";
  if (name === "cpp" || name === "native") return "native";
  return name === "combined" ? name : null;
}

/** The function that a transform is about, or that it makes. */
export function subject(profile: Profile, transform: Transform): number {
  if ("path" in transform) return transform.path[transform.path.length - 1];
  if ("func" in transform) return transform.func;
  return profile.resources.collapsedFunction[transform.resource];
}

export function breadcrumb(profile: Profile, transform: Transform): string {
  const name = functionName(profile, subject(profile, transform));
  return `${SYNTAX[transform.kind].breadcrumb}: ${name}`;
}

export function transformsText(profile: Profile, transforms: readonly Transform[]): string {
  const entries = transforms.map((transform) => {
    const fields: (string | number)[] = [SYNTAX[transform.kind].key];
    if ("implementation" in transform) fields.push(IMPLEMENTATION_KEYS[transform.implementation]);
    if ("resource" in transform) fields.push(transform.resource);
    fields.push("path" in transform ? pathText(transform.path) : subject(profile, transform));
    if (transform.kind === "focus-inverted-subtree") fields.push("i");
    return fields.join("-");
  });
  return entries.join("~");
}

/** Throws an error that names the entry that is wrong. */
export function parseTransforms(profile: Profile, text: string): Transform[] {
  const parser = new EntryParser(profile);
  const entries = text.split("~").filter((entry) => entry !== "");
  return entries.map((entry) => {
    try {
      return parser.parse(entry.split("-"));
    } catch (error) {
      throw new Error(`transform "${entry}": ${(error as Error).message}`);
    }
  });
}

function parseIndex(text: string): number {
  if (!/^\d+$/.test(text)) throw new Error(`expected a table index, found "${text}"`);
  return Number(text);
}

class EntryParser {
  /** Later entries know a collapsed resource by the index that its entry gave. */
  private readonly collapsed = new Map<number, number>();

  constructor(private readonly profile: Profile) {}

  parse(fields: string[]): Transform {
    // Within a transform, the Firefox Profiler reads any other word as "combined".
    const implementation = parseImplementation(fields[1] ?? "") ?? "combined";
    const func = () => this.functionAt(parseIndex(fields[fields.length - 1]));
    const path = () => {
      if (fields[2] === "") throw new Error("the path is empty");
      return parsePath(fields[2], (index) => this.functionAt(index));
    };
    switch (`${fields[0]}/${fields.length}`) {
      case "f/3":
        return { kind: "focus-subtree", implementation, path: path() };
      case "f/4":
        if (fields[3] !== "i") break;
        return { kind: "focus-inverted-subtree", implementation, path: path() };
      case "mcn/3":
        return { kind: "merge-call-node", implementation, path: path() };
      case "ff/2":
        return { kind: "focus-function", func: func() };
      case "mf/2":
        return { kind: "merge-function", func: func() };
      case "df/2":
        return { kind: "drop-function", func: func() };
      case "rec/2":
        return { kind: "collapse-recursion", func: func() };
      case "cfs/2":
        return { kind: "collapse-function-subtree", func: func() };
      case "rec/3":
      case "drec/3":
        return { kind: "collapse-direct-recursion", implementation, func: func() };
      case "cr/4":
        return { kind: "collapse-resource", implementation, resource: this.resource(fields) };
    }
    const isKnown = Object.values(SYNTAX).some(({ key }) => key === fields[0]);
    throw new Error(isKnown ? "it has the wrong fields" : `unknown key "${fields[0]}"`);
  }

  private functionAt(index: number): number {
    const func = index < this.profile.fileFunctionCount ? index : this.collapsed.get(index);
    if (func === undefined) throw new Error(`function index ${index} is outside the profile`);
    return func;
  }

  private resource(fields: string[]): number {
    const { collapsedFunction } = this.profile.resources;
    const resource = parseIndex(fields[2]);
    if (resource === 0 || resource >= collapsedFunction.length) {
      throw new Error(`resource index ${resource} is outside the profile`);
    }
    this.collapsed.set(parseIndex(fields[3]), collapsedFunction[resource]);
    return resource;
  }
}
