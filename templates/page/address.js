// The view is kept in the address, as `#CASE?FILTERS`, so that a reload, a link and Back all show it.
import { make } from "./dom.js";

/** @typedef {{id: string, search: string, shells: string[], vias: string[], only: string, differences: boolean}} View */

/** @type {View} */
export const WHOLE = { id: "", search: "", shells: [], vias: [], only: "", differences: false };

/** @type {() => View} */
export function currentView() {
  const [id, ...rest] = location.hash.slice(1).split("?");
  const query = new URLSearchParams(rest.join("?"));
  return {
    // Unlike decodeURIComponent, this does not throw on a mangled address.
    id: new URLSearchParams(`id=${id.replace(/[+&]/g, encodeURIComponent)}`).get("id") ?? "",
    search: query.get("q") ?? "",
    shells: query.getAll("shell"),
    vias: query.getAll("via"),
    only: query.get("only") ?? "",
    differences: query.has("differences"),
  };
}

/** The filters of `view`, as they follow its case. @type {(view: View) => string} */
export function filtersOf(view) {
  const query = new URLSearchParams([
    ["q", view.search],
    ...view.shells.map((shell) => ["shell", shell]),
    ...view.vias.map((via) => ["via", via]),
    ["only", view.only],
    ["differences", view.differences ? "1" : ""],
  ].filter(([, value]) => value));
  return query.size ? `?${query}` : "";
}

/** @type {(view: View) => string} */
export function addressOf(view) {
  const hash = encodeURIComponent(view.id) + filtersOf(view);
  return location.href.split("#")[0] + (hash && `#${hash}`);
}

/** A link that opens a case and keeps the filters. @type {(id: string, filters: string, label?: string) => HTMLElement} */
export function caseLink(id, filters, label = id) {
  const link = make("a", { href: `#${encodeURIComponent(id)}${filters}` }, label);
  link.dataset.case = id;
  return link;
}
