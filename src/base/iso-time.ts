/** Reads the times that Azure and people write. Pure. */

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i;

/**
 * `NaN` unless the text is an ISO 8601 date or time. A time without a zone is in UTC. `Date.parse` alone would take it
 * for local time, and would read `1` as a day in 2001 and 30 February as a day in March.
 */
export function parseIsoTime(text = ""): number {
  const [, date, time = "00:00", zone = "Z"] = ISO_TIME.exec(text.trim()) ?? [];
  if (date === undefined || new Date(date).getUTCDate() !== Number(date.slice(-2))) return Number.NaN;
  return Date.parse(`${date}T${time}${zone.toUpperCase()}`);
}
