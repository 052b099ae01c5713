// The pages of hash-table statistics and of `tickwell hash`, in a browser.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { DESKTOP, open, settle, sharedTab } from "./tab.mjs";
import { scratch, tickwell, tryTickwell, writeScratch } from "./tools.mjs";

const page = await sharedTab();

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

test("a ranking explains its columns, and Back returns from a hash's card", async () => {
  const keys = Array.from({ length: 100 }, (_, i) => `key${i}`).join("\n");
  tickwell("hash", writeScratch("words", keys), "--hash", "xxh3,lua,java", "-o", "words.html");
  await open(page, "words.html");
  const explained = await page.locator(".meanings dt").allTextContents();
  assert.deepEqual(explained, (await page.locator("th").allTextContents()).slice(3));
  await page.locator("td a").last().click();
  await page.waitForFunction(() => scrollY > 0);
  await page.evaluate(() => history.back());
  await page.waitForFunction(() => scrollY === 0);
  assert.equal(await page.textContent("h1"), "Hashes on words");
});

test("too few keys never look healthy, and a mask stays on one line", async () => {
  const env = { ...process.env, TICKWELL_STATS: "json" };
  const stacks = writeScratch("few.folded", "a;b 1\na;c 1\n");
  const dump = JSON.parse(tryTickwell(["report", stacks], env).stderr);
  const few = dump.tables.find(({ verdict }) => verdict.cause === "too-few-keys");
  const constant = { ...few, tables: 1, size: 9, stuck_bits: 64, stuck_mask: "0xffffffffffffffff" };
  dump.tables = [constant, { ...few, stuck_bits: 0 }];
  tickwell("convert", writeScratch("few.json", JSON.stringify(dump)), "-o", "few.html");
  await open(page, "few.html");
  assert.deepEqual(
    await page.locator(".card .verdict").evaluateAll((all) => all.map((one) => one.className)),
    ["verdict bad", "verdict unknown"],
  );
  for (const width of [390, DESKTOP.width]) {
    await page.setViewportSize({ ...DESKTOP, width });
    await settle(page);
    assert.equal(await page.locator(".card code").evaluate((m) => m.getClientRects().length), 1);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  }
});
