// The records, as src/report/html/data.rs writes them.

/** @typedef {{text: string, isLink: boolean}} Source */
/** @typedef {{shell: string, version: string, title: string, origin: string, date?: string, dialect?: string, labels?: Record<string, string>, path?: string}} Column */
/** @typedef {{column: number, via: string, kind: string, value: string, text: string, loss?: string, note?: string, source?: Source, repeat: string}} Entry */
/** @typedef {{keys: string, lines: {sign: string, parts: {isChanged: boolean, text: string}[]}[], clipboard?: string}} Edit */
/** @typedef {{id: string, key?: string[], about?: string, edits?: Edit[]}} Cure */
/** @typedef {{id: string, key: string[], about?: string, intent?: string, cure?: Cure, source?: Source, texts: [string, string][], stubs: Record<string, number>, entries: Entry[]}} Case */
/** @typedef {{title?: string, cases: Case[]}} Topic */
/** @typedef {{sentences: string[], columns: {column: number, via: string, label: string}[], rows: {id: string, label: string}[]}} Opening */

/** @type {{opening?: Opening, columns: Column[], vias: {name: string, about?: string, source?: Source}[], topics: Topic[], gaps: string[]}} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @type {<T>(items: T[]) => T[]} */
export const distinct = (items) => [...new Set(items)];

/** @type {<T>(items: T[], key: (item: T) => unknown) => T[][]} */
export const groups = (items, key) => [...Map.groupBy(items, key).values()];

export const cases = new Map(data.topics.flatMap((topic) => topic.cases).map((item) => [item.id, item]));
export const allEntries = [...cases.values()].flatMap((item) => item.entries);
export const viaNames = distinct(allEntries.map((entry) => entry.via));

/** The shell without its version: "pwsh", or "Git Bash". @type {(column: Column) => string} */
export const shellName = (column) => (column.version ? column.shell : column.title);

/** Names a column in the address. @type {(column: Column) => string} */
export const columnKey = (column) => `${column.title} ${column.origin}`.trim();

/** The build, and its system where the build alone could mislead. @type {(column: Column) => string} */
export function buildName(column) {
  if (column.origin === "Wine") return `${column.title} under Wine`;
  const hasTwin = data.columns.some((other) => other !== column && other.title === column.title && other.origin !== "Wine");
  return hasTwin ? `${column.title} on ${column.origin}` : column.title;
}

/** Names the builds of `some`, or only their shell where `all` has no other build of it. @type {(some: Entry[], all: Entry[]) => string} */
export function buildNames(some, all) {
  /** @type {(entries: Entry[]) => Column[]} */
  const columnsOf = (entries) => distinct(entries.map((entry) => entry.column)).sort((a, b) => a - b).map((index) => data.columns[index]);
  const known = columnsOf(all);
  return groups(columnsOf(some), shellName).flatMap((builds) => {
    const name = shellName(builds[0]);
    const isWhole = builds.length > 1 && builds.length === known.filter((column) => shellName(column) === name).length;
    return isWhole ? [`${name} (${builds.length} builds)`] : builds.map(buildName);
  }).join(", ");
}
