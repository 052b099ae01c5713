// Reads figures off a page as its user sees them, and holds them to `tickwell report --json`.

import assert from "node:assert/strict";
import { shell } from "./tools.mjs";

const UNITS = { s: 1e9, ms: 1e6, µs: 1e3, ns: 1 };

export const shownCommands = (page) => page.locator("footer code").allTextContents();
export const shownCommand = async (page) => (await shownCommands(page))[0];
export const selectedName = (page) => page.textContent("aside .node-name");
export const breadcrumbs = (page) => page.locator(".breadcrumbs li").allTextContents();

export async function reportOfPage(page) {
  return JSON.parse(shell(`${await shownCommand(page)} --json`));
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** `end` is "From" or "To". */
export async function typeTime(page, end, seconds) {
  await page.getByLabel(`${end}, in seconds`).focus();
  await press(page, "Control+a", ...seconds, "Enter");
}

/** Each amount is its time and its share, or null if the cell is blank. */
export function tableRows(page, label) {
  return page.locator(`[aria-label="${label}"] [data-row]`).evaluateAll((rows) =>
    rows.map((row) => {
      const [total, self] = [...row.querySelectorAll(".amount, .brief")].map(
        (cell) => cell.firstChild && [...cell.firstChild.children].map((part) => part.textContent),
      );
      const text = (selector) => row.querySelector(selector)?.textContent;
      const [name, place, line, code] = [".name", ".place", ".line", "code"].map(text);
      return { name, place, line, code, depth: Number(row.ariaLevel), total, self };
    }),
  );
}

/** The text of each visible row, with a space between its parts. */
export function rowTexts(page, label) {
  return page.locator(`[aria-label="${label}"] [data-row]`).evaluateAll((rows) =>
    rows.map((row) => {
      const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
      const parts = [];
      while (walker.nextNode()) parts.push(walker.currentNode.data);
      return parts.join(" ");
    }),
  );
}

export function nameIn(page, label, name) {
  return page.locator(`[aria-label="${label}"] .name`).getByText(name, { exact: true }).first();
}

export async function showTab(page, name) {
  await page.getByRole("tab", { name }).click();
}

/** The page rounds a time to three digits, and a share to a tenth of a point. */
export function assertAmount(shown, row, sum) {
  const context = `${sum} of ${row.name}: ${shown} is not ${row[sum]} ns`;
  if (shown === null) return assert.equal(row[sum], 0, context);
  const [number, unit] = shown[0].replace(",", "").split(" ");
  assert.ok(Math.abs(number * (UNITS[unit] ?? 1) - row[sum]) <= 0.00501 * row[sum], context);
  assert.ok(Math.abs(Number.parseFloat(shown[1]) - row[`${sum}_percent`]) <= 0.0501, context);
}

function keyOf({ name, file, line, resource }) {
  const place = file ? file + (line ? `:${line}` : "") : resource;
  return `${name} ${place === name ? "" : place}`;
}

function withPaths(rows, key) {
  const path = [];
  return rows.map((row) => {
    path.splice((row.depth || 1) - 1, path.length, key(row));
    return [path.join(";"), row];
  });
}

/** Every visible row of a table has the figures of the report's row with the same path. */
export function assertRows(shownRows, reportedRows, sums = ["total", "self"]) {
  const reported = new Map(withPaths(reportedRows, keyOf));
  assert.ok(shownRows.length > 0);
  for (const [path, shown] of withPaths(shownRows, ({ name, place }) => `${name} ${place ?? ""}`)) {
    assert.ok(reported.has(path), `the report has no ${path}`);
    for (const sum of sums) assertAmount(shown[sum], reported.get(path), sum);
  }
  const isTop = ({ depth }) => !(depth > 1);
  assert.equal(shownRows.filter(isTop).length, reportedRows.filter(isTop).length);
}

export async function assertTreeMatches(page) {
  const report = await reportOfPage(page);
  assertRows(await tableRows(page, "Call tree"), report.tree);
  assert.deepEqual((await breadcrumbs(page)).slice(1), report.breadcrumbs.slice(1));
  return report;
}

/** The labels that a graph draws when it is next redrawn, with their places. */
export function flameLabels(page) {
  return page.evaluate(() => {
    const labels = [];
    const canvas = document.querySelector(".panel canvas");
    const { left, top } = canvas.getBoundingClientRect();
    const context = canvas.getContext("2d");
    context.fillText = (text, x, y) => labels.push({ text, x: left + x, y: top + y });
    canvas.closest(".scroller").dispatchEvent(new Event("scroll"));
    delete context.fillText;
    canvas.closest(".scroller").dispatchEvent(new Event("scroll"));
    return labels;
  });
}
