// The command that prints the figures that the page shows.

import type { Profile } from "../data/profile";
import { rangeText, type State, searchDrops } from "./state";
import { transformsText } from "./transform_text";

/** As one word of a POSIX shell. */
function quoted(word: string): string {
  return /^[\w@%+=:,./-][\w@%+=:,./~-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** With "=" where the value could be taken for a flag. */
function option(name: string, value: string): string[] {
  return value.startsWith("-") ? [`--${name}=${value}`] : [`--${name}`, value];
}

function viewFlags(profile: Profile, state: State): string[] {
  const { threads, range, weight, transforms, implementation, filters, search } = state;
  const searches = search !== "" && searchDrops(state) ? [...filters, search] : filters;
  return [
    profile.weightTypes.length > 1 ? option("sample-type", profile.weightTypes[weight].type) : [],
    threads.flatMap((thread) => option("thread", thread)),
    range === null ? [] : option("range", rangeText(range)),
    state.interpreterFrames ? ["--interpreter-frames"] : [],
    transforms.length === 0 ? [] : option("transforms", transformsText(profile, transforms)),
    implementation === "combined" ? [] : option("implementation", implementation),
    searches.flatMap((text) => option("search", text)),
  ].flat();
}

function reportFlags({ tab, inverted }: State): string[] {
  if (tab === "flame" || tab === "tree") return inverted ? ["--tree", "--invert"] : ["--tree"];
  return tab === "source" ? ["--lines"] : [];
}

export function commandLine(profile: Profile, state: State): string {
  const { command, isComparison } = profile;
  const words = [
    ...command,
    ...viewFlags(profile, state),
    ...(isComparison ? [] : reportFlags(state)),
  ];
  return words.map(quoted).join(" ");
}
