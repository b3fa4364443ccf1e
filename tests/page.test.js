// The HTML report in a real browser. tools/test-page runs this.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const { after, before, test } = require("node:test");
const { pathToFileURL } = require("node:url");
const { chromium } = require(process.env.PLAYWRIGHT);

let browser;
before(async () => {
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
});
after(() => browser.close());

/** Opens the report of `records`, and fails the test on any script error or request. */
async function open(t, records, options = {}, hash = "") {
  const file = "target/page/page.html";
  execFileSync(process.env.EXITPROOF, ["report", records, "--format", "html", "--out", file]);
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, offline: true, ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().startsWith("file:") || faults.push(request.url()));
  t.after(() => assert.deepEqual(faults, []));
  await page.goto(pathToFileURL(file).href + hash);
  return page;
}

function record(cases, cells) {
  fs.writeFileSync("target/page/record.json", JSON.stringify({ format: 1, os: "linux", cases, cells }));
  return "target/page/record.json";
}

const cell = (id, shell, code) => ({ case: id, shell, version: "1", via: "command", status: "pass", code });
const shown = (page) => page.locator("th.case a").allTextContents();

test("observed, cited and unknown values differ in their text", async (t) => {
  const page = await open(t, "records");
  const row = page.locator("tbody", { has: page.getByRole("link", { name: "last-command-wins", exact: true }) });
  for (const [kind, text] of [["observed", "0 !!"], ["cited", "(0 !!)"], ["unknown", "?"]]) {
    assert.equal(await row.locator(`.value.${kind}`).first().textContent(), text);
  }
  await page.screenshot({ path: "target/page/light.png" });
});

test("search and each filter narrow the cases", async (t) => {
  const cases = ["kept", "lost", "mixed"].map((id) => ({ id, intent: { code: 2 }, run: [["all", `${id}-text`]] }));
  const cells = [["kept", 2, 2], ["lost", 0, 0], ["mixed", 2, 1]].flatMap(([id, a, b]) => [cell(id, "bash", a), cell(id, "pwsh", b)]);
  const page = await open(t, record(cases, [...cells, { ...cell("kept", "bash", 2), via: "file" }]));
  await page.check("#losses");
  assert.deepEqual(await shown(page), ["lost", "mixed"]);
  await page.selectOption("#shell", "bash");
  assert.deepEqual(await shown(page), ["lost"]);
  await page.selectOption("#shell", "");
  await page.uncheck("#losses");
  await page.check("#differences");
  assert.deepEqual(await shown(page), ["mixed"]);
  await page.uncheck("#differences");
  await page.fill("#search", "LOST-text");
  assert.deepEqual(await shown(page), ["lost"]);
  await page.fill("#search", "");
  await page.selectOption("#via", "file");
  assert.deepEqual(await shown(page), ["kept"]);
});

test("the keyboard alone reaches a case, its cure and the way back", async (t) => {
  const page = await open(t, "records", { colorScheme: "dark" });
  await page.screenshot({ path: "target/page/dark.png" });
  await page.keyboard.press("/");
  await page.keyboard.type("tee-hides");
  for (let stops = 0; stops < 6; stops++) await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.waitForSelector("dialog[open]");
  const details = await page.locator("dialog").innerText();
  assert.match(details, /Cure\s+log-without-pipe/);
  assert.match(details, /exitproof run --exact --shell bash --via command tee-hides-failure/);
  await page.screenshot({ path: "target/page/details.png" });
  await page.keyboard.press("Escape");
  await page.waitForFunction(() => !location.hash);
  assert.equal(await page.evaluate(() => document.activeElement.textContent), "tee-hides-failure");
});

test("a link opens its case, and a phone does not scroll sideways", async (t) => {
  const page = await open(t, "records", { viewport: { width: 375, height: 750 } }, "#program-exits-2");
  assert.equal(await page.locator("dialog[open] h2").textContent(), "program-exits-2");
  await page.screenshot({ path: "target/page/phone-details.png" });
  await page.keyboard.press("Escape");
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await page.screenshot({ path: "target/page/phone.png" });
});

test("markup stays text", async (t) => {
  const id = `</script><img src=x onerror="document.title='run'"> 한글 '%`;
  const entry = { id, about: id, topic: id, source: "javascript:document.title='run'", run: [[id, id]] };
  const page = await open(t, record([entry], [cell(id, id, 2)]));
  assert.deepEqual(await shown(page), [id]);
  await page.click("th.case a");
  assert.equal(await page.locator("dialog[open] h2").textContent(), id);
  assert.equal(await page.locator("img, a[href^='javascript']").count(), 0);
});

test("of 10,000 cases only a page is drawn, and search still finds the last", async (t) => {
  const page = await open(t, record([], Array.from({ length: 10000 }, (_, n) => cell(`case-${n}`, "bash", 2))));
  assert.equal((await shown(page)).length, 400);
  await page.click("#more");
  assert.equal((await shown(page)).length, 800);
  await page.fill("#search", "case-9999");
  assert.deepEqual(await shown(page), ["case-9999"]);
});
