// What the page tells a newcomer, and what can be copied from it.
const assert = require("node:assert/strict");
const { execFileSync, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const { focused, pasted, shown, titled } = require("./browser.js");
const { catalogue, cell, FOLDER, report, reportOf, small } = require("./reports.js");

const MARKUP = `</script><img src=x onerror="document.title='run'"> 한글 '%?&+#`;
const hostile = reportOf("hostile", {
  cases: [
    { id: MARKUP, about: MARKUP, topic: MARKUP, cure: "constructor", source: "javascript:document.title='run'", run: [[MARKUP, MARKUP]] },
    { id: "constructor", topic: MARKUP, about: MARKUP, run: [[MARKUP, `<img>\n\t${MARKUP}`]] },
  ],
  cells: [MARKUP, "constructor"].map((id) => ({ ...cell(id, "", 2, MARKUP), shell: MARKUP, version: MARKUP })),
});

const hooks = reportOf("hooks", {
  cases: [
    { id: "leaky", intent: "block", cure: "tight", run: [["matcher", "Bash"], ["handler", "first"]] },
    { id: "tight", intent: "block", run: [["handler", "first"], ["handler", "second\n"]], files: { "gate.cmd": "exit 2\r\n" } },
  ],
  cells: ["leaky", "tight"].map((id) => ({ ...cell(id, "sh 1", 0), verdict: "allow" })),
});

/** The catalogue's records, but with a pwsh that passes the first row's code on. */
function contradicted() {
  const record = JSON.parse(fs.readFileSync("records/pwsh-7.6.6-linux.json", "utf8"));
  record.cells.find((one) => one.case === "program-exits-2").code = 2;
  fs.writeFileSync(`${FOLDER}/contradicted.json`, JSON.stringify(record));
  return report("contradicted", "records", `${FOLDER}/contradicted.json`);
}

/** A real record of a matrix that has no default name. */
function recorded() {
  fs.writeFileSync(`${FOLDER}/our gates.toml`, "[[case]]\nid = 'gate'\nshells = 'bash'\nrun.posix = 'exitwith 3'\nexpect = 3\n");
  execFileSync(process.env.EXITPROOF, ["record", "--matrix", "our gates.toml", "--shell", "bash", "--out", "gates"], { cwd: FOLDER });
  return report("gates", `${FOLDER}/gates`);
}

const otherwise = contradicted();
const gates = recorded();
const selected = report("selected", `${FOLDER}/small.json`, "--filter", "lost");

module.exports = (browser) => {
  test("the page opens with the founding table, and explains each word and mark", async (t) => {
    const page = await browser.open(t, catalogue, "#lone-program?q=program-exits-2");
    assert.equal(await page.locator("#opening p").count(), 3);
    assert.deepEqual(await page.locator("#opening tbody tr").first().locator(".value").allTextContents(), ["2", "1 !", "0 !!", "(1 !)", "(0 !!)"]);
    const header = await page.textContent("header");
    for (const words of ["exitwith stands for your own program", "blank the case has no", "skip not run", "allow the agent", "block the agent", "(2) cited", "? neither"]) {
      assert.ok(header.includes(words), words);
    }
    const details = await page.innerText("dialog");
    for (const words of ["exitwith stands for your own program", "posix (bash, dash", "ps (PowerShell)", "A failure became a success", "Neither observed nor cited"]) {
      assert.ok(details.includes(words), words);
    }
  });

  test("the opening says only what the records bear out", async (t) => {
    assert.doesNotMatch(await (await browser.open(t, otherwise, "#?q=own-exit")).textContent("#opening"), /PowerShell/);
    const page = await browser.open(t, small);
    assert.match(await page.textContent("#opening"), /for 7 cases on 3 shells\.A failure becomes a success in 3 cases\.$/);
    assert.doesNotMatch(await page.textContent("#legend"), /agent|cited/);
  });

  test("the keyboard alone reaches a cure, shown as a diff, and copies it", async (t) => {
    const page = await browser.open(t, small);
    await page.keyboard.press("/");
    await page.keyboard.type("lost");
    const tabTo = async (name) => {
      for (let stops = 0; (await focused(page)) !== name; stops++) {
        assert.ok(stops < 12, `Tab does not reach ${name}`);
        await page.keyboard.press("Tab");
      }
      await page.keyboard.press("Enter");
    };
    await tabTo("lost");
    await titled(page, "lost");
    assert.deepEqual(await page.locator(".diff > *").allTextContents(), ["  cd app", "- exitwith 2 | tee log", "+ set -o pipefail; exitwith 2 | tee log"]);
    assert.deepEqual(await page.locator("ins mark").allTextContents(), ["set -o pipefail; "]);
    await tabTo("Copy the cure for posix");
    assert.equal(await pasted(page), "cd app\nset -o pipefail; exitwith 2 | tee log");
  });

  test("a hook's cure shows each setting that it adds or drops, and no cure is invented", async (t) => {
    const page = await browser.open(t, hooks, "#leaky");
    assert.deepEqual(await page.locator(".diff > *").allTextContents(), ["- Bash", "  first", "+ second", "+ ", "+ exit 2\\r"]);
    assert.deepEqual(await page.locator(".copy button").allTextContents(), ["Copy the cure for handler", "Copy the cure for gate.cmd", "Copy the command"]);
    assert.match(await page.innerText("dialog"), /The agent should block\..*The cure itself loses the code on sh 1 via command/s);
    await page.getByRole("button", { name: "gate.cmd" }).click();
    // A text field makes CRLF a line feed, but it would keep the escape that is shown.
    assert.equal(await pasted(page), "exit 2\n");
    assert.match(await (await browser.open(t, small, "#changed")).innerText("dialog"), /cargo is replaced by a stand-in that exits with 2.*No cure is known/s);
  });

  test("a cure still shows where a selection leaves its own row out", async (t) => {
    const page = await browser.open(t, selected, "#lost");
    assert.deepEqual([await shown(page), await page.locator("ins mark").allTextContents()], [["lost"], ["set -o pipefail; "]]);
    assert.equal(await page.locator("dialog a[data-case]").count(), 0);
  });

  test("the command under a result names that build", async (t) => {
    const page = await browser.open(t, small);
    await page.locator('#topics tbody:has(a[data-case="by-build"]) td').nth(3).click();
    assert.equal(await page.textContent("#repeat"), "exitproof run --exact --shell pwsh=/path/to/pwsh-7.6.6 --via command by-build");
    await page.selectOption("#repeat-result", "pwsh 7.5.1 via command: 0 !!");
    assert.match(await page.innerText("dialog"), /pwsh=\/path\/to\/pwsh-7\.5\.1 .*\s+Put the path of pwsh 7\.5\.1 in place/);
  });

  test("the copied command runs its cell on the build given, and on no other", async (t) => {
    const page = await browser.open(t, gates, "#gate");
    await page.getByRole("button", { name: "Copy the command" }).click();
    const command = await pasted(page);
    const env = { ...process.env, PATH: `${path.dirname(process.env.EXITPROOF)}:${process.env.PATH}` };
    const run = (text) => spawnSync("sh", ["-c", text], { cwd: FOLDER, env, encoding: "utf8" });
    assert.equal(run(command).status, 2);
    assert.match(run(command.replace(/\/path\/to\/\S+/, '"$(command -v bash)"')).stdout, /^1 passed, 0 failed/m);
  });

  test("markup stays text, in the page and through the address", async (t) => {
    const page = await browser.open(t, hostile);
    await page.click("#shell-picker summary");
    await page.check("#shell-picker input");
    await page.fill("#search", MARKUP);
    await page.click("#topics a");
    await page.reload();
    await titled(page, MARKUP);
    assert.deepEqual(await shown(page), [MARKUP, "constructor"]);
    assert.equal(await page.locator("img, a[href^='javascript']").count(), 0);
    await page.getByRole("button", { name: "Copy the cure" }).click();
    assert.equal(await pasted(page), `<img>\n\t${MARKUP}`);
  });
};
