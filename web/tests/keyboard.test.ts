import assert from "node:assert/strict";
import type { Locator } from "playwright-core";
import { card, hasFocus, linkTo, reaches, scenario, shows } from "./support/harness";
import { large, makeWorld } from "./support/world";

async function tabTo(target: Locator): Promise<void> {
  for (let presses = 0; presses < 30; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await target.page().keyboard.press("Tab");
  }
  assert.fail(`Tab does not reach ${String(target)}`);
}

scenario("keys alone lead to an explanation", async ({ page, open }) => {
  await open("");
  await page.keyboard.press("3");
  await hasFocus(page.getByRole("heading", { name: "Workloads", exact: true }));
  await page.keyboard.press("/");
  await page.keyboard.type("train-14");
  await card(page, "1 workload").waitFor();
  await tabTo(linkTo(page, "train-14"));
  await page.keyboard.press("Enter");
  await hasFocus(page.getByRole("heading", { name: "vision/train-14" }));
  await card(page, "7 ahead in its queue").waitFor();
});

scenario("keys fold the queue tree", async ({ page, open }) => {
  await open("#/queues");
  await tabTo(page.getByRole("button", { name: "cohort org", expanded: true }));
  await page.keyboard.press("Space");
  await linkTo(page, "vision").waitFor({ state: "detached" });
  await reaches(page, "#/queues?closed=cohort%20org");
  await page.keyboard.press("Space");
  await linkTo(page, "vision").waitFor();
});

scenario("keys read a chart", async ({ page, open }) => {
  await open("");
  await tabTo(page.getByRole("slider", { name: "Pending workloads" }));
  await page.keyboard.press("Home");
  await page.keyboard.press("ArrowRight");
  await shows(card(page, "Pending workloads"), "0 at 11:00:10");
});

scenario("keys walk the map and light up a gang", async ({ page, open }) => {
  await open("#/topology?size=24");
  await tabTo(page.getByRole("application"));
  for (const [key, query] of [
    ["ArrowRight", "size=24&node=b0-r0-n0"],
    ["ArrowRight", "size=24&node=b0-r0-n1"],
    ["ArrowDown", "size=24&node=b0-r1-n1"],
    ["PageDown", "size=24&node=b1-r0-n0"],
    ["ArrowUp", "size=24&node=b0-r3-n0"],
    ["ArrowLeft", "size=24&node=b0-r2-n3"],
    ["Enter", "size=24&node=b0-r2-n3&workload=speech/tune-1"],
    ["Escape", "size=24"],
    ["+", "size=36"],
  ] as const) {
    await page.keyboard.press(key);
    await reaches(page, `#/topology?${query}`);
  }
});

scenario(
  "a large map scrolls to the node that is picked, and then stays put",
  async ({ page, open, world, pollUntil }) => {
    Object.assign(world, makeWorld({ ...large, workloads: 5000 }));
    await open("#/topology");
    const map = page.getByRole("application");
    await map.press("End");
    await card(page, "b24-r19-n19").waitFor();
    assert.ok((await map.evaluate(({ scrollTop }) => scrollTop)) > 1000);

    await map.evaluate((element) => element.scrollTo(0, 300));
    world.nodes.shift();
    await pollUntil(card(page, "9,999 nodes"));
    assert.equal(await map.evaluate(({ scrollTop }) => scrollTop), 300);
  },
);
