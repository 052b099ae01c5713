// Opens pages from disk in a headless browser: Firefox if $FIREFOX names one, or else the Chromium
// in $CHROMIUM or on PATH.

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { scratch, workspace } from "./tools.mjs";

/** Loads the packages that `npm ci` installs in profiler/viewer. */
export const requireTool = createRequire(join(workspace, "profiler/viewer/package.json"));

export const isFirefox = process.env.FIREFOX !== undefined;

export function findChromium() {
  const candidates = process.env.PATH.split(":").map((folder) => join(folder, "chromium"));
  return process.env.CHROMIUM ?? candidates.find(existsSync);
}

export function launchChromium() {
  const executablePath = findChromium();
  if (executablePath === undefined) throw new Error("chromium is not on PATH");
  return requireTool("playwright-core").chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic"],
    ignoreDefaultArgs: ["--hide-scrollbars"],
  });
}

export function launchBrowser() {
  if (!isFirefox) return launchChromium();
  return requireTool("playwright-core").firefox.launch({
    channel: "moz-firefox", // Drives an ordinary Firefox, through WebDriver BiDi.
    executablePath: process.env.FIREFOX,
    // Prefers dark pages. This driver ignores a tab's `colorScheme`.
    firefoxUserPrefs: { "layout.css.prefers-color-scheme.content-override": 0 },
  });
}

export function fileUrl(name) {
  return pathToFileURL(resolve(scratch, name)).href;
}
