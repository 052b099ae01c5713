// Labels, waits, threads and sample types, in the page of make_profile.cc's "service".

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertTreeMatches,
  breadcrumbs,
  flameLabels,
  nameIn,
  press,
  reportOfPage,
  rowTexts,
  selectedName,
  shownCommand,
  shownCommands,
  showTab,
  tableRows,
  typeTime,
} from "./page_reading.mjs";
import { doubleClick, open, sharedTab } from "./tab.mjs";
import { makePage, shell, tickwell, writeScratch } from "./tools.mjs";

writeScratch("service.py", Array.from({ length: 30 }, (_, i) => `step_${i + 1}()\n`).join(""));
const service = makePage("service");
const page = await sharedTab({ width: 1280, height: 1000 });
const GROUPS = "Labels and states";
const pills = () => page.locator(".pill").allTextContents();

async function typeRange(from, to) {
  await typeTime(page, "From", from);
  await typeTime(page, "To", to);
}

test("time is given by label, and a value filters every view", async () => {
  await open(page, service, "thread=worker");
  await showTab(page, GROUPS);
  assert.deepEqual(await rowTexts(page, GROUPS), [
    "900 ms 45.0% acme Keep only this",
    "900 ms 45.0% globex Keep only this",
    "200 ms 10.0% (none)",
  ]);
  await page.getByText("Keep only this").first().click();
  await showTab(page, "Call tree");
  assert.equal((await assertTreeMatches(page)).total, 900e6);
  await showTab(page, "Markers");
  const markers = await rowTexts(page, "Markers");
  assert.deepEqual([markers.length, markers.every((row) => row.endsWith("/acme"))], [10, true]);
});

test("a search for a label offers its filter", async () => {
  await open(page, service, "search=tenant%3Dglob");
  await page.getByRole("button", { name: "Keep only tenant=globex" }).click();
  assert.deepEqual(await pills(), ["tenant=globex"]);
  assert.equal((await reportOfPage(page)).total, 900e6);
});

test("time is given by VM state, and a state is a filter", async () => {
  await open(page, service, "view=groups&by=vm-state&thread=worker");
  assert.match((await rowTexts(page, GROUPS)).at(-1), /^100 ms 5.0% GC/);
  await press(page, "End", "Enter");
  assert.equal((await reportOfPage(page)).total, 100e6);
});

test("a page that was written with a filter names it", async () => {
  tickwell("convert", "service-0.tw", "--label", "tenant=acme", "-o", "acme.html");
  await open(page, "acme.html");
  assert.deepEqual(await breadcrumbs(page), ["Only tenant=acme"]);
  assert.equal((await reportOfPage(page)).total, 900e6);
});

test("the key gives the time in each state and cause, and filters by it", async () => {
  await open(page, service, "thread=worker&view=tree");
  assert.deepEqual(await page.locator(".state-key .entry").allTextContents(), [
    "running1.10 s · 55.0%",
    "waiting for CPU100 ms · 5.0%",
    "blocked800 ms · 40.0%",
    "lock400 ms · 20.0%",
    "sleep200 ms · 10.0%",
    "I/O200 ms · 10.0%",
  ]);
  for (const [state, total] of Object.entries({ lock: 400e6, blocked: 800e6, running: 1100e6 })) {
    await page.click(`[data-state=${state}]`);
    assert.equal((await assertTreeMatches(page)).total, total);
  }
});

test("a range holds the part of a wait that lies in it", async () => {
  await open(page, service, "thread=100&view=functions");
  await typeRange("0.045", "0.052");
  const rows = await rowTexts(page, "Functions");
  assert.match(rows[0], /^5.00 ms .* \[lock\]$/);
  assert.match(rows[1], /^2.00 ms .* \[I\/O\]$/);
  assert.equal((await reportOfPage(page)).total, 7e6);
  assert.deepEqual(await rowTexts(page, "Threads"), [
    "worker · 100 7.00 ms",
    "worker · 101 6.00 ms", // It was running, and six of its ticks fall in the range.
    "8 idle threads 56.0 ms Count them",
  ]);
});

test("the timeline draws a wait from its start to its end", async () => {
  await open(page, service, "span=0,0.1");
  // The first worker waits for a lock from 20 to 50 ms.
  const [from, to] = await page
    .locator(".track canvas")
    .first()
    .evaluate((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, canvas.height >> 1, canvas.width, 1);
      const lock = getComputedStyle(canvas).getPropertyValue("--category-8").trim();
      const pixels = new DataView(data.buffer);
      const isLock = Array.from(
        { length: canvas.width },
        (_, x) => `#${pixels.getUint32(4 * x).toString(16)}` === `${lock}ff`,
      );
      return [isLock.indexOf(true), isLock.lastIndexOf(true)].map((x) => x / canvas.width);
    });
  assert.ok(Math.abs(from - 0.2) < 0.01 && Math.abs(to - 0.5) < 0.01, `${from} to ${to}`);
});

