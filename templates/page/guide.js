// What a newcomer needs: the opening answer, the marks, and the words.
import { caseLink } from "./address.js";
import { allEntries, buildName, cases, data, distinct, groups, shellName } from "./data.js";
import { byId, chip, cite, counted, make, prose } from "./dom.js";

/** @import {Entry, Opening} from "./data.js" */
/** @import {Child} from "./dom.js" */

export const PROBE = "`exitwith` stands for your own program: `exitwith 2` is a real process that exits with 2.";

/** What the key of a text means. */
export const KEYS = new Map([
  ["posix", "bash, dash, zsh and the other POSIX shells"],
  ["ps", "PowerShell"],
  ["cmd", "cmd.exe"],
  ["csh", "csh and tcsh"],
  ["nu", "Nushell"],
  ["all", "every shell"],
  ["handler", "a hook, as it stands in the agent's settings"],
]);

/** Each mark, with an example of it. @type {{sample: Pick<Entry, "kind" | "text" | "loss">, means: string, has: (entry: Entry) => boolean}[]} */
const MARKS = [
  { sample: { kind: "observed", text: "1 !", loss: "changed" }, means: "the code changed", has: (e) => e.loss === "changed" },
  { sample: { kind: "observed", text: "0 !!", loss: "hidden" }, means: "a failure became a success", has: (e) => e.loss === "hidden" },
  { sample: { kind: "observed", text: "block" }, means: "the agent stops the action", has: (e) => e.value === "block" },
  { sample: { kind: "observed", text: "allow" }, means: "the agent lets the action through", has: (e) => e.value === "allow" },
  { sample: { kind: "observed", text: "ask" }, means: "the agent asks the user", has: (e) => e.value === "ask" },
  { sample: { kind: "observed", text: "unknown" }, means: "exitproof cannot tell what the agent does", has: (e) => e.value === "unknown" },
  { sample: { kind: "observed", text: "timeout" }, means: "it was stopped when its time ran out", has: (e) => e.value === "timeout" },
  { sample: { kind: "observed", text: "SIGTERM" }, means: "a signal killed the shell", has: (e) => /^sig/i.test(e.value) },
  { sample: { kind: "failed", text: "1 FAIL" }, means: "not what the case expects", has: (e) => e.text.endsWith(" FAIL") },
  { sample: { kind: "failed", text: "error" }, means: "it could not be run or judged", has: (e) => /error$/i.test(e.text) },
  { sample: { kind: "observed", text: "2 ~" }, means: "observed, but no test asserts it", has: (e) => e.text.endsWith("~") },
  { sample: { kind: "cited", text: "2" }, means: "cited from a source, not observed", has: (e) => e.kind === "cited" },
  { sample: { kind: "unknown", text: "?" }, means: "neither observed nor cited", has: (e) => e.kind === "unknown" },
  { sample: { kind: "observed", text: "skip" }, means: "not run, because something that it needs was missing or ruled out", has: (e) => e.value === "skip" },
];

/** A result's marks in words. @type {(entry: Entry) => string} */
export function meaning(entry) {
  const words = MARKS.filter(({ has }) => has(entry)).map(({ means }) => means).join("; ");
  return words && `${words[0].toUpperCase()}${words.slice(1)}.`;
}

/** @type {(opening: Opening) => HTMLElement[]} */
function founding({ sentences, columns, rows }) {
  const builds = groups(columns, ({ column }) => column).map((own) =>
    make("th", { scope: "colgroup", colSpan: own.length }, buildName(data.columns[own[0].column])));
  const body = rows.map(({ id, label }) => make("tr", {},
    make("th", { scope: "row" }, caseLink(id, "", label)),
    columns.map(({ column, via }) =>
      make("td", {}, cases.get(id)?.entries.filter((entry) => entry.column === column && entry.via === via).map(chip)))));
  const head = make("thead", {},
    make("tr", {}, make("td", { rowSpan: 2 }), builds),
    make("tr", {}, columns.map(({ label }) => make("th", { scope: "col" }, make("small", {}, label)))));
  return [
    make("div", {}, sentences.map((sentence) => make("p", {}, prose(sentence)))),
    make("table", { ariaLabel: "The code that reaches the caller" }, head, make("tbody", {}, body)),
  ];
}

/** The opening of any other records. @type {() => HTMLElement} */
function summary() {
  /** @type {(has: (entry: Entry) => boolean) => string} */
  const casesWith = (has) => counted([...cases.values()].filter((item) => item.entries.some(has)).length, "case");
  const shells = counted(distinct(data.columns.map(shellName)).length, "shell");
  // Without an intent, nothing tells whether a failure was lost.
  const hasIntent = [...cases.values()].some((item) => item.intent);
  return make("div", {},
    make("p", {}, `This page shows which exit code reaches the caller, for ${counted(cases.size, "case")} on ${shells}.`),
    hasIntent && make("p", {}, `A failure becomes a success in ${casesWith((entry) => entry.loss === "hidden")}.`),
    allEntries.some((entry) => entry.kind === "failed") &&
      make("p", {}, `A check failed or could not run in ${casesWith((entry) => entry.kind === "failed")}.`));
}

/** @type {(title: string, terms: [string, Child[]][]) => HTMLElement[]} */
const definitions = (title, terms) =>
  terms.length ? [make("h2", {}, title), make("dl", {}, terms.flatMap(([term, words]) => [make("dt", {}, term), make("dd", {}, words)]))] : [];

export function drawGuide() {
  const texts = [...cases.values()].flatMap((item) => item.texts);
  byId("opening").append(...(data.opening ? founding(data.opening) : [summary()]));
  byId("primer").append(...prose(
    "A case is one short script, and a via is how it reaches the shell: as an argument, as a file, or through a CI system or an agent. " +
    "Each value is what the caller got. Choose a case for its text and its cure. " +
    (texts.some(([, text]) => text.includes("exitwith")) ? PROBE : "")));
  byId("legend").append(
    ...MARKS.filter(({ has }) => allEntries.some(has)).map(({ sample, means }) => make("li", {}, chip(sample), " ", means)),
    make("li", {}, make("span", { className: "value" }, "blank"), " the case has no result for that shell and via"));

  const keys = new Set(texts.flatMap(([key]) => key.split(", ")));
  byId("guide").append(
    ...(data.gaps.length ? [make("h2", {}, "Not checked"), make("ul", {}, data.gaps.map((gap) => make("li", {}, gap)))] : []),
    ...definitions("Shells", data.columns.map((column) => {
      const where = column.origin === "Wine" ? "under Wine, not on Windows" : column.origin && `on ${column.origin}`;
      const observed = `${["Observed", where, column.date && `on ${column.date}`].filter(Boolean).join(" ")}.`;
      return [buildName(column), [column.date === undefined ? "Cited from documentation and published runs, not observed." : observed]];
    })),
    ...definitions("Vias", data.vias.map((via) => [via.name, [...prose(via.about ?? ""), " ", cite(via.source)]])),
    ...definitions("The labels of a case's texts", [...KEYS].filter(([key]) => keys.has(key)).map(([key, means]) => [key, [`The text for ${means}.`]])));
}
