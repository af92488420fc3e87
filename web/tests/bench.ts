// Measures the dashboard with 10,000 nodes and 50,000 workloads. docs/dashboard.md has the method.

import type { Browser, Page } from "playwright-core";
import { launchChromium } from "./support/chromium";
import { Fixture } from "./support/fixture";
import { large, makeWorld, nth, type World } from "./support/world";

const loads = 5;
const updates = 5;
const frames = 120;
const viewport = { width: 1440, height: 900 };

const quantile = (values: number[], share: number) =>
  Math.round(
    nth(
      [...values].sort((a, b) => a - b),
      Math.floor(share * (values.length - 1)),
    ),
  );

/** Runs in the page, and marks the end of the first frame that shows an answer. */
function markContent(): void {
  const check = () => {
    if (document.querySelector(".card")) {
      // The map paints in the frame after the one that lays it out.
      requestAnimationFrame(() => setTimeout(() => performance.mark("content")));
    } else requestAnimationFrame(check);
  };
  check();
}

async function timeOf(page: Page, name: string): Promise<number> {
  const time = await page.waitForFunction(
    (entry) => performance.getEntriesByName(entry)[0]?.startTime,
    name,
  );
  return (await time.jsonValue()) ?? NaN;
}

/** Each page has a cache of its own, so every load is cold. */
async function load(browser: Browser, url: string): Promise<Page> {
  const page = await browser.newPage({ viewport });
  await page.addInitScript(markContent);
  await page.goto(url);
  await timeOf(page, "content");
  return page;
}

/** Changes every row and a tenth of the nodes, so that an update has work to do. */
function stir(world: World, round: number): void {
  world.now += 60_000;
  world.workloads.push(...world.workloads.splice(0, 50));
  for (const [index, node] of world.nodes.entries()) node.reserved = index % 10 === round;
}

/** The main thread's mean CPU time for one update, parsing included. */
async function updateTime(page: Page, world: World): Promise<number> {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const busySeconds = async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN;
  };
  const before = await busySeconds();
  for (let round = 0; round < updates; round++) {
    stir(world, round);
    await page.waitForResponse(/apis/);
    await page.waitForTimeout(1000);
  }
  return Math.round((1000 * ((await busySeconds()) - before)) / updates);
}

/** Runs in the page, and scrolls up and down in every frame. */
async function frameTimes(count: number): Promise<number[]> {
  const scroller = document.querySelector("muster-map") ?? document.documentElement;
  const times: number[] = [];
  let last = await new Promise(requestAnimationFrame);
  for (let frame = 0; frame < count; frame++) {
    scroller.scrollTop = 20 * Math.abs(30 - (frame % 60));
    const now = await new Promise(requestAnimationFrame);
    times.push(now - last);
    last = now;
  }
  return times;
}

async function measure(browser: Browser, url: string, world: World) {
  const paints: number[] = [];
  const contents: number[] = [];
  for (let round = 0; round < loads; round++) {
    const page = await load(browser, url);
    paints.push(await timeOf(page, "first-contentful-paint"));
    contents.push(await timeOf(page, "content"));
    await page.close();
  }
  const page = await load(browser, url);
  const update = await updateTime(page, world);
  const scrolling = await page.evaluate(frameTimes, frames);
  await page.close();
  return {
    "first paint": quantile(paints, 0.5),
    "with data": quantile(contents, 0.5),
    update,
    "median frame": quantile(scrolling, 0.5),
    "95% frame": quantile(scrolling, 0.95),
  };
}

const fixture = new Fixture(makeWorld(large));
const url = await fixture.start();
const browser = await launchChromium();
try {
  const results: Record<string, object> = {};
  for (const hash of ["#/", "#/workloads", "#/timeline", "#/topology", "#/topology?size=6"]) {
    results[hash] = await measure(browser, url + hash, fixture.world);
  }
  console.log(`Milliseconds, in Chromium ${browser.version()}:`);
  console.table(results);
} finally {
  await browser.close();
  fixture.stop();
}
