/** Small pieces that several views share. */

import type { ComponentChildren, JSX } from "preact";
import { nameOfAuthor } from "../../diff/describe.ts";
import type { ChangeView, MemberView } from "../../operations/report-model.ts";
import { parseId, shortName } from "../../spec/id.ts";
import type { Severity } from "../../spec/model.ts";
import type { ResourceState } from "../../state/status.ts";
import { PAGE_SIZE, type ResultPage, SEVERITIES } from "../api.ts";
import { addressOf, go, type Route } from "./route.ts";

interface LinkProps {
  to: Partial<Route>;
  current?: boolean;
  class?: string;
  children: ComponentChildren;
}

export function Link({ to, current, ...rest }: LinkProps): JSX.Element {
  function follow(event: MouseEvent): void {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(to);
  }
  return <a href={addressOf(to)} aria-current={current ? "true" : undefined} onClick={follow} {...rest} />;
}

/** Each state has a shape and a word as well as a colour. */
const MARKS: Record<ResourceState, string> = {
  "in-sync": "✓",
  drifted: "≠",
  missing: "−",
  unwanted: "+",
  reconciling: "↻",
  held: "‖",
  stalled: "!",
  unknown: "?",
};

export function StateBadge({ state, count }: { state: ResourceState; count?: number }): JSX.Element {
  return (
    <span class={`state ${state}`}>
      <span class="mark" aria-hidden="true">
        {MARKS[state]}
      </span>
      {count === undefined ? state : `${count.toLocaleString()} ${state}`}
    </span>
  );
}

export function SeverityBadge({ severity }: { severity: Severity }): JSX.Element {
  return (
    <span class={`severity ${severity}`}>
      <span class="bars" aria-hidden="true">
        {SEVERITIES.toReversed().map((level) => (
          <i key={level} class={SEVERITIES.indexOf(level) >= SEVERITIES.indexOf(severity) ? "lit" : undefined} />
        ))}
      </span>
      {severity}
    </span>
  );
}

export function HealthBadge({ health }: Pick<MemberView, "health">): JSX.Element {
  return <span class={`dot ${health}`}>{health}</span>;
}

/** Leaves out the facts that are empty. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }): JSX.Element {
  const known = Object.entries(facts).filter(([, value]) => value);
  return (
    <dl>
      {known.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Splits an id for display. A subnet's id gives `hub/web` and `rg-hub · virtualNetworks/subnets`. */
export function namesOf(id: string): { name: string; where: string } {
  const parsed = parseId(id);
  const parts = shortName(id).split("/");
  if (parsed === undefined) return { name: parts.join("/"), where: "" };
  const type = parts.filter((_, index) => index % 2 === 0).join("/");
  return {
    name: parts.filter((_, index) => index % 2 === 1).join("/"),
    where: parsed.resourceGroup && parsed.kind !== "group" ? `${parsed.resourceGroup} · ${type}` : type,
  };
}

export function authorsOf(changes: ChangeView[]): string {
  return [...new Set(changes.flatMap((change) => nameOfAuthor(change) ?? []))].join(", ") || "author unknown";
}

export function Pager({
  list,
  onPage,
}: {
  list: ResultPage<unknown>;
  onPage: (page: number) => void;
}): JSX.Element | null {
  const { page, total } = list;
  if (total <= PAGE_SIZE) return null;
  const last = Math.min(page * PAGE_SIZE, total);
  // Use `aria-disabled`, because a disabled button would lose the focus on reaching the last page.
  const button = (label: string, to: number, isPossible: boolean): JSX.Element => (
    <button type="button" aria-disabled={!isPossible} onClick={() => isPossible && onPage(to)}>
      {label}
    </button>
  );
  return (
    <nav class="pager" aria-label="Pages">
      <span role="status">
        {((page - 1) * PAGE_SIZE + 1).toLocaleString()}–{last.toLocaleString()} of {total.toLocaleString()}
      </span>
      {button("Previous", page - 1, page > 1)}
      {button("Next", page + 1, last < total)}
    </nav>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Head({ columns }: { columns: string[] }): JSX.Element {
  return (
    <thead>
      <tr>
        {columns.map((column) => (
          <th key={column} scope="col" class={column.toLowerCase().replace(" ", "-")}>
            {column}
          </th>
        ))}
      </tr>
    </thead>
  );
}

export function Search({ value, hint }: { value: string; hint: string }): JSX.Element {
  return (
    <input
      id="search"
      type="search"
      aria-label="Search"
      aria-keyshortcuts="/"
      placeholder={`${hint}  ( / )`}
      spellcheck={false}
      autocomplete="off"
      value={value}
      onInput={({ currentTarget }) => go({ q: currentTarget.value, page: 1 }, "replaceState")}
    />
  );
}

export function SeverityFilter({ value }: { value: string }): JSX.Element {
  return (
    <select
      aria-label="Severity"
      value={value}
      onChange={({ currentTarget }) => go({ severity: currentTarget.value, page: 1 })}
    >
      <option value="">Any severity</option>
      {SEVERITIES.map((severity) => (
        <option key={severity} value={severity}>
          {severity}
        </option>
      ))}
    </select>
  );
}

/** Lets a long id wrap after its slashes, and not within a word. */
export function Wrappable({ text }: { text: string }): JSX.Element {
  return <>{text.split(/(?<=\/)/).flatMap((part) => [part, <wbr />])}</>;
}
