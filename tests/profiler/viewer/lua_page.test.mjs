// Records a Lua program, and uses its page in a browser as a person would.

import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  assertAmount,
  assertRows,
  assertTreeMatches,
  breadcrumbs,
  flameLabels,
  nameIn,
  press,
  reportOfPage,
  selectedName,
  shownCommand,
  tableRows,
} from "./page_reading.mjs";
import { doubleClick, open, reload, sharedTab } from "./tab.mjs";
import { scratch, tickwell } from "./tools.mjs";

copyFileSync(new URL("app.lua", import.meta.url), join(scratch, "app.lua"));
tickwell("record", "-o", "whole.tw", "--", "lua5.4", "app.lua");
// A sample of the process's start can have more native functions than fit the page.
tickwell("convert", "whole.tw", "--search", "app.lua", "-o", "my app.tw");
tickwell("convert", "my app.tw", "-o", "app.html");
const report = (...flags) =>
  JSON.parse(tickwell("report", "my app.tw", "--top=0", "--json", ...flags));
const functionNamed = (name) => report().functions.find((row) => row.name === name);

// Tall enough for every row to be visible.
const page = await sharedTab({ width: 1200, height: 3000 });

/** Selects the function's heaviest node, and shows it in the call tree. */
async function selectInTree(name) {
  await press(page, "3");
  await nameIn(page, "Functions", name).click();
  await press(page, "2");
  assert.equal(await selectedName(page), name);
}

test("the header gives the engine, the rate and the samples", async () => {
  await open(page, "app.html");
  const { engine, rate_hz, samples } = report();
  const chips = await page.locator(".chip").allTextContents();
  const [rate, count] = [Math.round(rate_hz), samples].map((n) => n.toLocaleString("en-US"));
  for (const chip of [`${engine} engine`, `${rate} Hz`, `${count} samples`]) {
    assert.ok(chips.includes(chip), `${chip} is not in ${chips}`);
  }
});

test("the flame graph has tooltips and zooms, and the zoom survives a reload", async () => {
  await open(page, "app.html");
  const names = async () => (await flameLabels(page)).map(({ text }) => text);
  const box = (await flameLabels(page)).find(({ text }) => text === "sort_numbers");
  await page.mouse.move(box.x, box.y);
  const tooltip = await page.locator(".tooltip .amount-cell > *").allTextContents();
  assertAmount(tooltip.slice(0, 2), functionNamed("sort_numbers"), "total");
  assertAmount(tooltip.slice(2), functionNamed("sort_numbers"), "self");

  assert.ok((await names()).includes("fib"));
  await doubleClick(page, box.x, box.y);
  const zoomed = await names();
  assert.ok(zoomed.includes("compare") && !zoomed.includes("fib"), `${zoomed}`);
  await reload(page);
  assert.deepEqual(await names(), zoomed);
  await press(page, "Escape");
  assert.ok((await names()).includes("fib"));
});

test("a search gives the matched share, and narrows the tables", async () => {
  await open(page, "app.html");
  await press(page, "/");
  await page.keyboard.type("RENDER");
  const share = (100 * report("--search", "render").total) / report().total;
  assert.equal(await page.textContent(".matched"), `${share.toFixed(1)}% matched`);
  await press(page, "Enter", "2");
  assert.equal((await assertTreeMatches(page)).total, report("--search", "render").total);
  assert.ok((await page.locator("mark").count()) > 0);
});

test("inverting keeps the selected function", async () => {
  await open(page, "app.html");
  await selectInTree("render_children");
  for (const isInverted of [true, false]) {
    await press(page, "i");
    assert.equal((await assertTreeMatches(page)).inverted, isInverted);
    assert.equal(await selectedName(page), "render_children");
  }
});

test("script, native and interpreter frames match the report", async () => {
  await open(page, "app.html", "view=tree");
  await page.getByLabel("Interpreter frames").check();
  for (const name of ["Script", "Native", "Combined"]) {
    await page.getByRole("button", { name, exact: true }).click();
    const shown = await assertTreeMatches(page);
    assert.deepEqual(
      shown.tree,
      report("--interpreter-frames", "--implementation", name, "--tree").tree,
    );
  }
});

