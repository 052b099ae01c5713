import { displayName, functionCount, type Profile, resourceName } from "../data/profile";

/** Matches `text` in any case of its ASCII letters, as --search does. */
export function patternOf(text: string): RegExp {
  const escaped = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(
    escaped.replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`),
  );
}

/** 1 for each function whose name, file or resource contains `text`. */
export function matchFunctions(profile: Profile, text: string): Uint8Array {
  const pattern = patternOf(text);
  const matches = new Uint8Array(functionCount(profile));
  for (let func = 0; func < matches.length; func++) {
    const isMatch =
      pattern.test(displayName(profile, func)) ||
      pattern.test(profile.strings[profile.functions.file[func]]) ||
      pattern.test(resourceName(profile, func));
    if (isMatch) matches[func] = 1;
  }
  return matches;
}
