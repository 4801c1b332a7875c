/** Gives each entry of a set's `notify` the id of its outbox, which it keeps from one revision to the next. Pure. */
import { sameJson } from "../../base/json.ts";
import type { DestinationSpec } from "../../spec/notify.ts";
import type { Destination } from "../../state/outbox.ts";

/**
 * An entry keeps its outbox when the list is reordered. An entry with a new URL takes over the outbox of a removed
 * entry of its format, so that mending a wrong URL delivers what was waiting.
 */
export function destinationsFor(
  revision: number,
  specs: readonly DestinationSpec[] = [],
  previous: readonly Destination[] = [],
): Destination[] | undefined {
  const unclaimed = new Set(previous);
  const claim = (matches: (destination: Destination) => boolean): Destination | undefined => {
    const found = [...unclaimed].find(matches);
    if (found) unclaimed.delete(found);
    return found;
  };
  const kept = specs.map(({ format, url }) => claim((it) => it.format === format && sameJson(it.url, url)));
  const destinations = specs.map((spec, index): Destination => {
    const before = kept[index] ?? claim(({ format }) => format === spec.format);
    return { ...spec, id: before?.id ?? `${revision}.${index + 1}`, isNew: before ? before.isNew : true };
  });
  return destinations.length > 0 ? destinations : undefined;
}
