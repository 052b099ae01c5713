// Runs the built programs for the viewer's tests and benchmark, in a scratch folder.

import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const workspace = resolve(dirname(fileURLToPath(import.meta.url)), "../../..");
const built = resolve(process.env.TICKWELL_BUILT ?? join(workspace, "bazel-bin"));
const tickwellProgram = join(built, "profiler/cli/tickwell");

export const scratch = mkdtempSync(join(tmpdir(), "tickwell-viewer-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

const runOptions = { cwd: scratch, encoding: "utf8", maxBuffer: 2 ** 30, stdio: "pipe" };

/** Returns its standard output, and throws if it fails. */
export function tickwell(...words) {
  return execFileSync(tickwellProgram, words, runOptions);
}

/** Returns its status and both outputs. */
export function tryTickwell(words, env = process.env) {
  return spawnSync(tickwellProgram, words, { ...runOptions, env });
}

/** Runs a line as a user would who pasted it into a shell. */
export function shell(line) {
  const env = { ...process.env, PATH: `${dirname(tickwellProgram)}:${process.env.PATH}` };
  return execFileSync("sh", ["-c", line], { ...runOptions, env });
}

/** Returns the file's name. make_profile.cc describes the kinds. */
export function makeProfile(kind, seed = 0) {
  const name = `${kind}-${seed}.tw`;
  const program = join(built, "tests/profiler/viewer/make_profile");
  execFileSync(program, [kind, `${seed}`, name], runOptions);
  return name;
}

/** Writes the page of a generated profile, and returns its name. */
export function makePage(kind, seed = 0) {
  const name = `${kind}-${seed}.html`;
  tickwell("convert", makeProfile(kind, seed), "-o", name);
  return name;
}

export function writeScratch(name, text) {
  writeFileSync(join(scratch, name), text);
  return name;
}
