// Which cases and results a view shows.
import { columnKey, data, distinct, groups, shellName, viaNames } from "./data.js";

/** @import {Case, Column, Entry, Topic} from "./data.js" */
/** @import {View} from "./address.js" */
/** @typedef {{item: Case, entries: Entry[]}} Match */

/** What each value of `only` asks of a result. @type {Map<string, (entry: Entry) => boolean>} */
export const ONLY = new Map([
  ["hidden", (entry) => entry.loss === "hidden"],
  ["losses", (entry) => Boolean(entry.loss)],
  ["failed", (entry) => entry.kind === "failed"],
]);

/** @type {(text: string) => string[]} */
const wordsOf = (text) => text.toLowerCase().split(/\s+/).filter(Boolean);

/**
 * What stands for a name by itself: the whole, its first word, and its version. `7.5` finds 7.5.1,
 * but `5.1` does not. Its other words, as in `dash-0.5.12-pipefail`, are more likely meant of a text.
 * @type {(text: string) => string[]}
 */
const termsOf = (text) =>
  wordsOf(text).flatMap((name) => [name, name.split(/[-@]/)[0], ...(name.match(/(\d+\.\d+)[.\d]*/) ?? [])]);

const viaTerms = new Map(viaNames.map((via) => [via, termsOf(via)]));
const columnTerms = data.columns.map((column) =>
  termsOf(`${column.shell} ${column.title} ${column.origin} ${column.dialect === "ps" ? "powershell" : ""}`));
const allTerms = new Set([...viaTerms.values(), ...columnTerms].flat());

/** Tells whether `word`, one of `words`, names the shell, build or via of a result. @type {(word: string, words: string[]) => (entry: Entry) => boolean} */
function namedBy(word, words) {
  // PowerShell's -Command and -File are the vias of those names.
  const bare = word.replace(/^-(?=command|file)/, "");
  const isHalfTyped = bare.length > 3 && !allTerms.has(bare);
  /** @type {(term: string) => boolean} */
  const fits = (term) => (isHalfTyped ? term.startsWith(bare) : term === bare);
  const columns = columnTerms.map((terms) => terms.some(fits));
  const vias = new Set(viaNames.filter((via) => {
    const [first, ...rest] = via.toLowerCase().split(/[-@]/);
    return viaTerms.get(via)?.some(fits) || (words.includes(first) && rest.some((part) => part.startsWith(word)));
  }));
  return ({ column, via }) => columns[column] || vias.has(via) || String(data.columns[column].labels?.[via] ?? "").toLowerCase() === word;
}

/** @type {Map<Case, string>} */
const searchTexts = new Map(data.topics.flatMap((topic) => topic.cases.map((item) => {
  const results = distinct(item.entries.flatMap((entry) => [entry.text, entry.note]));
  return [item, [item.id, item.about, topic.title, ...item.texts.flat(), ...results].join("\n").toLowerCase()];
})));

/**
 * A word that names some results of a case keeps just those. Any other must be in the case's text.
 * @type {(search: string) => (item: Case, entries: Entry[]) => Entry[]}
 */
function searchFor(search) {
  const words = wordsOf(search).map((word, _, all) => ({ word, names: namedBy(word, all) }));
  return (item, entries) => {
    const missing = words.filter(({ word }) => !searchTexts.get(item)?.includes(word));
    const naming = words.filter(({ names }) => entries.some(names));
    if (!missing.every((word) => naming.includes(word))) return [];
    const named = entries.filter((entry) => naming.every(({ names }) => names(entry)));
    return named.length || missing.length ? named : entries;
  };
}

/** @type {(view: View, column: Column) => boolean} */
export const isChosen = (view, column) => view.shells.includes(shellName(column)) || view.shells.includes(columnKey(column));

/**
 * Shells are compared on each via. Vias are compared on each shell if several were chosen, or if
 * only one shell was. Choosing only vias compares only them.
 * @type {(view: View) => ("via" | "column")[]}
 */
export function heldFixed(view) {
  const chosen = data.columns.filter((column) => isChosen(view, column)).length;
  if ((chosen || data.columns.length) === 1) return ["column"];
  if (view.vias.length < 2) return ["via"];
  return chosen ? ["via", "column"] : ["column"];
}

/** @type {(entries: Entry[], fixed: "via" | "column") => boolean} */
function disagree(entries, fixed) {
  const known = entries.filter((entry) => !["?", "skip"].includes(entry.value));
  return groups(known, (entry) => entry[fixed]).some((same) => same.some((entry) => entry.value !== same[0].value));
}

/** @type {(view: View) => {topic: Topic, matches: Match[]}[]} */
export function select(view) {
  const columns = data.columns.map((column) => !view.shells.length || isChosen(view, column));
  /** @type {(entry: Entry) => boolean} */
  const isShown = (entry) => columns[entry.column] && (!view.vias.length || view.vias.includes(entry.via));
  const search = searchFor(view.search);
  const isWanted = ONLY.get(view.only) ?? (() => true);
  const fixed = heldFixed(view);
  return data.topics.map((topic) => ({
    topic,
    matches: topic.cases
      .map((item) => ({ item, entries: search(item, item.entries.filter(isShown)) }))
      .filter(({ entries }) => entries.some(isWanted))
      .filter(({ entries }) => !view.differences || fixed.some((key) => disagree(entries, key))),
  })).filter(({ matches }) => matches.length);
}

/** The shells and vias that an address names and this page lacks. @type {(view: View) => string[]} */
export function strangers(view) {
  const known = data.columns.flatMap((column) => [shellName(column), columnKey(column)]);
  return [...view.shells.filter((shell) => !known.includes(shell)), ...view.vias.filter((via) => !viaNames.includes(via))];
}
