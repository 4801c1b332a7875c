/** Builds HTML in which every value is text, unless it was itself built here. */
import { printable } from "../../base/text.ts";

export interface Html {
  readonly markup: string;
}

export type Content = Html | string | number | undefined | false | readonly Content[];

export function html(parts: TemplateStringsArray, ...values: Content[]): Html {
  return { markup: parts.map((part, index) => part + markupOf(values[index])).join("") };
}

function markupOf(content: Content): string {
  if (content === undefined || content === false) return "";
  if (typeof content === "object") return "markup" in content ? content.markup : content.map(markupOf).join("");
  const text = String(content).split(/\r?\n/).map(printable).join("\n");
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** `columns` maps each heading to its share of the width, in percent. Without rows, `otherwise` stands in its place. */
export function table(columns: Record<string, number>, rows: Content[][], otherwise = "None."): Html {
  if (rows.length === 0) return html`<p class="none">${otherwise}</p>`;
  const head = Object.entries(columns).map(
    ([name, width]) => html`<th scope="col" style="width:${width}%">${name}</th>`,
  );
  // A narrow screen shows a row's cells one under another, each after its heading.
  const names = Object.keys(columns);
  const body = rows.map(
    (cells) => html`<tr>${cells.map((cell, at) => html`<td data-name="${names[at]}">${cell}</td>`)}</tr>\n`,
  );
  return html`<div class="table"><table><thead><tr>${head}</tr></thead><tbody>\n${body}</tbody></table></div>`;
}

export function line(content: Content): Html {
  return html`<div>${content}</div>`;
}

export function detail(content: Content): Html {
  return html`<small>${content}</small>`;
}

/** The page says once that its times are in UTC. */
export function time(iso: string): Html {
  return html`<time><span>${iso.slice(0, 10)}</span> ${iso.slice(11, 19)}</time>`;
}

/** One of Armature's own messages, with its ISO times written as the page writes times. */
export function readable(text: string): string {
  return text.replace(/\b(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)\.\d{3}Z/g, "$1 $2");
}

export function count(value: number): string {
  return value.toLocaleString("en-US");
}
