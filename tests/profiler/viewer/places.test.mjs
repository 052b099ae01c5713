// A page keeps its user's place, and acts on what its user points at.

import assert from "node:assert/strict";
import { test } from "node:test";
import { breadcrumbs, nameIn, press, rowTexts, selectedName, typeTime } from "./page_reading.mjs";
import { open, reload, settle, sharedTab } from "./tab.mjs";
import { makePage, tickwell, writeScratch } from "./tools.mjs";

const page = await sharedTab({ width: 1280, height: 1000 });
const service = makePage("service");
const chain = Array.from({ length: 80 }, (_, i) => `level${i}`).join(";");
const leaves = Array.from({ length: 300 }, (_, i) => `main;leaf${i} ${400 - i}\n`);
writeScratch("long.folded", `main;${chain} 50000\n${leaves.join("")}`);
tickwell("convert", "long.folded", "-o", "long.html");

const scroller = () => page.locator(".panel .scroller").first();
const scrollTop = () => scroller().evaluate((element) => element.scrollTop);
const pills = () => page.locator(".pill").allTextContents();

test("each view keeps its place across another tab and a reload", async () => {
  await open(page, "long.html");
  const places = { 1: 400, 2: 1100, 3: 2200 };
  const assertPlaces = async () => {
    for (const [key, top] of Object.entries(places)) {
      await press(page, key);
      await settle(page);
      assert.equal(await scrollTop(), top, `view ${key}`);
    }
  };
  for (const [key, top] of Object.entries(places)) {
    await press(page, key);
    await scroller().evaluate((element, to) => element.scrollTo(0, to), top);
  }
  await assertPlaces();
  await reload(page);
  await assertPlaces();
});

test("the order of functions and the open nodes survive a reload", async () => {
  await open(page, "long.html", "view=functions");
  await page.getByRole("button", { name: "Total", exact: true }).click();
  const firstFunctions = async () => (await rowTexts(page, "Functions")).slice(0, 10);
  const functions = await firstFunctions();
  assert.match(functions[0], /main$/);
  await press(page, "2", "Home", "ArrowDown", "ArrowLeft");
  const tree = await rowTexts(page, "Call tree");
  assert.match(tree[2], /leaf0$/);
  await reload(page);
  assert.deepEqual(await rowTexts(page, "Call tree"), tree);
  assert.equal(await selectedName(page), "level0");
  await press(page, "3");
  assert.deepEqual(await firstFunctions(), functions);
});

test("a search brings its function into view in both tables", async () => {
  await open(page, "long.html", "view=functions&search=level60");
  assert.match((await rowTexts(page, "Functions"))[0], /level60$/);
  await press(page, "2");
  assert.ok((await rowTexts(page, "Call tree")).some((row) => row.endsWith("level60")));
});

test("the source keeps its function through any range", async () => {
  await open(page, service, "view=functions&thread=100");
  await nameIn(page, "Functions", "query").click();
  await press(page, "4");
  for (const [to, expected] of [
    ["0.01", /query.*no samples in this view/],
    ["0.03", /10.0 ms.*21/],
  ]) {
    await typeTime(page, "To", to);
    assert.match(await page.textContent(".panel"), expected);
  }
});

test("a zoom follows an inversion and comes back, and one reset undoes everything", async () => {
  await open(page, service, "thread=worker&range=0.1,0.5&search=query");
  await press(page, "ArrowDown", "ArrowDown", "ArrowDown", "Enter");
  const [name, zoomed] = [await selectedName(page), await pills()];
  assert.equal(zoomed.at(-1), `Zoom: ${name}`);
  for (let turn = 0; turn < 2; turn++) {
    await press(page, "i");
    assert.deepEqual(await pills(), zoomed);
  }
  await press(page, "r", "c");
  await page.getByRole("button", { name: "Reset" }).click();
  assert.deepEqual([await pills(), (await breadcrumbs(page)).length], [[], 1]);
  assert.equal(await page.evaluate(() => location.hash), "");
});

test("a key acts on the highlighted caller, and focusing twice is one step", async () => {
  await open(page, service, "view=functions");
  await nameIn(page, "Functions", "query").click();
  await nameIn(page, "Callers", "handle").click();
  await press(page, "f", "f");
  assert.deepEqual((await breadcrumbs(page)).slice(1), ["Focus: handle"]);
  assert.match(await page.textContent(".toast"), /Already applied/);
});

test("a caller and a source line have a menu, and Copy answers", async () => {
  await open(page, service, "view=functions");
  await nameIn(page, "Functions", "query").click();
  await nameIn(page, "Callers", "handle").click({ button: "right" });
  assert.equal(await page.textContent(".menu-title"), "handle");
  await press(page, "Escape", "4");
  await page.locator('[aria-label="Source"] [data-row]').first().click({ button: "right" });
  assert.equal(await page.textContent(".menu-title"), "query");
  await page.getByRole("menuitem", { name: "Copy name" }).click();
  await page.getByText("Copied the name.").waitFor();
  await page.getByRole("button", { name: "Copy" }).click();
  await page.getByText("Copied the command.").waitFor();
});
