// The reports that the tests open.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const FOLDER = path.resolve("target/page");
fs.rmSync(FOLDER, { recursive: true, force: true });
fs.mkdirSync(FOLDER, { recursive: true });

function report(name, ...words) {
  const file = `${FOLDER}/${name}.html`;
  execFileSync(process.env.EXITPROOF, ["report", ...words, "--format", "html", "--out", file]);
  return file;
}

function reportOf(name, record) {
  const file = `${FOLDER}/${name}.json`;
  fs.writeFileSync(file, JSON.stringify({ format: 1, os: "linux", date: "2026-01-01", ...record }));
  return report(name, file);
}

function cell(id, build, code, via = "command") {
  const [shell, version] = build.split(" ");
  return { case: id, shell, version, via, status: "pass", code };
}

const BUILDS = ["bash 5.2", "zsh 5.9", "pwsh 7.5.1", "pwsh 7.6.6"];
const [UNSET, NAMED] = ["github-actions", "github-actions-shell"];
/** The codes of a case on each of BUILDS, by one via. */
const CODES = [
  ["kept", "command", [2, 2, 2, 2]],
  ["changed", "command", [2, 2, 1, 1]],
  ["lost", "command", [0, 0, 0, 0]],
  ["by-shell", "command", [2, 3, 2, 2]],
  ["by-build", "command", [2, 2, 0, 2]],
  ["by-via", UNSET, [0, 0]],
  ["by-via", NAMED, [2, 2]],
  ["by-shell-on-github", UNSET, [2, 3]],
  ["by-shell-on-github", NAMED, [2, 3]],
];
const OWN = {
  lost: { cure: "kept", source: "https://example.invalid/", run: [["posix", "cd app\nexitwith 2 | tee log"], ["ps", "exitwith 2"]] },
  kept: { run: [["cmd", "exitwith 2"], ["posix", "cd app\nset -o pipefail; exitwith 2 | tee log"], ["ps", "exitwith 2"]] },
  changed: { cure: "none", stubs: { cargo: 2 } },
};

/** A team's own records, which are small enough to know each answer. */
const small = reportOf("small", {
  shells: BUILDS.map((build) => build.split(" ")).map(([name, version]) => ({ name, version, dialect: name === "pwsh" ? "ps" : "posix" })),
  cases: [...new Set(CODES.map(([id]) => id))].map((id) => ({ id, about: "A step.", intent: { code: 2 }, run: [["all", `${id}-text`]], ...OWN[id] })),
  cells: CODES.flatMap(([id, via, codes]) => codes.map((code, index) => cell(id, BUILDS[index], code, via))),
});

module.exports = { catalogue: report("catalogue", "records"), cell, FOLDER, report, reportOf, small };
