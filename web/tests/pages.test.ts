import assert from "node:assert/strict";
import type { Locator } from "playwright-core";
import { card, linkTo, pixelsOf, reaches, scenario, shows } from "./support/harness";
import { nth } from "./support/world";

async function boxOf(target: Locator) {
  const box = await target.boundingBox();
  assert.ok(box);
  return { ...box, right: box.x + box.width };
}

const assertNear = (actual: number, wanted: number) =>
  assert.ok(Math.abs(actual - wanted) < 0.02, `${actual} is not near ${wanted}`);

scenario("the overview's totals lead to the workloads", async ({ page, open }) => {
  await open("");
  await shows(page, "48 of 256 free, on 32 nodes");
  await shows(card(page, "GPUs in use"), "208 of 256 at 12:00:00");
  await page.getByRole("link", { name: /^Pending 123/ }).click();
  await card(page, "123 workloads").waitFor();
});

scenario("a queue shows what it borrows as a segment of its own", async ({ page, open }) => {
  await open("#/queues");
  const row = page.getByRole("row").filter({ hasText: "vision" });
  await shows(row, "80 of 64");
  await shows(row, "ada 60");
  const own = await boxOf(row.locator(".meter .own"));
  const borrowed = await boxOf(row.locator(".meter .borrowed"));
  assertNear(borrowed.width / own.width, 16 / 64);

  await linkTo(page, "memory").click();
  await shows(row, "1Ti borrowed");
});

scenario("filters and pages are in the link", async ({ page, open }) => {
  await open("#/workloads?state=Pending&queue=vision");
  await shows(page, "1–50 of 62");
  assert.equal(await page.getByLabel("Queue", { exact: true }).inputValue(), "vision");
  await linkTo(page, "Next").click();
  await linkTo(page, "train-100").waitFor();

  await page.getByLabel("Name", { exact: true }).fill("train-12");
  await reaches(page, "#/workloads?state=Pending&queue=vision&search=train-12");
  await page.reload();
  await card(page, "3 workloads").waitFor();
  await page.goBack();
  await shows(page, "1–50 of 62");
});

scenario(
  "an explanation says why, when, who is ahead and what would help",
  async ({ page, open }) => {
    await open("#/workloads/vision/train-4");
    await shows(card(page, "Verdict"), "Needs 4 nodes in one rack");
    await shows(card(page, "Verdict"), "Expected to start in 2h4m");
    await shows(card(page, "It would start now"), "With block in place of rack");
    await linkTo(card(page, "2 ahead in its queue"), "train-0").click();
    await linkTo(card(page, "Details"), "4 nodes").waitFor();
  },
);

scenario("a link lights up one gang and dims the rest", async ({ page, open }) => {
  await open("#/workloads/speech/tune-1");
  await shows(card(page, "Verdict"), "Runs on 4 nodes in b0/r2");
  await linkTo(page, "Show its ranks on the map").click();
  await reaches(page, "#/topology?workload=speech/tune-1");
  await shows(card(page, "speech/tune-1"), "4 ranks on 4 nodes");
  assert.ok((await pixelsOf(page, "--gang-1")) > 0);
  assert.equal(await pixelsOf(page, "--gang-0"), 0);

  await linkTo(page, "Clear").click();
  assert.ok((await pixelsOf(page, "--gang-0")) > 0);
});

scenario("a node that gangs share has the color of each", async ({ page, open, world }) => {
  world.nodes.splice(1);
  nth(world.nodes, 0).pods.push({ namespace: "speech", name: "tune-1", rank: 2 });
  await open("#/topology");
  assert.ok((await pixelsOf(page, "--gang-0")) > 1000);
  assert.ok((await pixelsOf(page, "--gang-1")) > 1000);
});

scenario("a click on the map picks the node under it", async ({ page, open }) => {
  await open("#/topology?size=52");
  await page.locator("canvas").click({ position: { x: 130, y: 130 } });
  await card(page, "b0-r1-n1").waitFor();
  await card(page, "vision/tune-0").waitFor();
});

