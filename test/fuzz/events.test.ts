/** What tells of a change: Event Grid, the Activity Log, Resource Graph and the queue. */
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { isObject } from "../../src/base/json.ts";
import { parseEvent } from "../../src/events/parse.ts";
import { writesIn } from "../../src/observe/authors/activity-log.ts";
import { changeRecordsIn, recordedCause } from "../../src/observe/authors/change-records.ts";
import { isTrusted } from "../../src/observe/authors/claims.ts";
import { messageBody, parseMessage } from "../../src/queue/message.ts";
import { storage } from "../support/estate.ts";
import { anyText, damaged, damagedFile, nonTime, seeded, timestamp } from "./support.ts";

const { id } = storage();
const NOW = Date.UTC(2030, 0, 1);
const operation = "Microsoft.Storage/storageAccounts/write";
const claims = { upn: "alice@example.com", name: "Alice", appid: "portal", oid: "object", idtyp: "user" };

const event = (time) => ({
  eventType: "Microsoft.Resources.ResourceWriteSuccess",
  eventTime: time,
  subject: id,
  data: { resourceUri: id, operationName: operation, correlationId: "c", claims },
});
const logEntry = (time) => ({
  resourceId: id,
  operationName: { value: operation },
  category: { value: "Administrative" },
  status: { value: "Succeeded" },
  eventTimestamp: time,
  caller: claims.upn,
  correlationId: "c",
  claims,
});
const graphRow = (time) => ({
  properties: {
    targetResourceId: id,
    changeType: "Update",
    changeAttributes: { timestamp: time, changedBy: claims.upn, operation, correlationId: "c" },
    changes: { "properties.size": { previousValue: "1", newValue: "2" } },
  },
});

// A host in UTC would hide a time that is read as local.
beforeAll(() => void vi.stubEnv("TZ", "Asia/Tokyo"));
afterAll(() => void vi.unstubAllEnvs());

describe.each([
  ["an event", event, (raw) => [parseEvent(raw, NOW).change].filter(Boolean), [NOW]],
  ["an Activity Log entry", logEntry, (raw) => writesIn([raw].filter(isObject)).map((it) => it.change), []],
  ["a change record", graphRow, (raw) => changeRecordsIn([raw].filter(isObject)).map((it) => it.change), []],
])("%s", (_name, good, changesIn, timesOfUndated) => {
  const timesIn = (text) => changesIn(good(text)).map(({ at }) => at);

  test("has the time that it states", () => {
    fc.assert(
      fc.property(timestamp, ({ text, at }) => {
        expect(timesIn(text)).toEqual([at]);
      }),
      seeded(100),
    );
  });

  test("is not dated by text that is no time", () => {
    fc.assert(
      fc.property(nonTime, (text) => {
        expect(timesIn(text)).toEqual(timesOfUndated);
      }),
      seeded(100),
    );
  });

  test("that is damaged gives a change of bounded size, or none, and never a new trusted writer", () => {
    const property = fc.property(damaged(good("2029-01-01T00:00:00Z")), (raw) => {
      for (const change of changesIn(raw)) {
        expect(change).toMatchObject({ id: expect.any(String), operation: expect.any(String) });
        expect(new Date(change.at).toISOString()).toMatch(/^\d{4}-/);
        expect(JSON.stringify({ ...change, id }).length).toBeLessThan(8000);
        expect(isTrusted(change, ["Alice"])).toBe(false);
        if (JSON.stringify(raw).includes('"idtyp":"user"')) expect(isTrusted(change, ["portal"])).toBe(false);
      }
    });
    fc.assert(property, seeded());
  });
});

test("a change record explains a difference only if it left the value that was found", () => {
  const property = fc.property(damaged(graphRow("2029-01-01T00:00:00Z")), fc.constantFrom(2, 3), (raw, actual) => {
    const difference = { path: "properties.size", kind: "changed", desired: 1, actual, fingerprint: "f" };
    const cause = recordedCause(changeRecordsIn([raw].filter(isObject)), { mark: "m", difference });
    if (cause) expect(JSON.stringify(raw)).toMatch(new RegExp(`"newValue":"?${actual}\\b`));
  });
  fc.assert(property, seeded());
});

test("a queue message survives its trip, and a damaged one is dropped or is whole", () => {
  const name = anyText.filter((text) => text !== "");
  const key = fc.oneof(
    fc.record({ kind: fc.constant("resource"), id: name }),
    fc.record({ kind: fc.constant("outbox"), set: name, destination: name }),
  );
  const message = fc.record({ key, cause: fc.constantFrom("signal", "due"), urgent: fc.boolean(), at: fc.nat() });
  const good = messageBody({ key: { kind: "pool", set: "s", pool: "p" }, cause: "look", urgent: true, at: 1 });
  const property = fc.property(message, damagedFile(good), (sent, text) => {
    expect(parseMessage(Buffer.from(JSON.stringify(messageBody(sent))))).toEqual(sent);
    const read = parseMessage(text);
    if (read) expect(parseMessage(messageBody(read))).toEqual({ ...read, at: JSON.parse(text).at });
  });
  fc.assert(property, seeded());
});
