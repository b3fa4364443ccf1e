// The pieces from which every part of the page is made.

/** @import {Entry, Source} from "./data.js" */
/** @typedef {Node | string | null | undefined | false} Child */

/** @type {(id: string) => any} */
export const byId = (id) => document.getElementById(id);

/**
 * The only way in which data reaches the page: strings become text nodes.
 * @type {(tag: string, properties: object, ...children: (Child | Child[])[]) => any}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/** Our own sentences, in which backticks mark code. @type {(text: string) => Child[]} */
export const prose = (text) => text.split("`").map((part, index) => (index % 2 ? make("code", {}, part) : part));

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(source?: Source) => Child} */
export const cite = (source) =>
  source && (source.isLink ? make("a", { href: source.text, rel: "noreferrer" }, "Source") : `Source: ${source.text}`);

/** @type {(entry: Pick<Entry, "kind" | "text" | "loss">) => HTMLElement} */
export const chip = ({ kind, text, loss }) =>
  make("span", { className: `value ${kind} ${loss ?? ""}` }, kind === "cited" ? `(${text})` : text);

/** A button that copies what `text` returns, and says so. @type {(label: string, text: () => string) => HTMLElement} */
export function copyButton(label, text) {
  const status = make("span", { role: "status" });
  const onclick = async () => {
    try {
      await navigator.clipboard.writeText(text());
      status.textContent = "Copied.";
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      const plain = make("pre", {}, text());
      status.replaceChildren("The browser refused. The text is selected, for you to copy:", plain);
      getSelection()?.selectAllChildren(plain);
    }
  };
  return make("div", { className: "copy" }, make("button", { type: "button", onclick }, label), " ", status);
}
