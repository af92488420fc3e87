import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import type { BrowserContext, Locator, Page } from "playwright-core";
import { launchChromium } from "./chromium";
import { Fixture } from "./fixture";
import { makeWorld, small, type World } from "./world";

// Tests share a profile, which is slow to make. Each has an origin of its own.
let profile: BrowserContext;

before(async () => {
  const browser = await launchChromium();
  profile = await browser.newContext({ viewport: { width: 1280, height: 720 }, timezoneId: "UTC" });
  await profile.clock.install();
});

after(() => profile.browser()?.close());

/** Fails on any exception in the page, and on any breach of the content security policy. */
export async function withPage(use: (page: Page) => Promise<void>): Promise<void> {
  const page = await profile.newPage();
  const problems: string[] = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => {
    if (message.text().includes("Content Security Policy")) problems.push(message.text());
  });
  try {
    await use(page);
  } catch (cause) {
    // A wait that times out names only what it was looking for.
    const seen = await page.locator("body").ariaSnapshot({ timeout: 5000 }).catch(String);
    throw new Error(`The page at ${page.url()} last showed:\n${seen}`, { cause });
  } finally {
    await page.close();
  }
  assert.deepEqual(problems, []);
}

interface Scenario {
  page: Page;
  fixture: Fixture;
  world: World;

  open: (hash: string) => Promise<void>;
  /** Brings on the next update without waiting for it, and returns once `sign` shows. */
  pollUntil: (sign: Locator) => Promise<void>;
}

/** A test with a page and a fixture server of its own. */
export function scenario(name: string, body: (scenario: Scenario) => Promise<void>): void {
  test(name, async (context) => {
    const fixture = new Fixture(makeWorld(small));
    const url = await fixture.start();
    context.after(() => fixture.stop());
    await withPage(async (page) => {
      const open = async (hash: string) => {
        await page.goto(url + hash);
      };
      const pollUntil = async (sign: Locator) => {
        await page.clock.fastForward(2000);
        await sign.waitFor();
      };
      await body({ page, fixture, world: fixture.world, open, pollUntil });
    });
  });
}

export const card = (page: Page, name: string): Locator =>
  page.getByRole("region", { name, exact: true });

export const linkTo = (within: Page | Locator, name: string): Locator =>
  within.getByRole("link", { name, exact: true });

export const shows = (within: Page | Locator, text: string | RegExp): Promise<void> =>
  within.getByText(text).first().waitFor();

export const reaches = (page: Page, hash: string): Promise<void> =>
  page.waitForURL((url) => url.hash === hash);

export const hasFocus = (target: Locator): Promise<void> =>
  target.and(target.page().locator(":focus")).waitFor();

/** How many of the map's pixels have exactly the color of a variable of the style sheet. */
export const pixelsOf = (page: Page, variable: string): Promise<number> =>
  page.locator("canvas").evaluate(async (canvas: HTMLCanvasElement, name) => {
    // A new map is laid out in one frame and painted in the next.
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    const wanted = parseInt(
      `${getComputedStyle(canvas).getPropertyValue(name).trim().slice(1)}ff`,
      16,
    );
    const image = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height);
    const pixels = new DataView(image?.data.buffer ?? new ArrayBuffer(0));
    let found = 0;
    for (let at = 0; at < pixels.byteLength; at += 4)
      found += Number(pixels.getUint32(at) === wanted);
    return found;
  }, variable);
