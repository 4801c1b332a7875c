/** The Activity tab and a resource's timeline. */
import type { JSX } from "preact";
import { type ActivityEntry, pathsOf, type ResultPage } from "../api.ts";
import { Differences } from "./differences.tsx";
import { useSteadyFocus } from "./focus.ts";
import { authorsOf, Empty, Link, namesOf, Pager, Search } from "./parts.tsx";
import { usePoll } from "./poll.ts";
import { go, queryString, type Route } from "./route.ts";
import { readable, Time } from "./time.tsx";

export function Activity({ route: { q, set, page } }: { route: Route }): JSX.Element {
  const { value, problem } = usePoll<ResultPage<ActivityEntry>>(`api/activity${queryString({ q, set, page })}`);
  return (
    <>
      <div class="filters" role="search">
        <Search value={q} hint="Search names, fields, authors" />
      </div>
      {problem && <p class="note">The history cannot be read: {problem}</p>}
      {value?.total === 0 && <Empty title={q ? "Nothing in the history matches" : "Nothing has happened yet"} />}
      {value && <Timeline entries={value.items} named />}
      {value && <Pager list={value} onPage={(to) => go({ page: to })} />}
    </>
  );
}

export function Timeline({ entries, named }: { entries: ActivityEntry[]; named?: boolean }): JSX.Element {
  useSteadyFocus(
    ".timeline",
    entries.map(({ key }) => key),
  );
  return (
    <ol class="timeline" aria-label="Timeline">
      {entries.map((entry) => (
        <li key={entry.key} class={entry.kind}>
          <Time at={entry.at} stacked />
          <div>
            {named && <Subject entry={entry} />} <strong>{readable(headlineOf(entry))}</strong>
            <span class="faint">{remarksOn(entry).map((remark) => ` · ${remark}`)}</span>
            {entry.differences.length > 0 && (
              <details>
                <summary class="clip">{pathsOf(entry.differences)}</summary>
                <Differences differences={entry.differences} />
              </details>
            )}
          </div>
        </li>
      ))}
    </ol>
  );
}

function Subject({ entry: { id, set } }: { entry: ActivityEntry }): JSX.Element {
  if (id === undefined) return <span>{set}:</span>;
  return (
    <Link class="row-link" to={{ id, of: set, incident: "" }}>
      {set}/{namesOf(id).name}
    </Link>
  );
}

/** The message of some entries is only a reason, which does not say what happened. */
function headlineOf({ kind, message }: ActivityEntry): string {
  const isReason = kind === "accepted" || kind === "acceptance-ended" || kind === "redeclared" || kind === "reverted";
  return isReason && message !== kind ? `${kind.replace("-", " ")}: ${message}` : message;
}

function remarksOn({ kind, by, changedBy, count }: ActivityEntry): string[] {
  return [
    ...(by === undefined ? [] : [by]),
    ...(changedBy && kind === "drift" ? [authorsOf(changedBy)] : []),
    ...(count > 1 ? [`${count} times`] : []),
  ];
}
