// One browser tab for all the tests of a file.

import assert from "node:assert/strict";
import { after, afterEach } from "node:test";
import { fileUrl, isFirefox, launchBrowser } from "./browser.mjs";

export const DESKTOP = { width: 1280, height: 800 };

/** A test fails if the tab logs anything, or requests anything but a page itself. */
export async function sharedTab(viewport = DESKTOP) {
  const browser = await launchBrowser();
  after(() => browser.close());
  const page = await browser.newPage({ viewport, colorScheme: "dark" });
  page.problems = [];
  page.setDefaultTimeout(15_000);
  page.on("console", (message) => page.problems.push(`${message.type()}: ${message.text()}`));
  page.on("pageerror", (error) => page.problems.push(error.stack));
  page.on("request", (request) => {
    const isPage = request.isNavigationRequest() && request.url().startsWith("file:");
    if (!isPage) page.problems.push(`request for ${request.url()}`);
  });
  afterEach(() => assert.deepEqual(page.problems.splice(0), []));
  return page;
}

/** Waits until what depends on the size of an element has been drawn. */
export function settle(page) {
  return page.evaluate(async () => {
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  });
}

async function waitUntilShown(page) {
  await page.waitForSelector(".page-header");
  await settle(page);
}

export async function open(page, name, fragment = "") {
  await page.goto("about:blank");
  await page.goto(fileUrl(name) + (fragment && `#${fragment}`));
  await waitUntilShown(page);
}

export async function reload(page) {
  await page.reload();
  await waitUntilShown(page);
}

export async function doubleClick(page, x, y) {
  if (!isFirefox) return page.mouse.dblclick(x, y);
  // Firefox's driver makes every click a first one, so the page is sent the second's events.
  await page.mouse.click(x, y);
  await page.evaluate(
    ([clientX, clientY]) => {
      for (const type of ["mousedown", "dblclick"]) {
        const event = new MouseEvent(type, { bubbles: true, detail: 2, clientX, clientY });
        document.elementFromPoint(clientX, clientY).dispatchEvent(event);
      }
    },
    [x, y],
  );
}
