// Times the page and speedscope in headless Chromium. Prints "NAME VALUE" lines for bench.cc.

import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileUrl, findChromium, launchChromium } from "../../tests/profiler/viewer/browser.mjs";
import { makeProfile, scratch, tickwell, workspace } from "../../tests/profiler/viewer/tools.mjs";

const ROUNDS = 3;
const PATIENCE_MS = 60_000;
const TOOLS_MISSING = 77;
const speedscope = join(
  workspace,
  "profiler/viewer/node_modules/speedscope/dist/release/index.html",
);

/** Runs in a page: notes the end of the frame that first labels the flame graph's top box. */
function watchForFirstDrawing() {
  window.drawn = new Promise((resolve) => {
    const { fillText } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
      if (text === "main") {
        CanvasRenderingContext2D.prototype.fillText = fillText;
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
      }
      fillText.call(this, text, ...place);
    };
  });
}

/** Runs in the page: the time from a key press to the end of the next frame. */
async function timeKey(key) {
  const start = performance.now();
  const press = new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true });
  if (document.activeElement.dispatchEvent(press)) throw new Error(`"${key}" did nothing`);
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - start;
}

/** Runs in the page: scrolls a little every frame, and far every tenth. Returns the frame rate. */
async function scrollTable(frames) {
  const scroller = document.querySelector(".panel .scroller");
  const start = performance.now();
  for (let frame = 0; frame < frames; frame++) {
    scroller.scrollTop += frame % 10 === 0 ? 400_000 : 100;
    await new Promise(requestAnimationFrame);
  }
  if (scroller.querySelector("[data-row]").dataset.row < 100_000) throw new Error("it is stuck");
  return (1000 * frames) / (performance.now() - start);
}

async function openTab(browser, url) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  await page.addInitScript(watchForFirstDrawing);
  await page.goto(url, { waitUntil: "commit" });
  return page;
}

/** In milliseconds from the start of navigation. */
async function firstDrawing(page) {
  const time = await page.waitForFunction(() => window.drawn, null, { timeout: PATIENCE_MS });
  return time.jsonValue();
}

/** As speedscope's own command does, hands it the file as a script. "Left heavy" is our view. */
function speedscopeUrl(file) {
  const script = join(scratch, "speedscope-profile.js");
  const base64 = readFileSync(join(scratch, file)).toString("base64");
  writeFileSync(script, `speedscope.loadFileFromBase64("${file}", "${base64}")`);
  return `${fileUrl(speedscope)}#localProfilePath=${script}&view=left-heavy`;
}

async function measureLarge(browser) {
  const page = await openTab(browser, fileUrl("large.html"));
  const opening = await firstDrawing(page);
  const press = (key) => page.evaluate(timeKey, key);
  const times = [];
  for (const key of "fFmMcCrRd") {
    await page.evaluate(() => history.replaceState(null, "", "#"));
    await page.evaluate(() => dispatchEvent(new PopStateEvent("popstate")));
    await press("ArrowDown");
    await press("ArrowDown");
    times.push(await press(key));
  }
  await press("u");
  console.log("open", opening);
  console.log("transform", Math.max(...times));
  console.log("invert", await press("i"));
  await page.close();
  return opening;
}

async function measureScrolling(browser) {
  const frames = 120;
  const page = await openTab(browser, `${fileUrl("wide.html")}#view=tree`);
  await page.waitForSelector("[aria-rowcount='500002']");
  const tools = await page.context().newCDPSession(page);
  await tools.send("Performance.enable", { timeDomain: "threadTicks" });
  const busySeconds = async () =>
    (await tools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")
      .value;
  for (let round = 0; round < ROUNDS; round++) {
    await page.evaluate(() => document.querySelector(".panel .scroller").scrollTo(0, 0));
    const before = await busySeconds();
    console.log("frame-rate", await page.evaluate(scrollTable, frames));
    console.log("scroll", (1000 * ((await busySeconds()) - before)) / frames);
  }
  await page.close();
}

if (findChromium() === undefined || !existsSync(speedscope)) process.exit(TOOLS_MISSING);

const large = makeProfile("large");
tickwell("convert", large, "-o", "large.html");
tickwell("convert", large, "--to", "cpuprofile", "-o", "large.cpuprofile");
tickwell("convert", makeProfile("wide"), "-o", "wide.html");
console.log("size", statSync(join(scratch, "large.html")).size / 1e6);

const browser = await launchChromium();
try {
  const ours = [];
  for (let round = 0; round < ROUNDS; round++) ours.push(await measureLarge(browser));
  await measureScrolling(browser);
  const peer = await openTab(browser, speedscopeUrl("large.cpuprofile"));
  const theirs = await firstDrawing(peer).catch((error) => {
    if (error.name === "TimeoutError") return PATIENCE_MS;
    throw error;
  });
  console.log("speedscope", theirs);
  for (const time of ours) console.log("ratio", theirs / time);
} finally {
  await browser.close();
}
