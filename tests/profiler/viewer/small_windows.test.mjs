// Pages on a phone, in a narrow window, and at 200% zoom, where a laptop has 640 by 400 pixels.

import assert from "node:assert/strict";
import { test } from "node:test";
import { press } from "./page_reading.mjs";
import { open, settle, sharedTab } from "./tab.mjs";
import { makePage, makeProfile, tickwell, writeScratch } from "./tools.mjs";

const LONG_LINE = `result = ${"argument + ".repeat(20)}the_end`;
writeScratch("service.py", `${LONG_LINE}\n`.repeat(30));
const service = makePage("service");
tickwell("diff", makeProfile("app", 0), makeProfile("app", 2), "-o", "diff.html");
const page = await sharedTab();

/** Runs in the page: what keeps the view from being used, in words. */
function findObstacles() {
  const obstacles = [];
  if (document.documentElement.scrollWidth > innerWidth) obstacles.push("the page is too wide");
  const { top, bottom } = document.querySelector(".panel").getBoundingClientRect();
  const height = Math.min(bottom, innerHeight) - Math.max(top, 0);
  if (height < 150) obstacles.push(`the view shows ${height} pixels`);
  for (const name of document.querySelectorAll(".panel [data-row] :is(.name, code)")) {
    const { left, width } = name.getBoundingClientRect();
    const room = name.closest(".scroller").getBoundingClientRect().right - left;
    if (room < Math.min(width, 150)) obstacles.push(`${name.textContent} has ${room} pixels`);
  }
  for (const cell of document.querySelectorAll(".panel [data-row] > :not(.text, .label)")) {
    if (cell.scrollWidth > cell.clientWidth) obstacles.push(`${cell.textContent} is cut`);
  }
  return obstacles;
}

for (const [file, width, height] of [
  [service, 390, 750],
  [service, 640, 400],
  [service, 960, 700],
  ["diff.html", 390, 750],
  ["diff.html", 640, 400],
  ["diff.html", 1024, 700],
]) {
  test(`every view of ${file} can be read at ${width} by ${height}`, async () => {
    await page.setViewportSize({ width, height });
    await open(page, file, file === service ? "thread=worker" : "");
    await press(page, "ArrowDown", "ArrowDown", "ArrowDown");
    const tabs = await page.getByRole("tab").allTextContents();
    assert.ok(tabs.length >= 5);
    for (const [index, tab] of tabs.entries()) {
      await press(page, `${index + 1}`);
      await settle(page);
      assert.deepEqual(await page.evaluate(findObstacles), [], tab);
    }
  });
}

test("a long source line scrolls sideways to its end", async () => {
  await page.setViewportSize({ width: 390, height: 750 });
  await open(page, service, "thread=worker");
  await press(page, "ArrowDown", "ArrowDown", "4");
  await page.locator(".panel .scroller").evaluate((lines) => lines.scrollTo(1e6, 0));
  await settle(page);
  const { x, width } = await page.locator(".row code").first().boundingBox();
  assert.ok(width > 1000 && x + width <= 390 && x + width > 300, `${x} + ${width}`);
});

test("at 200% zoom the timeline opens and closes, and so do the warnings", async () => {
  await page.setViewportSize({ width: 640, height: 400 });
  await open(page, service);
  const viewTop = async () => (await page.locator(".panel").boundingBox()).y;
  const atFirst = await viewTop();
  for (const isShown of [true, false]) {
    await page.getByRole("button", { name: "Timeline" }).click();
    assert.equal(await page.isVisible(".timeline"), isShown);
  }
  await page.getByRole("button", { name: "Close the warnings" }).click();
  assert.ok((await viewTop()) < atFirst);
});

test("a menu shows the whole of a long file name", async () => {
  const file = `/srv/${"deeply/nested/".repeat(6)}handlers.py`;
  tickwell("convert", writeScratch("path.folded", `run (${file}:3) 5\n`), "-o", "path.html");
  await page.setViewportSize({ width: 390, height: 750 });
  await open(page, "path.html");
  await press(page, "ArrowDown", ".");
  const label = page.locator(".menu span", { hasText: "handlers.py" });
  const { x, width } = await label.boundingBox();
  assert.ok(x >= 0 && x + width <= 390);
  assert.ok(await label.evaluate((span) => span.scrollWidth <= span.clientWidth));
});
