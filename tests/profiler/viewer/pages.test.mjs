// Pages of generated profiles, comparisons and hash tables, in Chromium.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, test } from "node:test";
import { fileUrl, launchChromium, newTab, open } from "./browser.mjs";
import {
  assertTreeMatches,
  flameLabels,
  press,
  reportOfPage,
  selectedName,
  shownCommand,
} from "./page_reading.mjs";
import { makeProfile, scratch, tickwell, tryTickwell } from "./tools.mjs";

const browser = await launchChromium();
const page = await newTab(browser, { colorScheme: "dark" });
after(() => browser.close());
afterEach(() => assert.deepEqual(page.problems.splice(0), []));

async function openProfile(kind, fragment) {
  tickwell("convert", makeProfile(kind), "-o", `${kind}.html`);
  await open(page, `${kind}.html`, fragment);
}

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
  assert.match(await page.textContent(".notices"), /a ring was full: 17/);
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
  await open(page, "app.html");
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

test("a damaged page says so", async () => {
  tickwell("convert", makeProfile("app"), "-o", "damaged.html");
  const path = join(scratch, "damaged.html");
  writeFileSync(path, readFileSync(path, "utf8").replace(/(id="payload">.{400}).{400}/, "$1"));
  await page.goto(fileUrl(path));
  await page.getByText("This page cannot be shown").waitFor();
  assert.equal(page.problems.splice(0).length, 1);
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

test("a comparison marks what grew, what shrank and what is noise", async () => {
  tickwell("diff", makeProfile("app", 0), makeProfile("app", 2), "-o", "diff.html");
  await open(page, "diff.html");
  assert.match((await flameLabels(page))[0].text, /12.0 s before, 12.0 s after/);
  await press(page, "3");
  const kinds = new Set();
  for (const { name, self } of (await reportOfPage(page)).functions) {
    if (self.before === 0) continue;
    const row = page.locator('[aria-label="Functions"] [data-row]', { hasText: name });
    const kind = self.is_noise ? "noise" : self.change > 0 ? "worse" : "better";
    assert.equal(await row.locator(".number > span").last().getAttribute("class"), kind, name);
    kinds.add(kind);
  }
  assert.equal(kinds.size, 3);
});

test("table statistics become a page with histograms and growth", async () => {
  const env = { ...process.env, TICKWELL_STATS: "json" };
  const stacks = Array.from({ length: 3000 }, (_, i) => `f${i % 50};g${i % 700} 1\n`);
  writeFileSync(join(scratch, "many.folded"), stacks.join(""));
  const { stderr } = tryTickwell(["report", "many.folded"], env);
  writeFileSync(join(scratch, "stats.json"), stderr);
  tickwell("convert", "stats.json", "-o", "stats.html");
  await open(page, "stats.html");
  const { tables } = JSON.parse(stderr);
  assert.equal(await page.locator(".card").count(), tables.length);
  const table = tables.find(({ hits, growth }) => hits.count > 0 && growth.length > 0);
  const card = page.locator(".card").filter({ hasText: table.name });
  const share = (count) => Number(((100 * count) / table.hits.count).toPrecision(3));
  assert.deepEqual((await card.locator("rect title").allTextContents()).slice(0, 2), [
    `1: measured ${share(table.hits.probe_lengths[0])}%`,
    `1: ideal ${share(table.hits.ideal_probe_lengths[0])}%`,
  ]);
  assert.ok((await card.locator("circle").count()) >= 2 * table.growth.length);
});

test("hash results become a page", async () => {
  const pointers = Array.from({ length: 2000 }, (_, i) => 0x7f0000000000 + 64 * i);
  writeFileSync(join(scratch, "<i>keys"), pointers.join("\n"));
  tickwell("hash", "<i>keys", "--keys", "int", "--hash", "identity,xxh3", "-o", "hash.html");
  await open(page, "hash.html");
  assert.equal(await page.textContent("h1"), "Hashes on <i>keys");
  assert.deepEqual(await page.locator(".card h2").allTextContents(), [
    "xxh3pass",
    "identityflagged",
  ]);
  assert.equal(await page.locator(".card figure").count(), 12);
});

test("the hash page marks the figures that caused a flag, and no others", async () => {
  const pointers = Array.from({ length: 2000 }, (_, i) => 0x7f0000000000 + 64 * i);
  writeFileSync(join(scratch, "pointers"), pointers.join("\n"));
  const flags = ["--keys", "int", "--hash", "identity,xxh3", "--table", "chained"];
  tickwell("hash", "pointers", ...flags, "-o", "chained.html");
  await open(page, "chained.html");
  const titles = await page.locator("th").allTextContents();
  const marked = await page
    .locator("td:has(mark)")
    .evaluateAll((cells) => cells.map((cell) => cell.cellIndex));
  assert.deepEqual(
    marked.map((index) => titles[index]),
    ["Low bits", "Hit probes", "Miss probes"],
  );
});

test("dumps are found among other lines, and growth gives way to a whole dump", async () => {
  const env = { ...process.env, TICKWELL_STATS: "growth,json" };
  const stacks = Array.from({ length: 300 }, (_, i) => `f${i % 50};g${i} 1\n`);
  writeFileSync(join(scratch, "some.folded"), stacks.join(""));
  const lines = tryTickwell(["report", "some.folded"], env).stderr.trim().split("\n");
  const { tables } = JSON.parse(lines.at(-1));
  assert.ok(lines.length > 2);
  lines[lines.length - 1] = JSON.stringify({ tables, version: 1, kind: "table-stats" });
  const log = `start {\r\n${lines.map((line) => `[vm] ${line}`).join("\r\n")}\r\nend }\r\n`;
  for (const runs of [1, 2]) {
    writeFileSync(join(scratch, "vm.log"), log.repeat(runs));
    tickwell("convert", "vm.log", "-o", `log${runs}.html`);
    await open(page, `log${runs}.html`);
    assert.equal(await page.locator(".card").count(), runs * tables.length);
  }
});

test("a dump that is text or empty says how to get JSON", () => {
  const env = { ...process.env, TICKWELL_STATS: "1" };
  writeFileSync(join(scratch, "one.folded"), "f;g 1\n");
  for (const dump of [tryTickwell(["report", "one.folded"], env).stderr, ""]) {
    writeFileSync(join(scratch, "dump.txt"), dump);
    const { status, stderr } = tryTickwell(["convert", "dump.txt", "-o", "dump.html"]);
    assert.equal(status, 1);
    assert.match(stderr, /dump.txt: .*TICKWELL_STATS=json/);
  }
});