test("the chart has a range's calls in order, and zooms to one", async () => {
  await open(page, service, "view=chart&thread=100&range=0,0.09");
  const labels = await flameLabels(page);
  const { y } = labels.find(({ text }) => text === "query");
  const calls = labels.filter((label) => label.y === y).sort((a, b) => a.x - b.x);
  assert.deepEqual(
    calls.slice(0, 3).map(({ text }) => text),
    ["parse  twice", "query", "render_acme"],
  );
  await doubleClick(page, calls[1].x, y);
  assert.equal(await selectedName(page), "query");
  assert.deepEqual(await pills(), ["Threads: worker · 100", "0.02 – 0.065 s"]);
});

test("idle threads share a row, which lists them and leaves them out", async () => {
  await open(page, service);
  assert.deepEqual(await breadcrumbs(page), ['Complete "10 threads"']);
  await page.getByText("Leave them out").click();
  assert.equal((await reportOfPage(page)).total, 2e9);
  await page.getByText("8 idle threads").click();
  assert.equal((await rowTexts(page, "Threads"))[3], "pool · 102 1.00 s");
});

test("a search finds markers, and a marker chooses its own thread's range", async () => {
  await open(page, service, "view=markers&search=globex");
  const rows = await rowTexts(page, "Markers");
  assert.equal(rows.length, 10);
  assert.match(rows[0], /worker · 101 request GET \/globex/);
  await press(page, "Home", "Enter");
  assert.match(await shownCommand(page), /--thread 101 --range 0,0.09$/);
});

test("the chooser names each sample type in words, and changes what is weighed", async () => {
  await open(page, service, "view=tree&range=0,0.5");
  assert.deepEqual(await page.locator("option").allTextContents(), [
    "Wall time",
    "Lock waits, by waiter",
    "Bytes allocated",
    "Bytes still in use",
  ]);
  await page.selectOption("select", "lock");
  assert.ok((await page.locator(".chip").allTextContents()).includes("1 sample"));
  assert.equal((await assertTreeMatches(page)).total, 30e6);
  assert.deepEqual(await rowTexts(page, "Threads"), ["worker · 100 30.0 ms", "worker · 101 0"]);
  await page.selectOption("select", "alloc_space");
  assert.match((await rowTexts(page, "Call tree"))[0], /^3.00 MiB 100.0%/);
  assert.equal((await reportOfPage(page)).total, 3 * 2 ** 20);
  await page.selectOption("select", "inuse_space");
  assert.match(await page.textContent(".empty"), /still in use: none.*had been freed/);
});

test("the footer's commands, run as they are, print the rows on screen", async () => {
  const assertPrinted = async (...labels) => {
    const lines = (await shownCommands(page)).flatMap((command) => shell(command).split("\n"));
    for (const label of labels) {
      const rows = (await tableRows(page, label)).filter(({ total }) => total !== null);
      assert.ok(rows.length > 0, label);
      for (const { name, code, total } of rows) {
        const parts = [name ?? code, total[1]];
        const isPrinted = lines.some((line) => parts.every((part) => line.includes(part)));
        assert.ok(isPrinted, `${label}: ${parts} is not in\n${lines.join("\n")}`);
      }
    }
  };
  await open(page, service, "view=tree&search=query&range=0.01,0.43&label=tenant%3Dacme");
  await assertPrinted("Call tree");
  await press(page, "3");
  await assertPrinted("Functions");
  await nameIn(page, "Functions", "query").click();
  await assertPrinted("Functions", "Callers", "Callees");
  await press(page, "4");
  await assertPrinted("Source");
  await showTab(page, GROUPS);
  for (const name of ["tenant", "VM state", "Thread state"]) {
    await page.getByRole("button", { name, exact: true }).click();
    await assertPrinted(GROUPS);
  }
});

test("a wrong link or range is named, and the footer's command still runs", async () => {
  await open(page, service, "thread=nosuch&implementation=garbage&range=-1,0.5");
  assert.match(await page.textContent(".notices"), /"nosuch".*"garbage".*negative/);
  await typeRange("0.5", "0.2");
  assert.match(await page.textContent(".toast"), /From must be before To/);
  assert.deepEqual(await pills(), ["From 0.5 s"]);
  assert.ok((await reportOfPage(page)).total > 0);
});

test("the largest warning comes first, and the details have them all", async () => {
  await open(page, service);
  assert.match(await page.locator(".notices p").first().textContent(), /^40%/);
  await page.getByRole("button", { name: "Close the warnings" }).click();
  assert.ok(await page.isHidden(".notices"));
  await page.getByRole("button", { name: "Details" }).click();
  const sizes = (await page.locator("dialog li").allTextContents()).map(Number.parseFloat);
  assert.deepEqual(sizes, [40, 5, 3, 1]);
});

test("a run of spaces in a name is drawn as it is", async () => {
  await open(page, service, "view=functions&search=twice");
  assert.equal(await page.locator("mark.name").innerText(), "parse  twice");
});
