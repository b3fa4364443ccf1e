// One case in full: its texts, its cure, its results, and the command that repeats one.
import { addressOf, caseLink, filtersOf, WHOLE } from "./address.js";
import { buildName, buildNames, cases, data, groups } from "./data.js";
import { chip, cite, copyButton, make, prose } from "./dom.js";
import { KEYS, meaning, PROBE } from "./guide.js";

/** @import {View} from "./address.js" */
/** @import {Case, Cure, Edit, Entry} from "./data.js" */
/** @import {Child} from "./dom.js" */

const LINE_TAGS = new Map([["-", "del"], ["+", "ins"]]);

/** @type {(keys: string) => HTMLElement} */
const keyLabel = (keys) =>
  make("p", { className: "key" }, keys.split(", ").map((key) => (KEYS.has(key) ? `${key} (${KEYS.get(key)})` : key)).join(", "));

/** @type {(intent: string) => string} */
const intentOf = (intent) => (/\d/.test(intent) ? ` The caller should get ${intent}.` : ` The agent should ${intent}.`);

/** @type {(edit: Edit) => Child[]} */
function diff({ keys, lines, clipboard }) {
  const shown = lines.map(({ sign, parts }) => make(LINE_TAGS.get(sign) ?? "span", {},
    `${sign} `, parts.map(({ isChanged, text }) => (isChanged ? make("mark", {}, text) : text))));
  const copy = clipboard !== undefined && copyButton(`Copy the cure for ${keys}`, () => clipboard);
  return [keyLabel(keys), make("pre", { className: "diff" }, shown), copy];
}

/** Names the builds and vias of `some`. @type {(some: Entry[], all: Entry[]) => string[]} */
function places(some, all) {
  const vias = groups(some, (entry) => entry.via).map((own) => ({
    via: own[0].via,
    builds: buildNames(own, all.filter((entry) => entry.via === own[0].via)),
  }));
  return groups(vias, ({ builds }) => builds).map((same) => `${same[0].builds} via ${same.map(({ via }) => via).join(", ")}`);
}

/** @type {(cure: Cure, entries: Entry[], filters: string) => Child[]} */
function cureOf({ id, key, about, edits }, entries, filters) {
  if (!edits) return [make("p", {}, id === "none" ? "No cure is known." : `The cure is the case ${id}, which these records do not hold.`)];
  // Records can hold two texts under one id, and a selection can leave the cure's own row out.
  const own = [...cases.values()].find((item) => item.key.join() === key?.join());
  const results = own?.entries ?? [];
  const lost = results.filter((entry) => entry.loss);
  const losing = entries.filter((entry) => entry.loss).flatMap(({ column }) => [data.columns[column].shell, data.columns[column].dialect]);
  /** The edits for the shells that lose the code come first. @type {(edit: Edit) => number} */
  const rank = (edit) => (edit.keys.split(", ").some((name) => losing.includes(name)) ? 0 : 1);
  return [
    make("p", {}, about, " ", own && ["Its results are in ", caseLink(own.id, filters), "."]),
    ...edits.toSorted((a, b) => rank(a) - rank(b)).flatMap(diff),
    !edits.length && make("p", {}, "The text stays the same. What changes is how it is run",
      results.length ? `: ${places(results, results).join("; ")}.` : "."),
    lost.length > 0 && make("p", {}, `The cure itself loses the code on ${places(lost, results).join("; ")}.`),
  ];
}

/** @type {(same: Entry[], all: Entry[]) => HTMLElement} */
function result(same, all) {
  const [first] = same;
  return make("li", {}, chip(first), make("div", {},
    places(same, all).map((place) => make("div", {}, place)),
    make("small", {}, meaning(first), " ", first.note, " ", cite(first.source))));
}

/** @type {(item: Case, chosen: Entry) => Child[]} */
function repeater(item, chosen) {
  const options = item.entries.map((entry) =>
    make("option", { selected: entry === chosen }, `${buildName(data.columns[entry.column])} via ${entry.via}: ${chip(entry).textContent}`));
  const picker = make("select", { id: "repeat-result" }, options);
  const output = make("div", {});
  picker.onchange = () => {
    const { column, repeat } = item.entries[picker.selectedIndex];
    const { path, title, origin } = data.columns[column];
    const hint = path
      ? ["Put the path of ", title, " in place of ", make("code", {}, path), ". Another build can give another code."]
      : [origin === "cited" && "Run this on Windows."];
    output.replaceChildren(make("pre", { id: "repeat" }, repeat), make("p", {}, hint), copyButton("Copy the command", () => repeat));
  };
  picker.onchange();
  return [make("label", {}, "The result to repeat ", picker), output];
}

/** @type {(item: Case, view: View, chosen: Entry) => HTMLElement} */
export function caseDetails(item, view, chosen) {
  const results = groups(item.entries, (entry) => [entry.kind, entry.text, entry.note, entry.source?.text].join());
  const stubs = Object.entries(item.stubs).map(([program, code]) =>
    make("p", {}, make("code", {}, program), ` is replaced by a stand-in that exits with ${code}.`));
  return make("div", {},
    make("p", {}, item.about, item.intent && intentOf(item.intent), " ", cite(item.source)),
    item.texts.flatMap(([keys, text]) => [keyLabel(keys), make("pre", {}, text.trimEnd())]),
    item.texts.some(([, text]) => text.includes("exitwith")) && make("p", {}, prose(PROBE)),
    stubs,
    item.cure && [make("h3", {}, "Cure"), ...cureOf(item.cure, item.entries, filtersOf(view))],
    make("h3", {}, "Results"),
    make("ul", {}, results.map((same) => result(same, item.entries))),
    make("h3", {}, "Run it yourself"),
    repeater(item, chosen));
}

/** @type {(id: string) => HTMLElement} */
export const unknownCase = (id) => make("div", {},
  make("p", {}, "This page has no case named ", make("code", {}, id), ". It may have been renamed, or left out of these records."),
  make("p", {}, make("a", { href: addressOf({ ...WHOLE, search: id.replaceAll("-", " ") }) }, "Search for its words")));
