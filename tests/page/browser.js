// A browser that opens reports, and what the tests ask of a page.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { pathToFileURL } = require("node:url");
const { chromium, firefox } = require(process.env.PLAYWRIGHT);
const { FOLDER } = require("./reports.js");

const DESKTOP = { width: 1400, height: 900 };
const PHONE = { width: 375, height: 700 };

class Browser {
  constructor(name) {
    this.name = name;
  }

  async launch() {
    // This channel drives a stock Firefox, by WebDriver BiDi.
    this.process = await (this.name === "firefox"
      ? firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX })
      : chromium.launch({ executablePath: process.env.CHROMIUM }));
  }

  close() {
    return this.process.close();
  }

  /** Opens `file`, and fails the test on any script error or request. */
  async open(t, file, hash = "", options = {}) {
    const page = await this.process.newPage({ viewport: DESKTOP, ...options });
    const complaints = [];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("request", (request) => request.url().startsWith("file:") || complaints.push(request.url()));
    t.after(async () => {
      await page.close();
      assert.deepEqual(complaints, []);
    });
    await page.goto(pathToFileURL(file).href + hash);
    return page;
  }

  screenshot(page, name) {
    return page.screenshot({ path: `${FOLDER}/${this.name}-${name}.png` });
  }
}

const shown = (page) => page.locator("#topics .name a").allTextContents();
const headings = async (page) =>
  (await page.locator("#topics thead th:not(.case, .via)").allTextContents()).map((text) => text.trim());
const focused = (page) => page.evaluate(() => document.activeElement.id || document.activeElement.textContent);
const titled = (page, title) =>
  page.waitForFunction((text) => document.querySelector("dialog[open] h2")?.textContent === text, title);
const closed = (page) =>
  page.waitForFunction(() => !document.querySelector("dialog[open]") && !/^#[^?]/.test(location.hash));

/** Ticks or unticks boxes of the shells' or the vias' list. */
async function choose(page, picker, ...labels) {
  await page.click(`#${picker}-picker summary`);
  for (const label of labels) await page.locator(`#${picker}-picker`).getByLabel(label, { exact: true }).click();
  await page.keyboard.press("Escape");
}

/** Whether the middle of `element` is in the window, with nothing over it. It runs in the page. */
function isInView(element) {
  const [{ left, top, width, height }] = element.getClientRects();
  return element.contains(document.elementFromPoint(left + width / 2, top + height / 2));
}

/** What the clipboard holds, found by pasting it as a user would. */
async function pasted(page) {
  await page.getByText("Copied.").first().waitFor();
  const field = await page.evaluateHandle(() => document.querySelector("#details-body").appendChild(document.createElement("textarea")));
  await field.focus();
  await page.keyboard.press("Control+v");
  await page.waitForFunction((element) => element.value, field);
  return field.inputValue();
}

async function assertAccessible(page, part = "html") {
  await page.evaluate(`${fs.readFileSync(`${process.env.AXE}/axe.min.js`, "utf8")}; 0`);
  const found = await page.evaluate(async (selector) => {
    const { violations } = await window.axe.run(selector, { resultTypes: ["violations"], rules: { "target-size": { enabled: true } } });
    return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
  }, part);
  assert.deepEqual(found, []);
}

module.exports = { assertAccessible, Browser, choose, closed, DESKTOP, focused, headings, isInView, pasted, PHONE, shown, titled };
