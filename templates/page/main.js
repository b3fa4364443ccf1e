// Keeps the page, the address and the history in step.
import { addressOf, currentView, filtersOf, WHOLE } from "./address.js";
import { caseDetails, unknownCase } from "./case.js";
import { cases } from "./data.js";
import { byId, counted, make } from "./dom.js";
import { setUpFilters, showFilters, viewOfFilters } from "./filters.js";
import { drawGuide } from "./guide.js";
import { entryOfCell, headSizes, narrow, topicSection } from "./results.js";
import { heldFixed, select, strangers } from "./select.js";

/** @import {View} from "./address.js" */
/** @import {Entry} from "./data.js" */
/** @import {Match} from "./select.js" */

/** How many cases are drawn at a time, so that a large record stays quick. */
const PAGE = 500;
const COMPARED = { via: "between shells, on the same via", column: "between vias, on the same shell" };

/** @type {HTMLDialogElement} */
const dialog = byId("details");

/** What an entry of the history keeps. `depth` counts the cases opened since the tables. */
let visit = { depth: 0, limit: PAGE };
/** The filters and the limit with which the results were last drawn. */
let drawn = { filters: "", limit: 0 };
/** @type {Match[]} */
let matches = [];
/** Where the focus returns when the dialog closes. @type {HTMLElement | undefined} */
let opener;
let isClosing = false;

/** @type {(id: string) => HTMLElement | null} */
const linkInResults = (id) => byId("topics").querySelector(`a[data-case="${CSS.escape(id)}"]`);

/** @type {(view: View) => void} */
function drawResults(view) {
  drawn = { filters: filtersOf(view), limit: visit.limit };
  const found = select(view);
  matches = found.flatMap((one) => one.matches);
  headSizes.disconnect();
  let room = visit.limit;
  const sections = found.flatMap(({ topic, matches }) => {
    const shown = matches.slice(0, room);
    room -= shown.length;
    return shown.length ? [topicSection(topic, shown, drawn.filters)] : [];
  });
  const notes = [
    ...strangers(view).map((name) => `The address names ${name}, which this page does not have.`),
    view.differences && `Differences are looked for ${heldFixed(view).map((key) => COMPARED[key]).join(", and ")}.`,
    !matches.length && "No case matches. Take a filter away, or clear them all.",
  ];
  byId("topics").replaceChildren(...notes.filter(Boolean).map((note) => make("p", { className: "pinned note" }, note)), ...sections);
  byId("count").value = `${matches.length.toLocaleString("en")} of ${counted(cases.size, "case")}`;
  byId("more").hidden = matches.length <= visit.limit;
}

/** @type {(view: View, clicked?: Entry) => void} */
function drawCase(view, clicked) {
  const item = cases.get(view.id);
  const shown = matches.find((match) => match.item === item)?.entries ?? item?.entries ?? [];
  const chosen = clicked ?? shown.find((entry) => entry.loss) ?? shown[0];
  byId("details-title").textContent = item ? item.id : "No such case";
  byId("details-body").replaceChildren(item ? caseDetails(item, view, chosen) : unknownCase(view.id));
  if (!dialog.open) {
    opener ??= linkInResults(view.id) ?? byId("search");
    dialog.showModal();
  }
  byId("details-body").scrollTop = 0;
  byId("details-title").focus();
}

/** Shows what the address says. @type {(clicked?: Entry) => void} */
function show(clicked) {
  const view = currentView();
  showFilters(view);
  if (drawn.filters !== filtersOf(view) || drawn.limit !== visit.limit) drawResults(view);
  document.title = `${view.id && `${view.id} - `}Exit codes by shell`;
  if (view.id) return drawCase(view, clicked);
  if (!opener) return;
  dialog.close();
  (opener.isConnected ? opener : byId("search")).focus();
  opener = undefined;
}

/** @type {(view: View) => void} */
function replaceView(view) {
  history.replaceState(visit, "", addressOf(view));
  show();
}

/** @type {(view: View) => void} */
function filter(view) {
  visit = { depth: 0, limit: PAGE };
  replaceView(view);
  byId("main").scrollIntoView({ inline: "start" });
}

/** Follows an address that was opened, typed, or reached by Back or Forward. */
function arrive() {
  const view = currentView();
  const isNew = !history.state;
  const keepsFilters = drawn.limit > 0 && drawn.filters === filtersOf(view);
  visit = history.state ?? (keepsFilters && view.id ? { ...visit, depth: visit.depth + 1 } : { depth: 0, limit: PAGE });
  history.replaceState(visit, "");
  if (isClosing) replaceView({ ...view, id: "" });
  else show();
  isClosing = false;
  if (isNew && !keepsFilters && filtersOf(view)) byId("main").scrollIntoView();
}

/** Goes back past the cases that were opened, so that they leave no dead entry in the history. */
function leaveCase() {
  const view = currentView();
  if (dialog.open || !view.id) return;
  if (!visit.depth) return replaceView({ ...view, id: "" });
  isClosing = true;
  history.go(-visit.depth);
}

/** Opens the case of a link or of a value. @type {(event: MouseEvent) => void} */
function openCase(event) {
  if (!(event.target instanceof Element) || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const cell = event.target.closest("td.result");
  /** @type {HTMLElement | null | undefined} */
  const link = cell ? cell.closest("tbody")?.querySelector("a") : event.target.closest("a");
  if (!link?.dataset.case) return;
  event.preventDefault();
  opener ??= link;
  visit = { ...visit, depth: visit.depth + 1 };
  history.pushState(visit, "", addressOf({ ...currentView(), id: link.dataset.case }));
  show(cell ? entryOfCell.get(cell) : undefined);
}

drawGuide();
setUpFilters(() => filter(viewOfFilters()));
byId("clear").addEventListener("click", () => filter(WHOLE));
byId("more").addEventListener("click", () => {
  const next = matches[visit.limit].item;
  visit = { ...visit, limit: visit.limit + PAGE };
  replaceView(currentView());
  linkInResults(next.id)?.focus();
});
narrow.addEventListener("change", () => {
  const focused = byId("topics").querySelector("a:focus")?.dataset.case;
  drawResults(currentView());
  if (focused) linkInResults(focused)?.focus();
});
dialog.addEventListener("close", leaveCase);
// The dialog's content fills it, so only its backdrop is the dialog itself. A selection that is
// dragged out of it also ends in a click there, so the press decides.
dialog.addEventListener("pointerdown", (press) => {
  dialog.onclick = press.target === dialog ? () => dialog.close() : null;
});
addEventListener("click", openCase);
addEventListener("popstate", arrive);
arrive();
