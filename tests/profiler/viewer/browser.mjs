// Opens pages from disk in headless Chromium: the one in $CHROMIUM, or else on PATH.

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { scratch, workspace } from "./tools.mjs";

/** Loads the packages that `npm ci` installs in profiler/viewer. */
export const requireTool = createRequire(join(workspace, "profiler/viewer/package.json"));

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

export function fileUrl(name) {
  return pathToFileURL(resolve(scratch, name)).href;
}

/** A tab whose `problems` collects what it logs, and every request but for a page itself. */
export async function newTab(browser, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, ...options });
  page.problems = [];
  page.on("console", (message) => page.problems.push(`${message.type()}: ${message.text()}`));
  page.on("pageerror", (error) => page.problems.push(error.stack));
  page.on("request", (request) => {
    const isPage = request.isNavigationRequest() && request.url().startsWith("file:");
    if (!isPage) page.problems.push(`request for ${request.url()}`);
  });
  return page;
}

export async function open(page, name, fragment = "") {
  await page.goto("about:blank");
  await page.goto(fileUrl(name) + (fragment && `#${fragment}`));
  await page.waitForSelector(".page-header");
}
