// What stays in view, on a desktop and on a phone, and axe-core's checks.
const assert = require("node:assert/strict");
const { test } = require("node:test");
const { assertAccessible, closed, DESKTOP, isInView, PHONE, titled } = require("./browser.js");
const { catalogue } = require("./reports.js");

const inView = (locator) => locator.evaluate(isInView);

module.exports = (browser) => {
  test("headings, the case and its via stay in view, and the focus is never under them", async (t) => {
    const page = await browser.open(t, catalogue, "#?q=pipe", { viewport: { width: 1000, height: 600 } });
    const table = page.locator('#topics table[aria-label="Pipelines"]');
    const body = table.locator("tbody").nth(12);
    await body.locator("td").last().evaluate((cell) => cell.scrollIntoView({ block: "center", inline: "end" }));
    assert.ok(await page.evaluate(() => scrollX > 100));
    for (const part of [table.locator("thead th").last(), body.locator("a"), body.locator(".via").last(), page.locator("#search")]) {
      assert.ok(await inView(part), `${part}`);
    }
    await browser.screenshot(page, "scrolled");
    await body.locator("a").focus();
    for (let stops = 0; stops < 15; stops++) {
      await page.keyboard.press("Shift+Tab");
      assert.ok(await inView(page.locator(":focus")), `stop ${stops}`);
    }
  });

  test("closing a case, and a reload, keep the reader's place", async (t) => {
    const page = await browser.open(t, catalogue, "#?q=pipe");
    const link = page.locator("#topics a").nth(20);
    await link.evaluate((element) => element.scrollIntoView({ block: "center" }));
    const place = await page.evaluate(() => scrollY);
    const isAtPlace = () => page.waitForFunction((y) => Math.abs(scrollY - y) < 2, place);
    await link.press("Enter");
    await page.keyboard.press("Escape");
    await closed(page);
    await isAtPlace();
    await page.reload();
    await isAtPlace();
  });

  test("a phone shows a labelled result and its description straight after filtering", async (t) => {
    const page = await browser.open(t, catalogue, "", { viewport: PHONE });
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    await page.fill("#search", "program-exits-2 7.5.1");
    const card = page.locator(".card").first();
    for (const part of ["a", "small", "dt", "dd"]) assert.ok(await inView(card.locator(part).first()), part);
    assert.deepEqual(await card.locator("dt, dd").allTextContents(), ["command", "1 !pwsh 7.5.1", "file", "0 !!pwsh 7.5.1"]);
    await page.fill("#search", "pipe");
    await page.locator(".card a").nth(12).focus();
    for (let stops = 0; stops < 8; stops++) {
      await page.keyboard.press("Shift+Tab");
      assert.ok(await inView(page.locator(":focus")), `stop ${stops}`);
    }
  });

  // Playwright cannot set the colour scheme of a stock Firefox.
  const schemes = browser.name === "firefox" ? ["light"] : ["light", "dark"];
  for (const [size, viewport] of [["desktop", DESKTOP], ["phone", PHONE]]) {
    for (const colorScheme of schemes) {
      test(`axe-core finds nothing on a ${colorScheme} ${size}`, async (t) => {
        const page = await browser.open(t, catalogue, "", { viewport, colorScheme });
        const name = `${size}-${colorScheme}`;
        await browser.screenshot(page, name);
        // These few cases have each colour and kind of value. All of them would take a minute.
        await page.fill("#search", "lone-program");
        await browser.screenshot(page, `${name}-filtered`);
        await assertAccessible(page);
        await page.click("#topics a");
        await titled(page, "lone-program");
        await browser.screenshot(page, `${name}-case`);
        await assertAccessible(page);
        await page.keyboard.press("Escape");
        await closed(page);
        await page.click("#shell-picker summary");
        await browser.screenshot(page, `${name}-shells`);
        await assertAccessible(page, "#bar");
      });
    }
  }
};
