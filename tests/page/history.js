// The address, the history and the dialog.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { test } = require("node:test");
const { pathToFileURL } = require("node:url");
const { choose, closed, focused, headings, shown, titled } = require("./browser.js");
const { FOLDER, small } = require("./reports.js");

const elsewhere = `${FOLDER}/elsewhere.html`;
fs.writeFileSync(elsewhere, "<title>Elsewhere</title>");

const back = (page) => page.evaluate(() => history.back());

module.exports = (browser) => {
  test("a reload, a shared address and Back from a source give the same view", async (t) => {
    const page = await browser.open(t, small);
    await choose(page, "shell", "pwsh 7.5.1");
    await choose(page, "via", "command");
    await page.selectOption("#only", "hidden");
    await page.fill("#search", "a step");
    await page.click('a[data-case="lost"]');
    const assertView = async (one) => {
      await titled(one, "lost");
      assert.deepEqual([await shown(one), await headings(one)], [["lost", "by-build"], ["pwsh 7.5.1 linux"]]);
      assert.deepEqual([await one.inputValue("#search"), await one.inputValue("#only")], ["a step", "hidden"]);
      assert.deepEqual(await one.locator(".choices label:has(:checked)").allTextContents(), ["pwsh 7.5.1", "command"]);
    };
    await page.reload();
    await assertView(page);
    // The source's own address is on the network.
    await page.getByRole("link", { name: "Source" }).evaluate((link, href) => link.setAttribute("href", href), pathToFileURL(elsewhere).href);
    await page.getByRole("link", { name: "Source" }).click();
    await page.waitForFunction(() => document.title === "Elsewhere");
    await back(page);
    await assertView(page);
    await assertView(await browser.open(t, small, await page.evaluate(() => location.hash)));
  });

  test("Back goes from a cure to its case, and closing leaves no dead entry", async (t) => {
    const page = await browser.open(t, elsewhere);
    await page.goto(pathToFileURL(small).href);
    await page.fill("#search", "step");
    await page.click('a[data-case="lost"]');
    await page.click('dialog a[data-case="kept"]');
    await titled(page, "kept");
    assert.equal(await focused(page), "details-title");
    await back(page);
    await titled(page, "lost");
    await page.click('dialog a[data-case="kept"]');
    await page.keyboard.press("Escape");
    await closed(page);
    assert.equal(await focused(page), "lost");
    await page.click('a[data-case="changed"]');
    await page.getByRole("button", { name: "Close" }).click();
    await closed(page);
    assert.equal(await page.inputValue("#search"), "step");
    await back(page);
    await page.waitForFunction(() => document.title === "Elsewhere");
  });

  test("a click outside closes the dialog, also one that a link opened", async (t) => {
    const page = await browser.open(t, small, "#lost");
    await page.click('dialog a[data-case="kept"]');
    await page.click("dialog h3");
    await titled(page, "kept");
    await page.mouse.click(5, 5);
    await closed(page);
    assert.equal(await focused(page), "lost");
  });

  test("a link to an unknown case or shell says so", async (t) => {
    const page = await browser.open(t, small, "#gone%E0?shell=fish&shell=zsh");
    await titled(page, "No such case");
    assert.match(await page.innerText("dialog"), /has no case named gone/);
    await page.keyboard.press("Escape");
    await closed(page);
    assert.equal(await focused(page), "search");
    assert.match(await page.innerText("#topics"), /names fish, which this page does not have/);
  });
};
