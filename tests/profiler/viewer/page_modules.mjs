// The parts of the page that need no browser, bundled so that Node.js can run them.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch, tickwell, workspace } from "./tools.mjs";

const MODULES = [
  "analysis/groups",
  "analysis/selection",
  "analysis/sort",
  "analysis/time_order",
  "analysis/totals",
  "analysis/tracks",
  "analysis/tree",
  "analysis/view",
  "data/payload",
  "data/profile",
  "data/waits",
  "state/command_line",
  "state/fragment",
  "state/path_text",
  "state/state",
  "state/transform_text",
  "ui/format",
];

const bundle = join(scratch, "page.mjs");
const input = MODULES.map((name) => `export * from "./${name}";`).join("\n");
const cwd = join(workspace, "profiler/viewer/page");
writeFileSync(bundle, execFileSync("esbuild", ["--bundle", "--format=esm"], { input, cwd }));

export const page = await import(bundle);

/** Runs `tickwell WORDS -o FILE.html`, and reads the profile back as the page would. */
export async function profileInPage(...words) {
  tickwell(...words, "-o", "modules.html");
  const html = readFileSync(join(scratch, "modules.html"), "utf8");
  const payload = await page.unpack(html.match(/id="payload">([^<]*)</)[1]);
  return page.readProfile(payload.json(), payload);
}
