// The results: a table for each topic, or on a narrow screen a card for each case.
import { caseLink } from "./address.js";
import { buildName, buildNames, data, distinct, groups, shellName } from "./data.js";
import { chip, make } from "./dom.js";

/** @import {Case, Entry, Topic} from "./data.js" */
/** @import {Match} from "./select.js" */

/** The same width is in page.css. */
export const narrow = matchMedia("(max-width: 48rem)");

/** The result that each cell of a table shows. @type {WeakMap<Element, Entry>} */
export const entryOfCell = new WeakMap();

/** Tells each table how tall its headings are, so that the focus and the case's name stay below them. */
export const headSizes = new ResizeObserver((heads) => {
  for (const { target, contentRect } of heads) target.parentElement?.style.setProperty("--head", `${contentRect.height}px`);
});

/** Vias on which each shell gives the same share a line. @type {(entries: Entry[]) => {vias: string, entries: Entry[]}[]} */
function linesOf(entries) {
  const vias = groups(entries, (entry) => entry.via);
  const lines = groups(vias, (via) => via.map((entry) => `${entry.column}=${entry.kind}=${entry.text}`).join());
  return lines.map((line) => ({ vias: line.map((via) => via[0].via).join(", "), entries: line[0] }));
}

/** @type {(item: Case, filters: string) => HTMLElement} */
const caseHeading = (item, filters) => make("div", { className: "name" }, caseLink(item.id, filters), make("small", {}, item.about));

/** @type {(entry?: Entry) => HTMLElement} */
function cell(entry) {
  if (!entry) return make("td", {});
  const element = make("td", { className: "result" }, chip(entry));
  entryOfCell.set(element, entry);
  return element;
}

/** @type {(matches: Match[], filters: string, title: string) => HTMLElement} */
function grid(matches, filters, title) {
  const columns = distinct(matches.flatMap(({ entries }) => entries.map((entry) => entry.column))).sort((a, b) => a - b);
  const headings = columns.map((index) => {
    const column = data.columns[index];
    // A long version breaks after its hyphens, so that its column stays narrow.
    const version = column.version.split(/(?<=[-/])/).flatMap((part) => [part, make("wbr", {})]);
    return make("th", { scope: "col", title: buildName(column) },
      shellName(column), " ", make("small", {}, version), " ", make("small", {}, column.origin));
  });
  const head = make("thead", {}, make("tr", {},
    make("th", { className: "case", scope: "col" }, make("small", { ariaHidden: "true" }, title), "Case"),
    make("th", { className: "via", scope: "col" }, "Via"), headings));
  headSizes.observe(head);
  const bodies = matches.map(({ item, entries }) => make("tbody", {}, linesOf(entries).map((line, number, lines) => make("tr", {},
    number === 0 && make("th", { className: "case", scope: "rowgroup", rowSpan: lines.length }, caseHeading(item, filters)),
    make("th", { className: "via", scope: "row" }, line.vias),
    columns.map((column) => cell(line.entries.find((entry) => entry.column === column)))))));
  return make("table", { ariaLabel: title }, head, bodies);
}

/** Each value names its own builds, so it needs no column. @type {(match: Match, filters: string) => HTMLElement} */
function card({ item, entries }, filters) {
  const lines = linesOf(entries).flatMap((line) => [
    make("dt", {}, line.vias),
    ...groups(line.entries, (entry) => entry.kind + entry.text).map((same) =>
      make("dd", {}, chip(same[0]), make("span", {}, buildNames(same, line.entries)))),
  ]);
  return make("div", { className: "card" }, caseHeading(item, filters), make("dl", {}, lines));
}

/** @type {(topic: Topic, matches: Match[], filters: string) => HTMLElement} */
export function topicSection(topic, matches, filters) {
  const title = topic.title ?? "Cases";
  const body = narrow.matches ? matches.map((match) => card(match, filters)) : grid(matches, filters, title);
  return make("section", {}, make("h2", { className: "pinned" }, title), body);
}