scenario(
  "the map shows a node's health for as long as it lasts",
  async ({ page, open, world, pollUntil }) => {
    await open("#/topology?node=b0-r1-n3");
    await shows(card(page, "b0-r1-n3"), "GPU 3 reports Xid 79");
    assert.ok((await pixelsOf(page, "--bad")) > 0);
    nth(world.nodes, 7).health = "Ready";
    await pollUntil(card(page, "b0-r1-n3").getByText("Ready"));
    assert.equal(await pixelsOf(page, "--bad"), 0);
  },
);

scenario(
  "the map does without levels, and without the names of others' work",
  async ({ page, open, world }) => {
    for (const node of world.nodes) {
      node.path = [];
      node.pods = node.pods.map(({ rank }) => ({ namespace: "", name: "", rank }));
    }
    await open("#/topology?node=b0-r0-n0");
    await shows(card(page, "b0-r0-n0"), "Another team's work");
    assert.ok((await pixelsOf(page, "--other")) > 0);
    assert.equal(await pixelsOf(page, "--gang-0"), 0);
  },
);

scenario("the timeline places a reservation by its times", async ({ page, open }) => {
  await open("#/timeline?range=6h");
  const reservations = card(page, "Reservations");
  await shows(reservations, "in 2h, for 2h");
  await shows(reservations, "no known start");
  await shows(card(page, "Running"), "20m left");
  const lane = await boxOf(reservations.locator(".lane").first());
  const now = await boxOf(reservations.locator(".now"));
  const bar = await boxOf(reservations.locator(".bar"));
  assertNear((bar.x - now.x) / lane.width, 2 / 6);
  assertNear((bar.right - now.x) / lane.width, 4 / 6);
});

scenario("capacity lists node groups and clusters", async ({ page, open }) => {
  await open("#/capacity");
  await shows(card(page, "Node groups"), "3, going to 4");
  await shows(page.getByRole("row").filter({ hasText: "west" }), "Disconnected");
});

scenario("every page has words for an empty cluster", async ({ page, open, world }) => {
  Object.assign(world, {
    nodes: [],
    workloads: [],
    queues: [],
    reservations: [],
    groups: [],
    clusters: [],
  });
  await open("");
  for (const [section, words] of Object.entries({
    Overview: "Nothing waits",
    Queues: "no quota holds work back",
    Workloads: "no workloads yet",
    Topology: "no such nodes",
    Timeline: "No room is reserved",
    Capacity: "no node groups",
  })) {
    await linkTo(page, section).click();
    await shows(page, words);
  }
});

scenario("names and messages stay text", async ({ page, open, world }) => {
  const markup = `<img src=x> "50%" a/b?c#d&e`;
  Object.assign(nth(world.workloads, 0), { name: markup, user: markup, reason: markup });
  Object.assign(nth(world.queues, 1), { name: markup, fault: markup });
  Object.assign(nth(nth(world.nodes, 0).pods, 0), { name: markup });
  Object.assign(nth(world.reservations, 0), { name: markup });
  Object.assign(nth(world.clusters, 0), { name: markup, note: markup });
  await open("#/topology?node=b0-r0-n0");
  const assertText = async () => {
    await shows(page, markup);
    assert.equal(await page.locator("img").count(), 0);
  };
  await assertText();
  for (const section of ["Overview", "Queues", "Timeline", "Capacity", "Workloads"]) {
    await linkTo(page, section).click();
    await assertText();
  }
  await linkTo(page, markup).first().click();
  await shows(card(page, "Verdict"), markup);
  await assertText();
});

scenario("the theme follows the system until the reader chooses", async ({ page, open }) => {
  const background = () =>
    page.locator("html").evaluate((html) => getComputedStyle(html).backgroundColor);
  const switchTo = (theme: string) =>
    page.getByRole("button", { name: `Switch to the ${theme} theme` });
  await open("#/topology");
  await card(page, "32 nodes").waitFor();
  const light = await background();

  await page.emulateMedia({ colorScheme: "dark" });
  await switchTo("light").waitFor();
  assert.notEqual(await background(), light);
  assert.ok((await pixelsOf(page, "--sunken")) > 1000, "the map is repainted");

  await switchTo("light").click();
  await page.reload();
  await switchTo("dark").waitFor();
  assert.equal(await background(), light);
});
