// Search, the choice of columns, and the other filters.
const assert = require("node:assert/strict");
const { test } = require("node:test");
const { choose, focused, headings, shown } = require("./browser.js");
const { catalogue, cell, reportOf, small } = require("./reports.js");

const large = reportOf("large", { cells: Array.from({ length: 10000 }, (_, n) => cell(`case-${n}`, "bash 1", 2)) });

module.exports = (browser) => {
  test("any set of columns can be chosen, and differences are among just those", async (t) => {
    const page = await browser.open(t, small);
    await page.check("#differences");
    assert.deepEqual(await shown(page), ["changed", "by-shell", "by-build", "by-shell-on-github"]);
    await choose(page, "shell", "bash 5.2", "zsh 5.9");
    assert.deepEqual(await headings(page), ["bash 5.2 linux", "zsh 5.9 linux"]);
    assert.deepEqual(await shown(page), ["by-shell", "by-shell-on-github"]);
    await choose(page, "shell", "bash 5.2", "zsh 5.9", "pwsh, every build");
    assert.deepEqual(await headings(page), ["pwsh 7.5.1 linux", "pwsh 7.6.6 linux"]);
    assert.deepEqual(await shown(page), ["by-build"]);
    await choose(page, "shell", "pwsh 7.5.1", "bash 5.2");
    assert.deepEqual(await shown(page), ["changed"]);
    await page.click("#clear");
    await page.check("#differences");
    await choose(page, "via", "github-actions", "github-actions-shell");
    assert.deepEqual(await shown(page), ["by-via"]);
  });

  test("failures that became success have a filter of their own", async (t) => {
    const page = await browser.open(t, small, "#?shell=pwsh");
    await page.selectOption("#only", "losses");
    assert.deepEqual(await shown(page), ["changed", "lost", "by-build"]);
    await page.selectOption("#only", "hidden");
    assert.deepEqual(await shown(page), ["lost", "by-build"]);
  });

  test("search finds texts, hosts, builds and switches, and shows just those results", async (t) => {
    const page = await browser.open(t, catalogue, "#?q=tee-HIDES");
    assert.ok((await shown(page)).includes("tee-hides-failure"));
    const viasOf = (id) => page.locator(`#topics tbody:has(a[data-case="${id}"]) .via`).allTextContents();
    const columnsOf = async (id) =>
      page.locator(`#topics table:has(a[data-case="${id}"]) thead th[title]`).evaluateAll((all) => all.map(({ title }) => title));
    await page.fill("#search", "github actions");
    assert.deepEqual(await viasOf("step-pipes-to-tee"), ["github-actions", "github-actions-shell"]);
    await page.fill("#search", "7.5.1");
    assert.deepEqual(await columnsOf("program-exits-2"), ["pwsh 7.5.1"]);
    await page.fill("#search", "PowerShell 5.1 -Command");
    assert.deepEqual(await viasOf("program-exits-2"), ["command"]);
    assert.deepEqual(await page.locator('#topics tbody:has(a[data-case="program-exits-2"]) .value').allTextContents(), ["(1 !)"]);
    await page.fill("#search", "pipefail");
    assert.deepEqual((await shown(page)).filter((id) => /^(program-tee-pipefail|lone-program)$/.test(id)), ["program-tee-pipefail"]);
    await page.fill("#search", "no-such-word");
    assert.match(await page.innerText("#topics"), /^No case matches/);
  });

  test("of 10,000 cases only a page is drawn, and search still finds the last", async (t) => {
    const page = await browser.open(t, large);
    assert.equal((await shown(page)).length, 500);
    await page.click("#more");
    assert.equal((await shown(page)).length, 1000);
    assert.equal(await focused(page), "case-500");
    await page.fill("#search", "case-9999");
    assert.deepEqual(await shown(page), ["case-9999"]);
  });
};
