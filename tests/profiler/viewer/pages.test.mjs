// Pages of generated profiles, in a browser.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileUrl } from "./browser.mjs";
import {
  assertTreeMatches,
  flameLabels,
  press,
  reportOfPage,
  selectedName,
  shownCommand,
} from "./page_reading.mjs";
import { open, sharedTab } from "./tab.mjs";
import { makePage, makeProfile, scratch, tickwell, writeScratch } from "./tools.mjs";

const page = await sharedTab({ width: 1280, height: 720 });
const openProfile = (kind, fragment) => open(page, makePage(kind), fragment);

test("the keyboard alone chooses threads, a range, a node and a transform", async () => {
  await openProfile("app");
  const tabTo = async (label) => {
    for (let presses = 0; presses < 30; presses++) {
      await press(page, "Shift+Tab");
      if (await page.evaluate((wanted) => document.activeElement.ariaLabel === wanted, label))
        return;
    }
    assert.fail(`Tab does not reach ${label}`);
  };
  await tabTo("Threads");
  await press(page, "ArrowDown", "Enter", "ArrowDown", "ArrowDown", "Space");
  await tabTo("From, in seconds");
  await press(page, "1", "Enter", "Tab", "Tab", "2", "Home", "ArrowRight", "ArrowDown");
  const name = await selectedName(page);
  await press(page, ".", "ArrowDown", "ArrowDown", "Enter");
  assert.match(
    await shownCommand(page),
    /--thread 101 --thread io --range 1, --transforms mf-\d+ /,
  );
  assert.equal((await assertTreeMatches(page)).breadcrumbs[1], `Merge: ${name}`);
  await press(page, "u", "?");
  assert.match(await page.textContent("dialog"), /Collapse direct recursion/);
  await press(page, "Escape");
  assert.doesNotMatch(await shownCommand(page), /--transforms/);
});

test("arrows move through the flame graph", async () => {
  await openProfile("app");
  const { tree } = await reportOfPage(page);
  const third = tree.filter(({ depth }) => depth === 3);
  await press(page, "ArrowDown", "ArrowDown", "ArrowDown", "Enter", "ArrowRight");
  assert.equal(await selectedName(page), third[1].name);
  const labels = (await flameLabels(page)).map(({ text }) => text);
  assert.ok(labels.includes(third[1].name) && !labels.includes(third[0].name));
});

test("losses are shown, and a marker has a tooltip and gives a range", async () => {
  await openProfile("app");
  assert.match(await page.textContent(".notices"), /Lost 17 ring_full/);
  const { x, y, width } = await page.locator(".track canvas").first().boundingBox();
  await page.mouse.move(x + 0.15 * width, y + 3);
  assert.match(await page.textContent(".tooltip"), /request.*GET \/.*250 ms/);
  await press(page, "5", "Home", "Enter");
  assert.match(await shownCommand(page), /--range 0.2,0.45/);
});

test("the theme follows the system's until the user picks one", async () => {
  await openProfile("app");
  const scheme = () => page.evaluate(() => getComputedStyle(document.body).colorScheme);
  const picture = () =>
    page.locator(".flame-graph canvas").evaluate((canvas) => canvas.toDataURL());
  const dark = await picture();
  assert.equal(await scheme(), "dark");
  await press(page, "t");
  assert.notEqual(await picture(), dark);
  await openProfile("app");
  assert.equal(await scheme(), "light");
});

test("markup in names and source stays text", async () => {
  const source = "</script><script>window.hacked=1</script>";
  writeFileSync(join(scratch, "<b>.lua"), `\uFEFF-- first\r\n${source}\r\n`);
  await openProfile("hostile");
  const name = (await reportOfPage(page)).tree[0].name;
  assert.match(name, /^<\/script><img/);
  await press(page, "ArrowDown", "f", "Shift+Tab", "Shift+Tab");
  await page.locator(".track-label").click();
  for (const tab of "12354") {
    await press(page, tab);
    assert.equal(await selectedName(page), name);
    assert.equal(await page.locator("img, b, body script").count(), 0);
  }
  assert.deepEqual(await page.locator(".row code").allTextContents(), ["-- first", source]);
  assert.equal(await page.title(), `${name} – Tickwell`);
  assert.equal((await reportOfPage(page)).samples, 4);
  assert.equal(await page.evaluate(() => window.hacked), undefined);

  tickwell("convert", "hostile-0.tw", "-o", "hostile.svg");
  await page.goto(fileUrl("hostile.svg"));
  assert.equal(await page.locator("parsererror, script, img").count(), 0);
  assert.equal(await page.locator("svg > text").first().textContent(), name);
});

test("an empty profile or view says why it may be empty", async () => {
  await openProfile("empty");
  await press(page, "2", "3", "4", "i", "f", "ArrowDown");
  assert.match(
    await page.textContent(".empty"),
    /no samples.*ended before.*every 1.00 ms.*waiting/,
  );
  await openProfile("app", "view=tree&search=absent&transforms=zz-1");
  assert.match(await page.textContent(".empty"), /No function may match/);
  assert.match(await page.textContent(".notices"), /"zz-1": unknown key/);
});

test("an empty profile of another kind gives its own reason", async () => {
  tickwell("convert", writeScratch("zeros.folded", "main;f 0\n"), "-o", "zeros.html");
  for (const [name, fragment, reason] of [
    [makePage("heap", 0), "", /No allocation was sampled/],
    [makePage("heap", 2), "weight=1", /had been freed/],
    ["zeros.html", "", /a weight of 0/],
  ]) {
    await open(page, name, fragment);
    const message = await page.textContent(".empty");
    assert.match(message, reason);
    assert.doesNotMatch(message, /CPU|first sample/);
  }
});

test("a damaged page says so", async () => {
  tickwell("convert", makeProfile("app"), "-o", "damaged.html");
  const path = join(scratch, "damaged.html");
  writeFileSync(path, readFileSync(path, "utf8").replace(/(id="payload">.{400}).{400}/, "$1"));
  await page.goto(fileUrl(path));
  await page.getByText("This page cannot be shown").waitFor();
  assert.ok(page.problems.splice(0).length > 0);
});

test("a stack of 100,000 frames works in every view", async () => {
  await openProfile("deep", "view=tree&invert=1");
  await press(page, "Home", "i", "End");
  assert.equal(await page.getAttribute(".row[aria-selected=true]", "aria-level"), "100000");
  await press(page, "1");
  assert.ok((await flameLabels(page)).some(({ text }) => text === "pong"));
  await press(page, "3", "4", "2", "r");
  assert.equal((await assertTreeMatches(page)).tree.length, 2);
});

test("a parent with many children has only its visible rows", async () => {
  const children = Array.from({ length: 30_000 }, (_, i) => `main;child${i} ${30_000 - i}\n`);
  writeFileSync(join(scratch, "wide.folded"), children.join(""));
  tickwell("convert", "wide.folded", "-o", "wide.html");
  await open(page, "wide.html", "view=tree");
  await page
    .locator(".panel .scroller")
    .evaluate((list) => list.scrollTo(0, list.scrollHeight / 2));
  await page.getByText("child15005", { exact: true }).waitFor();
  await press(page, "End");
  assert.equal(await selectedName(page), "child29999");
  assert.ok(await page.getByRole("gridcell", { name: "child29999" }).isVisible());
  assert.ok((await page.locator("[data-row]").count()) < 40);
});
