// Pages that compare two profiles, in a browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { flameLabels, press, reportOfPage, rowTexts, shownCommand } from "./page_reading.mjs";
import { open, sharedTab } from "./tab.mjs";
import { makeProfile, tickwell, writeScratch } from "./tools.mjs";

const page = await sharedTab();
const folded = (grown) => `main;steady;deep;deeper 5000\nmain;small;step;grown ${grown}\n`;
const before = writeScratch("before.folded", folded(1000));
const after = writeScratch("after.folded", folded(2500));

async function openComparison(words, fragment) {
  tickwell("diff", ...words, "-o", "diff.html");
  await open(page, "diff.html", fragment);
}

test("a comparison marks what grew, what shrank and what is noise", async () => {
  await openComparison([makeProfile("app", 0), makeProfile("app", 2)]);
  assert.match((await flameLabels(page))[0].text, /12.0 s before, 12.0 s after/);
  await press(page, "3");
  const kinds = new Set();
  for (const { name, self } of (await reportOfPage(page)).functions) {
    if (self.before === 0) continue;
    const row = page.locator('[aria-label="Functions"] [data-row]', { hasText: name });
    const kind = self.is_noise ? "noise" : self.change > 0 ? "worse" : "better";
    assert.equal(await row.locator(".change > span").last().getAttribute("class"), kind, name);
    kinds.add(kind);
  }
  assert.equal(kinds.size, 3);
});

test("a normalized comparison says so, and a search leaves a change as it is", async () => {
  await openComparison([before, after, "--normalize"], "view=functions");
  assert.match(await page.textContent(".breadcrumbs"), /Normalized: before × 1.25/);
  const rows = await rowTexts(page, "Functions");
  const grown = rows.find((row) => row.includes("grown"));
  assert.match(grown, /^1,250 2,500 \+1,250 \+16.7% /);
  assert.match(
    rows.find((row) => row.includes("main")),
    /^7,500 7,500 0 /,
  );
  await press(page, "/");
  await page.keyboard.type("grown");
  assert.equal((await rowTexts(page, "Functions"))[0], grown);
  const { functions } = await reportOfPage(page);
  assert.equal(functions.find(({ name }) => name === "grown").self.change, 1250);
});

test("a side without samples is a warning, and no improvement", async () => {
  await openComparison([makeProfile("app"), makeProfile("empty")], "view=functions");
  assert.match(await page.textContent(".notices"), /after: no samples to compare/);
  assert.ok((await rowTexts(page, "Functions")).length > 5);
  assert.equal(await page.locator(".table .better").count(), 0);
});

test("the call tree opens at the regression, and gives it as a percentage", async () => {
  await openComparison([before, after], "view=tree");
  const rows = await rowTexts(page, "Call tree");
  assert.match(rows.at(-1), /\+1,500 \+25.0% grown$/);
  assert.ok(!rows.some((row) => row.includes("deep")), `${rows}`);
});

test("markers and tracks say which profile they are from", async () => {
  await openComparison([makeProfile("app", 0), makeProfile("app", 2)], "view=markers");
  const sides = (await rowTexts(page, "Markers")).map((row) => row.split(" ")[0]);
  assert.deepEqual(sides, ["before", "after", "before", "after"]);
  assert.match((await rowTexts(page, "Threads"))[0], /^before: main/);
});

test("a comparison of allocations says what it weighs, and offers the other types", async () => {
  await openComparison([makeProfile("heap", 1), makeProfile("heap", 3)], "view=functions");
  assert.match(await page.textContent(".weight"), /^Bytes allocated/);
  assert.match((await rowTexts(page, "Functions"))[0], /\+1.00 MiB/);
  assert.match(await shownCommand(page), /^tickwell diff heap-1.tw heap-3.tw /);
  await page.selectOption("select", { label: "Bytes still in use" });
  assert.match(await page.textContent(".empty"), /had been freed/);
  assert.equal((await reportOfPage(page)).weight_type, "inuse_space");
});

test("sides that were saved with different filters do not pass for a change", async () => {
  tickwell("convert", makeProfile("app"), "--thread", "main", "-o", "main.tw");
  await openComparison([makeProfile("app"), "main.tw"]);
  assert.match(await page.textContent(".notices"), /saved with different filters/);
  await page.getByRole("button", { name: "Details" }).click();
  assert.match(await page.textContent("dialog"), /after: .*--thread main/);
});
