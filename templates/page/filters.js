// The bar of filters. It shows a view, and tells which view the reader has set.
import { WHOLE } from "./address.js";
import { allEntries, buildName, columnKey, data, groups, shellName, viaNames } from "./data.js";
import { byId, make } from "./dom.js";
import { isChosen, ONLY } from "./select.js";

/** @import {View} from "./address.js" */

/** @type {(label: string) => HTMLInputElement} */
function checkbox(label) {
  const input = make("input", { type: "checkbox" });
  make("label", {}, input, label);
  return input;
}

const shellBoxes = groups(data.columns, shellName).map((columns) => ({
  name: shellName(columns[0]),
  whole: checkbox(columns.length > 1 ? `${shellName(columns[0])}, every build` : buildName(columns[0])),
  builds: columns.map((column) => ({ column, box: checkbox(buildName(column)) })),
}));
const viaBoxes = viaNames.map((via) => ({ via, box: checkbox(via) }));
const pickers = [byId("shell-picker"), byId("via-picker")];

/** @type {() => View} */
export function viewOfFilters() {
  const shells = shellBoxes.flatMap(({ name, builds }) => {
    const chosen = builds.filter(({ box }) => box.checked);
    return chosen.length === builds.length ? [name] : chosen.map(({ column }) => columnKey(column));
  });
  const vias = viaBoxes.filter(({ box }) => box.checked).map(({ via }) => via);
  return { ...WHOLE, shells, vias, search: byId("search").value, only: byId("only").value, differences: byId("differences").checked };
}

/** @type {(view: View) => void} */
export function showFilters(view) {
  // Setting it again would move the caret.
  if (byId("search").value !== view.search) byId("search").value = view.search;
  byId("only").value = ONLY.has(view.only) ? view.only : "";
  byId("differences").checked = view.differences;
  for (const { whole, builds } of shellBoxes) {
    for (const { column, box } of builds) box.checked = isChosen(view, column);
    whole.checked = builds.every(({ box }) => box.checked);
    whole.indeterminate = !whole.checked && builds.some(({ box }) => box.checked);
  }
  for (const { via, box } of viaBoxes) box.checked = view.vias.includes(via);
  pickers[0].firstChild.textContent = `Shells: ${view.shells.length || "all"}`;
  pickers[1].firstChild.textContent = `Vias: ${view.vias.length || "all"}`;
}

/** @type {(changed: () => void) => void} */
export function setUpFilters(changed) {
  for (const { whole, builds } of shellBoxes) {
    const own = builds.length > 1 && make("div", { className: "builds" }, builds.map(({ box }) => box.parentNode));
    pickers[0].lastChild.append(make("div", {}, whole.parentNode, own));
    whole.addEventListener("input", () => {
      for (const { box } of builds) box.checked = whole.checked;
    });
  }
  for (const { box } of viaBoxes) pickers[1].lastChild.append(box.parentNode);
  byId("only").lastElementChild.hidden = !allEntries.some((entry) => entry.kind === "failed");
  byId("filters").addEventListener("input", changed);
  byId("filters").addEventListener("submit", (/** @type {Event} */ event) => event.preventDefault());

  // An open list must not cover what the reader goes on to.
  for (const type of ["pointerdown", "focusin"]) {
    addEventListener(type, ({ target }) => {
      for (const picker of pickers) if (target instanceof Node && !picker.contains(target)) picker.open = false;
    });
  }
  addEventListener("keydown", (event) => {
    const picker = pickers.find(({ open }) => open);
    if (event.key === "Escape" && picker) {
      picker.open = false;
      picker.firstChild.focus();
    }
    if (event.key !== "/" || event.ctrlKey || event.metaKey || byId("details").open || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  });
  // What stays in view below the bar must know how tall that is.
  new ResizeObserver(() => document.body.style.setProperty("--bar-height", `${byId("bar").offsetHeight}px`)).observe(byId("bar"));
}
