// The commands that write pages and pictures, without a browser.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { profileInPage } from "./page_modules.mjs";
import { makeProfile, scratch, tickwell, tryTickwell, writeScratch } from "./tools.mjs";

const app = makeProfile("app");
const read = (name) => readFileSync(join(scratch, name), "utf8");
const noDesktop = { PATH: process.env.PATH, TMPDIR: scratch };

test("view hands the page to the first $BROWSER that works", () => {
  const output = "it's a $page.html";
  for (const BROWSER of ["false:cp %s opened.html", "cp '%s' opened.html", "cat >opened.html"]) {
    writeFileSync(join(scratch, "opened.html"), "");
    const { status, stderr } = tryTickwell(["view", app, "-o", output], { ...noDesktop, BROWSER });
    assert.deepEqual([status, stderr], [0, ""]);
    assert.equal(read("opened.html"), read(output));
  }
  assert.match(read(output), /^<!doctype html>/);
});

test("view says where the page is when no browser opens", () => {
  for (const env of [noDesktop, { ...noDesktop, BROWSER: "false" }]) {
    const { status, stdout, stderr } = tryTickwell(["view", app], env);
    const path = stdout.trim();
    assert.equal(status, 0);
    assert.ok(stderr.includes("no browser opened") && stderr.includes(path), stderr);
    assert.match(readFileSync(path, "utf8"), /^<!doctype html>/);
    assert.equal(statSync(path).mode & 0o077, 0);
  }
});

test("view of a bad file opens nothing and leaves nothing", () => {
  const TMPDIR = join(scratch, "temporary");
  mkdirSync(TMPDIR);
  const env = { ...noDesktop, TMPDIR, BROWSER: "touch browser-ran" };
  const { status, stderr } = tryTickwell(["view", "absent.tw"], env);
  assert.equal(status, 1);
  assert.match(stderr, /absent\.tw: No such file/);
  assert.deepEqual(readdirSync(TMPDIR), []);
  assert.ok(!existsSync(join(scratch, "browser-ran")));
});

test("a view that names what the profile lacks keeps the old page", () => {
  writeFileSync(join(scratch, "kept.html"), "old");
  for (const [flag, message] of [
    ["--thread=nobody", /no thread/],
    ["--focus-function=rendr", /render/],
    ["--transforms=mf-999", /mf-999/],
  ]) {
    const { status, stderr } = tryTickwell(["convert", app, flag, "-o", "kept.html"]);
    assert.equal(status, 1);
    assert.match(stderr, message);
    assert.equal(read("kept.html"), "old");
  }
});

test("a page has the sampled source files, unless --no-source is given", async () => {
  writeFileSync(join(scratch, "json.lua"), "-- text\n");
  writeFileSync(join(scratch, "server.lua"), "binary\0");
  execFileSync("mkfifo", [join(scratch, "page.lua")]);
  const { sources, strings } = await profileInPage("convert", app);
  assert.deepEqual(
    sources.map(({ file, text }) => [strings[file], text]),
    [["json.lua", "-- text\n"]],
  );
  assert.deepEqual((await profileInPage("convert", app, "--no-source")).sources, []);
});

test("the SVG has the report's tree", () => {
  const flags = [app, "--focus-function", "parse"];
  const { tree } = JSON.parse(tickwell("report", ...flags, "--tree", "--json"));
  const svg = tickwell("convert", ...flags, "--to", "SVG", "-o", "-");
  const boxes = [...svg.matchAll(/<title>(.*?)&#10;total .*? \((.*?)%\).*? width="(.*?)"/g)];
  assert.equal(boxes.length, tree.length + 1);
  for (const row of tree) {
    const [, , share, width] = boxes.find(([, name]) => name === row.display_name);
    assert.equal(share, row.total_percent.toFixed(1));
    assert.ok(Math.abs(width - 11.8 * row.total_percent) < 1.1);
  }
  assert.match(svg, /timer engine, 1000 Hz.*Lost 17/s);
});

test("the SVG says when it is cut or empty", () => {
  const svg = (kind) => tickwell("convert", makeProfile(kind), "--to", "svg", "-o", "-");
  assert.match(svg("deep"), /cut at 199 frames deep/);
  assert.match(svg("empty"), /No samples/);
});

test("the SVG says what it weighs and what was left out, and has a key", () => {
  const svg = (...words) => tickwell("convert", ...words, "--to", "svg", "-o", "-");
  const searched = svg(makeProfile("service"), "--search", "query");
  assert.match(searched, />Wall time: 700(\.0+)? ms/);
  assert.match(searched, /--search query/);
  assert.doesNotMatch(searched, /\d{7}/);
  for (const name of ["interpreter", "lock", "I/O"])
    assert.ok(searched.includes(`>${name}<`), name);
  assert.match(svg(makeProfile("heap", 3)), />Bytes allocated: 3(\.0+)? MiB/);
  const title = svg(writeScratch(`${"long".repeat(55)}.folded`, "f 1\n")).match(/bold">(.*?)</)[1];
  assert.ok(title.endsWith("…") && title.length < 140, title);
});

test("a page that is filtered by a label holds nothing of the other values", () => {
  writeScratch("globex.py", "secret_of_globex()\n");
  const unpacked = (...flags) => {
    const html = tickwell("convert", makeProfile("service"), ...flags, "--to", "html", "-o", "-");
    return `${gunzipSync(Buffer.from(html.match(/id="payload">([^<]*)</)[1], "base64"))}`;
  };
  assert.match(unpacked(), /secret_of_globex/);
  const filtered = unpacked("--label", "tenant=acme");
  assert.ok(filtered.includes("GET /acme") && !filtered.includes("globex"));
});

test("text or a page is never written under the name of another format", () => {
  const keys = writeScratch("keys.txt", "a\nb\n");
  for (const [command, input, output] of [
    ["hash", keys, "ranking.svg"],
    ["hash", keys, "ranking.tw"],
    ["view", app, "picture.svg"],
  ]) {
    const { status, stderr } = tryTickwell([command, input, "-o", output], noDesktop);
    assert.equal(status, 1);
    assert.match(stderr, /names another format/);
    assert.ok(!existsSync(join(scratch, output)));
  }
  for (const output of ["ranking.txt", "ranking.json"]) tickwell("hash", keys, "-o", output);
  assert.match(read("ranking.txt"), /xxh3/);
});

test("damaged table statistics are refused with the place", () => {
  const start = '\uFEFF{\r\n "kind": "table-stats", "version": 1, "tables": [';
  for (const [rest, message] of [
    ['{"name": 3}]}', /stats\.json: tables\[0\]\.name/],
    ["{", /stats\.json/],
  ]) {
    writeFileSync(join(scratch, "stats.json"), start + rest);
    const { status, stderr } = tryTickwell(["convert", "stats.json", "-o", "stats.html"]);
    assert.equal(status, 1);
    assert.match(stderr, message);
  }
  writeFileSync(join(scratch, "stats.json"), `${start}]}\r\n\r\n`);
  assert.equal(tryTickwell(["convert", "stats.json", "-o", "stats.html"]).status, 0);
});
