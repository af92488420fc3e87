import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { card, linkTo, shows, withPage } from "./support/harness";
import { missingControlPlane, startSandbox } from "./support/sandbox";

// Most of the example comes and goes, but pretrain runs and scale-up waits throughout.

async function explainWaitingWork(page: Page): Promise<void> {
  await linkTo(page, "Workloads").click();
  await linkTo(page, "Pending").click();
  await linkTo(page, "scale-up").click();
  await shows(card(page, "Verdict"), "Pending");
  await shows(card(page, "Details"), /\d+ pods?, \d+ GPUs?/);
}

async function findRunningWorkOnTheMap(page: Page): Promise<void> {
  await linkTo(page, "Topology").click();
  await linkTo(card(page, "Gangs"), "default/pretrain").click();
  await shows(page, /\d+ ranks? on \d+ nodes?/);
  await shows(page, "rank 0");
  await linkTo(page, "Why here?").click();
  await shows(card(page, "Verdict"), "Running");
}

async function visitTheRest(page: Page): Promise<void> {
  for (const [section, sign] of Object.entries({
    Overview: ".plot",
    Queues: ".meter .own",
    Timeline: ".bar.own",
    Capacity: ".card",
  })) {
    await linkTo(page, section).click();
    await page.locator(sign).first().waitFor();
    assert.doesNotMatch(await page.locator("main").innerText(), /undefined|NaN|null/, section);
    assert.equal(await page.getByRole("status").textContent(), "Live", section);
  }
}

test("the sandbox's example shows on every page", { timeout: 180_000 }, async (context) => {
  const missing = missingControlPlane();
  if (missing) {
    assert.ok(!process.env.CI, missing);
    context.skip(missing);
    return;
  }
  const url = await startSandbox(context);
  await withPage(async (page) => {
    await page.goto(url);
    await findRunningWorkOnTheMap(page);
    await explainWaitingWork(page);
    await visitTheRest(page);
  });
});
