/** Date functions, with .NET's format strings in the invariant culture. Every time is in UTC. */

import { DAY, HOUR, MINUTE, SECOND } from "../../../base/clock.ts";
import { parseIsoTime } from "../../../base/iso-time.ts";
import type { Call, FunctionTable } from "../call.ts";
import { Unknown } from "../values.ts";

const TIME_OF_DAY = String.raw`(?:[T ](\d\d?):?(\d\d)(?::?(\d\d)(\.\d+)?)?)? ?(?:Z|([+-])(\d\d):?(\d\d)?)?`;
const TIME = new RegExp(String.raw`^(\d{4})[-/]?(\d\d?)[-/]?(\d\d?)${TIME_OF_DAY}$`, "i");
const MONTH_FIRST = /^(\d\d?)\/(\d\d?)\/(\d{4})/;
const DURATION = /^(-)?P(?=.)(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)D)?(?:T(?=.)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$/;
/** ARM takes a year for 365 days and a month for 30, whatever the calendar says. */
const DURATION_UNITS = [365 * DAY, 30 * DAY, DAY, HOUR, MINUTE, SECOND];
const [EARLIEST, LATEST] = [Date.parse("0001-01-01T00:00:00Z"), Date.parse("9999-12-31T23:59:59.999Z")];

const MONTHS = "January February March April May June July August September October November December".split(" ");
const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const DEFAULT_FORMAT = "yyyy-MM-ddTHH:mm:ssZ";
const STANDARD_FORMATS: Record<string, string> = {
  d: "MM/dd/yyyy",
  D: "dddd, dd MMMM yyyy",
  f: "dddd, dd MMMM yyyy HH:mm",
  F: "dddd, dd MMMM yyyy HH:mm:ss",
  g: "MM/dd/yyyy HH:mm",
  G: "MM/dd/yyyy HH:mm:ss",
  m: "MMMM dd",
  o: "yyyy-MM-ddTHH:mm:ss.fffffffzzz",
  r: "ddd, dd MMM yyyy HH:mm:ss 'GMT'",
  s: "yyyy-MM-ddTHH:mm:ss",
  t: "HH:mm",
  T: "HH:mm:ss",
  u: "yyyy-MM-dd HH:mm:ssZ",
  y: "yyyy MMMM",
};

function readTime(call: Call): number {
  const text = call.text(0).trim().replace(MONTH_FIRST, "$3-$1-$2");
  const parts = TIME.exec(text);
  if (parts === null) {
    // .NET reads many more forms than these, and each of them has a digit.
    if (/\d/.test(text)) throw new Unknown("a date in a form that Armature does not read");
    call.fail("the string is not a date");
  }
  const two = (at: number): string => (parts[at] ?? "").padStart(2, "0");
  const zone = `${parts[8] ?? "+"}${two(9)}:${two(10)}`;
  const time = parseIsoTime(`${parts[1]}-${two(2)}-${two(3)}T${two(4)}:${two(5)}:${two(6)}${parts[7] ?? ""}${zone}`);
  // ISO 8601 has a 24:00, and .NET does not.
  return Number.isNaN(time) || parts[4] === "24" ? call.fail("the string is not a date") : time;
}

function dateTimeAdd(call: Call): string {
  const time = readTime(call);
  const [, minus, ...amounts] = DURATION.exec(call.text(1)) ?? call.fail("the duration is not in ISO 8601 form");
  const span = DURATION_UNITS.reduce((sum, unit, at) => sum + unit * Number(amounts[at] ?? 0), 0);
  return formatTime(call, minus ? time - span : time + span, (call.count > 2 && call.text(2)) || DEFAULT_FORMAT);
}

function formatTime(call: Call, time: number, format: string): string {
  if (!(time >= EARLIEST && time <= LATEST)) call.fail("the date is out of range");
  const pattern = format.length > 1 ? format : (STANDARD_FORMATS[format] ?? STANDARD_FORMATS[format.toLowerCase()]);
  if (pattern === undefined) call.fail("the format is not valid");
  call.counter.spend(pattern.length);
  return pattern.replace(/'[^']*'|"[^"]*"|\\.|%|\.F+|([yMdHhmsfFtzK])\1*/g, (token) => {
    if (/^['"]/.test(token)) return token.slice(1, -1);
    return /^[\\%]/.test(token) ? token.slice(1) : formatField(new Date(time), token);
  });
}

function formatField(date: Date, token: string): string {
  const width = token.length;
  const digits = (number: number): string => String(number).padStart(Math.min(width, 2), "0");
  const word = (name = ""): string => (width === 3 ? name.slice(0, 3) : name);
  const fraction = String(date.getUTCMilliseconds()).padStart(3, "0").padEnd(7, "0");
  switch (token[0]) {
    case "y":
      return width > 2 ? String(date.getUTCFullYear()).padStart(width, "0") : digits(date.getUTCFullYear() % 100);
    case "M":
      return width > 2 ? word(MONTHS[date.getUTCMonth()]) : digits(date.getUTCMonth() + 1);
    case "d":
      return width > 2 ? word(DAYS[date.getUTCDay()]) : digits(date.getUTCDate());
    case "H":
      return digits(date.getUTCHours());
    case "h":
      return digits(date.getUTCHours() % 12 || 12);
    case "m":
      return digits(date.getUTCMinutes());
    case "s":
      return digits(date.getUTCSeconds());
    case "f":
      return fraction.slice(0, width);
    case "F":
      return fraction.slice(0, width).replace(/0+$/, "");
    case ".":
      return `.${fraction.slice(0, width - 1)}`.replace(/\.?0*$/, "");
    case "t":
      return (date.getUTCHours() < 12 ? "AM" : "PM").slice(0, width);
    default:
      return token === "z" ? "+0" : token === "zz" ? "+00" : "+00:00";
  }
}

export const DATES: FunctionTable = {
  dateTimeAdd: { arity: [2, 3], run: dateTimeAdd },
  dateTimeFromEpoch: { arity: [1, 1], run: (call) => formatTime(call, call.integer(0) * SECOND, DEFAULT_FORMAT) },
  dateTimeToEpoch: { arity: [1, 1], run: (call) => Math.floor(readTime(call) / SECOND) },
};
