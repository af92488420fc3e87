import assert from "node:assert/strict";
import { status } from "./support/answers";
import { card, hasFocus, linkTo, scenario, shows } from "./support/harness";
import { nth } from "./support/world";

scenario("an update keeps typed text and the caret", async ({ page, open, world, pollUntil }) => {
  await open("#/workloads");
  const search = page.getByLabel("Name", { exact: true });
  await search.pressSequentially("tue");
  await search.press("ArrowLeft");
  await card(page, "0 workloads").waitFor();
  nth(world.workloads, 0).name = "tuesday";
  await pollUntil(linkTo(page, "tuesday"));
  await page.keyboard.type("n");
  assert.equal(await search.inputValue(), "tune");
});

scenario(
  "an update that moves a row keeps the focus and the scroll",
  async ({ page, open, world, pollUntil }) => {
    await open("#/workloads");
    const focused = linkTo(page, "train-61");
    await focused.focus();
    const scrolled = await page.evaluate(() => scrollY);
    assert.ok(scrolled > 0);
    world.workloads.splice(28, 3, ...world.workloads.slice(28, 31).reverse());
    world.workloads.pop();
    await pollUntil(card(page, "129 workloads"));
    await hasFocus(focused);
    const names = await page.locator("td:first-child a").allTextContents();
    assert.deepEqual(names.slice(28, 31), ["train-61", "train-59", "train-57"]);
    assert.equal(await page.evaluate(() => scrollY), scrolled);
  },
);

scenario("a hidden page stops asking, and catches up when shown", async ({ page, open, world }) => {
  const setHidden = (value: boolean) =>
    page.evaluate((hidden) => {
      Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await open("#/workloads");
  await card(page, "130 workloads").waitFor();
  await setHidden(true);
  await page.clock.runFor(10_000);
  await shows(page.getByRole("status"), "Stale");

  world.workloads.pop();
  await setHidden(false);
  await card(page, "129 workloads").waitFor();
});

scenario("a pause shows above the page while it lasts", async ({ page, open, fixture, pollUntil }) => {
  const notices = ["Muster has paused <b>evictions</b>."];
  fixture.fault = () => ({ code: 200, body: { total: 0, items: [], notices } });
  await open("#/workloads");
  assert.deepEqual([await page.getByRole("note").textContent()], notices);
  fixture.fault = undefined;
  await pollUntil(card(page, "130 workloads"));
  assert.equal(await page.getByRole("note").count(), 0);
});

scenario("a standby and a rate limit are retried quietly", async ({ page, open, fixture }) => {
  const faults = [status(503, "this is a standby"), status(429, "too many requests")];
  fixture.fault = () => faults.shift();
  await open("#/workloads");
  const first = await page.locator("[role=alert], .card").first().textContent();
  assert.match(first ?? "", /^130 workloads/);
  assert.equal(faults.length, 0);
});

scenario(
  "a failing server leaves the last answer, marked as stale",
  async ({ page, open, fixture, pollUntil }) => {
    await open("#/workloads");
    await shows(page.getByRole("status"), "Live");
    fixture.fault = () => status(503, "this is a standby");
    await pollUntil(page.getByRole("alert").getByText("this is a standby"));
    assert.equal(await page.getByRole("status").textContent(), "Stale");
    assert.ok(await card(page, "130 workloads").isVisible());

    fixture.fault = undefined;
    await pollUntil(page.getByRole("status").getByText("Live"));
    assert.equal(await page.getByRole("alert").count(), 0);

    fixture.stop();
    await pollUntil(page.getByRole("alert").getByText("Muster does not answer"));
  },
);

scenario("a server that hangs makes the page stale", async ({ page, open, fixture }) => {
  await open("#/workloads");
  await shows(page.getByRole("status"), "Live");
  fixture.fault = () => "hang";
  await page.clock.fastForward(7000);
  await shows(page.getByRole("status"), "Stale");
  assert.equal(
    await page.getByRole("alert").count(),
    0,
    "it does not wait for the request to fail",
  );
});

scenario(
  "losing the right to a view takes it off the page",
  async ({ page, open, fixture, pollUntil }) => {
    await open("#/workloads");
    await card(page, "130 workloads").waitFor();
    fixture.fault = () => status(403, "ada may not list workloads");
    await pollUntil(page.getByRole("alert").getByText("ada may not list workloads"));
    assert.equal(await page.getByRole("row").count(), 0);
  },
);

scenario("a filter that is refused can be corrected", async ({ page, open }) => {
  await open("#/workloads?labelSelector=a%20in");
  await shows(page.getByRole("alert"), "the label selector is not valid");
  await page.getByLabel("Label selector").clear();
  await card(page, "130 workloads").waitFor();
});

scenario("a mistyped name gets the server's suggestion", async ({ page, open }) => {
  await open("#/workloads/vision/trian-0");
  await shows(page.getByRole("alert"), "did you mean train-0?");
});

scenario("a mangled link says so", async ({ page, open }) => {
  await open("#/%E0%A4%A");
  await shows(page, "No such page");
});
