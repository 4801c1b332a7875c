/** What Azure sends: errors, operations and the headers about limits. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { chargeFor } from "../../src/arm/budget/limits.ts";
import { throttleSignalIn } from "../../src/arm/budget/signals.ts";
import { absenceIn, failureOf } from "../../src/arm/errors.ts";
import { pollResultOf, progressOf } from "../../src/arm/operations.ts";
import { readingOf } from "../../src/arm/readings.ts";
import { parseBody, parseRetryAfter } from "../../src/arm/reply.ts";
import { DAY, SECOND } from "../../src/base/clock.ts";
import { storage } from "../support/estate.ts";
import { anyText, damagedFile, seeded, spliced, textOf } from "./support.ts";

const { id } = storage();
const ORIGIN = "https://arm.example";
const NOW = Date.UTC(2030, 0, 1);
const reply = (status, text, headers = {}, method = "GET") => ({
  kind: "reply",
  method,
  url: `${ORIGIN}${id}?api-version=1`,
  status,
  headers,
  retryAfter: undefined,
  ...parseBody(text),
});
const ERROR = {
  id,
  status: "Failed",
  properties: { provisioningState: "Updating", error: { code: "Conflict" } },
  error: {
    code: "BadRequest",
    message: "Changing property 'a' is not allowed.",
    target: "a",
    details: [{ code: "ResourceNotFound", message: "The Resource 'a/b' was not found.", innerError: { code: 7 } }],
  },
};
const status = fc.constantFrom(200, 201, 202, 204, 302, 400, 401, 403, 404, 405, 409, 412, 429, 500, 503);

test("any error body gives a failure with a code and a message, and only a 404 gives an absence", () => {
  const property = fc.property(status, damagedFile(ERROR), (code, text) => {
    const given = reply(code, text, { "x-ms-request-id": "r" }, "PUT");
    const filled = expect.stringMatching(/./s);
    expect(failureOf(given)).toMatchObject({ class: filled, code: filled, message: filled, status: code });
    if (code !== 404 || given.malformed) expect(absenceIn(given)).toBeUndefined();
    const reading = readingOf({ ...given, method: "GET" });
    if (reading.kind === "present") expect([code < 300, given.malformed]).toEqual([true, undefined]);
  });
  fc.assert(property, seeded());
});

test("a name that an error quotes never changes its class", () => {
  const name = textOf("quota", " is busy", "another operation", "in use by", "while", " ", "-", "a");
  const classOf = (it) => {
    const body = { error: { code: "BadRequest", message: `The name '${it}' is not valid.` } };
    return failureOf(reply(400, JSON.stringify(body), {}, "PUT")).class;
  };
  fc.assert(
    fc.property(name, (it) => classOf(it) === "rejected"),
    seeded(),
  );
});

test("whatever a write's reply holds, its operation is polled at ARM's own origin", () => {
  const link = fc.option(spliced("https://other.example/operations/1?api-version=1"), { nil: undefined });
  const headers = fc.record({ "azure-asyncoperation": link, location: link });
  const method = fc.constantFrom("PUT", "PATCH", "DELETE");
  const property = fc.property(status, damagedFile(ERROR), headers, method, (code, text, given, verb) => {
    const first = progressOf(verb, id, reply(202, "", given, verb));
    const results = [first, progressOf(verb, id, reply(code, text, given, verb))];
    results.push(pollResultOf(first.operation, reply(code, text, given)));
    for (const { operation } of results) if (operation) expect(new URL(operation.url).origin).toBe(ORIGIN);
    if (code >= 300 && code !== 404) expect(results.map(({ kind }) => kind)).not.toContain("done");
  });
  fc.assert(property, seeded());
});

test("Retry-After is read as seconds or as a date, up to a day", () => {
  const property = fc.property(fc.nat(200_000), (seconds) => {
    const delay = Math.min(DAY, seconds * SECOND);
    expect(parseRetryAfter(String(seconds), NOW)).toBe(delay);
    expect(parseRetryAfter(new Date(NOW + seconds * SECOND).toUTCString(), NOW)).toBe(delay);
  });
  fc.assert(property, seeded());
});

test("a Retry-After that is neither is ignored, and never read as leave to retry at once", () => {
  const other = textOf("5", "1", ", ", " ", "x", "-", "/").filter((text) => !/^\s*\d+\s*$/.test(text));
  fc.assert(
    fc.property(other, (text) => parseRetryAfter(text, NOW) === undefined),
    seeded(),
  );
});

test("a rate-limit header gives the count that it spells, or none", () => {
  const charge = chargeFor({ kind: "read", path: id });
  const count = fc.oneof(fc.nat(999_999).map(String), textOf("1", "0", "-", ".", "e", " ", ",", ";", "x"), anyText);
  const property = fc.property(count, count, fc.constantFrom(200, 429), (own, left, code) => {
    const headers = {
      "x-ms-ratelimit-remaining-subscription-reads": own,
      "x-ms-ratelimit-remaining-resource": `A/GetResource;3,A/GetSubscriptionMaximum;${left}`,
    };
    const signal = throttleSignalIn(reply(code, "", headers), charge);
    const spelt = (text) => (/^\d{1,9}$/.test(text.trim()) ? Number.parseInt(text, 10) : undefined);
    if (code === 429) expect(signal).toMatchObject({ kind: "throttled", retryAfter: 5 * SECOND });
    else expect(signal).toEqual({ kind: "counted", own: spelt(own), provider: spelt(left.split(/[,;]/)[0]) });
  });
  fc.assert(property, seeded());
});