// The transform's flag, its key, its menu item, the function to select, and what is selected after.
for (const [flag, key, item, name, heir] of [
  ["focus-function", "f", "Focus on function", "render_children", "render_children"],
  ["focus-subtree", "F", "Focus on subtree", "sort_numbers", "sort_numbers"],
  ["focus-inverted-subtree", "F", "Focus on inverted subtree", "compare", "compare"],
  ["merge-function", "m", "Merge function", "fib", "handle_request"],
  ["merge-call-node", "M", "Merge node only", "sort_numbers", "handle_request"],
  ["drop-function", "d", "Drop samples with function", "fib", "All samples"],
  ["collapse-resource", "C", "Collapse app.lua", "fib", "app.lua"],
  ["collapse-direct-recursion", "R", "Collapse direct recursion", "fib", "fib"],
  ["collapse-recursion", "r", "Collapse all recursion", "render_node", "render_node"],
  ["collapse-function-subtree", "c", "Collapse function's subtree", "sort_numbers", "sort_numbers"],
]) {
  test(`${flag} works by key and by menu, and survives a reload`, async () => {
    const isInverted = flag === "focus-inverted-subtree";
    await open(page, "app.html", isInverted ? "invert=1" : "");
    await selectInTree(name);
    const { tree } = await reportOfPage(page);
    const path = [];
    for (const row of tree.slice(0, tree.findIndex((found) => found.name === name) + 1)) {
      path.splice(row.depth - 1, path.length, `${row.name} #${row.id}`);
    }
    const takesPath = /^focus.*subtree|node/.test(flag);
    const operand = takesPath
      ? [isInverted ? name : path.join(";")]
      : [key === "C" ? "app.lua" : name];
    const expected = report(`--${flag}`, ...operand, isInverted ? "--invert" : "--tree");
    assert.notDeepEqual(expected.tree, tree);

    await press(page, key);
    assert.deepEqual((await assertTreeMatches(page)).tree, expected.tree);
    assert.equal(await selectedName(page), heir);
    const [command, url] = [await shownCommand(page), page.url()];
    await reload(page);
    assert.equal(await shownCommand(page), command);
    assert.equal(await selectedName(page), heir);
    await assertTreeMatches(page);

    await page.goBack();
    await page.waitForFunction(() => document.querySelectorAll(".breadcrumbs li").length === 1);
    await page.locator(".row[aria-selected=true]").click({ button: "right" });
    await page.getByRole("menuitem", { name: item }).click();
    assert.equal(await shownCommand(page), command);
    await page.waitForURL(url);
  });
}

test("a breadcrumb steps back, and a pasted link steps forward again", async () => {
  await open(page, "app.html");
  await selectInTree("render_children");
  await press(page, "f", "r", "m");
  const [link, crumbs] = [page.url(), await breadcrumbs(page)];
  assert.equal(crumbs.length, 4);
  await page.getByRole("button", { name: "Focus: render_children" }).click();
  assert.equal((await assertTreeMatches(page)).breadcrumbs.length, 2);
  await page.goto(link);
  await page.getByRole("button", { name: crumbs[3] }).waitFor();
  await assertTreeMatches(page);
});

test("the function table, callers and callees match the report", async () => {
  await open(page, "app.html");
  await selectInTree("render_node");
  await press(page, "3");
  const { functions, callers, callees } = await reportOfPage(page);
  assertRows(await tableRows(page, "Functions"), functions);
  assertRows(await tableRows(page, "Callers"), callers, ["total"]);
  assertRows(await tableRows(page, "Callees"), callees, ["total"]);
  const caller = await nameIn(page, "Callers", "render_children").boundingBox();
  await doubleClick(page, caller.x + 5, caller.y + 5);
  assert.equal(await selectedName(page), "render_children");
});

test("the source has the report's time on each line", async () => {
  await open(page, "app.html");
  await selectInTree("fib");
  await press(page, "4");
  const lines = (await reportOfPage(page)).source.filter(({ total }) => total > 0);
  const rows = await tableRows(page, "Source");
  assert.equal(rows[2].code, "local function fib(n)");
  assert.equal(rows.filter(({ total }) => total !== null).length, lines.length);
  assert.ok(lines.length > 0);
  for (const line of lines) {
    for (const sum of ["total", "self"]) assertAmount(rows[line.line - 1][sum], line, sum);
  }
});

test("dragging across the timeline chooses a range", async () => {
  await open(page, "app.html", "view=tree");
  const { x, y, width } = await page.locator(".track canvas").first().boundingBox();
  await page.mouse.move(x + 0.75 * width, y + 20);
  await page.mouse.down();
  await page.mouse.move(x + 0.25 * width, y + 20, { steps: 4 });
  await page.mouse.up();
  const [, from, to] = (await shownCommand(page)).match(/--range ([\d.]+),([\d.]+)/);
  const { duration_ns, total } = await assertTreeMatches(page);
  assert.ok(Math.abs((from * 1e9) / duration_ns - 0.25) < 0.02, from);
  assert.ok(Math.abs((to * 1e9) / duration_ns - 0.75) < 0.02, to);
  assert.ok(total < report().total);
  await page.locator(".pill").click();
  assert.equal((await assertTreeMatches(page)).total, report().total);
});
