import { createRequire } from "node:module";
import { runInNewContext } from "node:vm";
import type { KnownBlock } from "@slack/types";
import type * as AdaptiveCards from "adaptivecards";
import { buildSync } from "esbuild";
import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { inert } from "../../src/notify/inert.ts";
import { chatPayload } from "../../src/notify/payloads.ts";
import { type SlackMessage, slackMessage } from "../../src/notify/slack.ts";
import { summarize } from "../../src/notify/summary.ts";
import { stepEvent, webhookHeaders } from "../../src/notify/webhook.ts";
import { destinationsFor } from "../../src/reconcilers/set/destinations.ts";
import { parseSet } from "../../src/spec/load.ts";
import { formatOfSet } from "../../src/state/format.ts";
import type { Incident, IncidentStep } from "../../src/state/incidents.ts";
import { GROUP, set } from "../support/estate.ts";

const KEY = `whsec_${Buffer.alloc(32, 7).toString("base64")}`;
const ID = `${GROUP}/providers/Microsoft.Storage/storageAccounts/logs`;
const HOSTILE = "<!channel> <@U1> <at>Ann</at> @here [pay](https://evil.example) www.evil.example {{DATE(0)}} & *b*";

function step(overrides: Partial<Incident> = {}): IncidentStep {
  const incident: Incident = {
    incident: "one",
    id: ID,
    set: "hub",
    severity: "high",
    state: "drifted",
    openedAt: 0,
    differences: [{ path: "tags.env", kind: "changed", desired: "prod", actual: "dev", fingerprint: "f" }],
    changedBy: [{ id: ID, at: 0, operation: "write", caller: "alice@example.com" }],
    status: { state: "drifted", reason: "FieldsDiffer", message: "1 difference" },
    response: { kind: "reporting", why: "correctDrift is off" },
    version: 1,
    ...overrides,
  };
  return { id: `${incident.incident}-${incident.version}`, kind: "opened", at: 0, incident };
}

const differing = (actual: string, count: number) =>
  Array.from({ length: count }, (_, n) => ({ path: `tags.t${n}`, kind: "changed" as const, actual, fingerprint: "" }));

const BURSTS = {
  "one step": [step()],
  "hostile text": [step({ id: `${ID}${HOSTILE}`, differences: differing(HOSTILE, 1), reason: HOSTILE })],
  "1,000 large incidents": Array.from({ length: 1000 }, (_, n) =>
    step({ incident: `i${n}`, id: `${ID}${n}`, differences: differing("&😀語".repeat(300), 5) }),
  ),
};

/** The package's own modules do not load in Node, so they are bundled first. */
function loadAdaptiveCards(): typeof AdaptiveCards {
  const entry = createRequire(import.meta.url)
    .resolve("adaptivecards")
    .replace(/adaptivecards\.js$/, "card-elements.js");
  const stdin = { contents: `export * from ${JSON.stringify(entry)}`, resolveDir: "." };
  const [bundle] = buildSync({ stdin, bundle: true, write: false, globalName: "cards", logLevel: "error" }).outputFiles;
  return runInNewContext(`${bundle?.text}; cards`, { window: {}, console });
}

describe("chat messages", () => {
  const cards = loadAdaptiveCards();
  const problemsIn = (content: object) => {
    const [card, context] = [new cards.AdaptiveCard(), new cards.SerializationContext()];
    card.parse(content, context);
    return context.eventCount + card.validateProperties().validationEvents.length;
  };

  test.each(Object.entries(BURSTS))("%s: a card that Microsoft's parser accepts, within Teams' size", (_, steps) => {
    const text = JSON.stringify(chatPayload("teams", "hub", steps).body);
    const { content } = JSON.parse(text).attachments[0];
    expect(problemsIn(content)).toBe(0);
    expect(problemsIn({ ...content, body: [{ type: "Nonsense" }] })).toBeGreaterThan(0);
    expect(Buffer.byteLength(text)).toBeLessThan(28_000);
    expect(text).not.toMatch(/"TextBlock"|<at>|\]\(|:\/\/|\{\{|\\ud[89a-f]/);
  });

  test.each(Object.entries(BURSTS))("%s: blocks of Slack's types, within its limits", (_, steps) => {
    const message = chatPayload("slack", "hub", steps).body as SlackMessage;
    const blocks: KnownBlock[] = message.blocks;
    expect(blocks.length).toBeLessThanOrEqual(50);
    for (const block of message.blocks.filter((it) => "text" in it)) {
      expect(block.text.type).toBe("plain_text");
      expect(block.text.text.length).toBeLessThanOrEqual(block.type === "header" ? 150 : 3000);
    }
    expect(JSON.stringify(message)).not.toMatch(/[<>]|@here|:\/\/|www\./);
  });

  test("say what changed, who did it, what Armature did, and what to run", () => {
    const text = JSON.stringify(slackMessage(summarize("hub", [step()])));
    for (const part of ["tags.env", "dev", "alice@example.com", "correctDrift is off", `armature accept ${ID}`]) {
      expect(text).toContain(part);
    }
  });

  test("offer to accept an addition", () => {
    const [{ next }] = summarize("hub", [step({ state: "unwanted" })]).sections;
    expect(next.at(-1)).toEqual({ purpose: "Let it stay", command: `armature accept ${ID} --reason "WHY"` });
  });

  test("keep a change that was corrected within the burst, while its incident stays open", () => {
    const first = step({ differences: [...step().incident.differences, ...differing("open", 1)] });
    expect(summarize("hub", [first, step({ version: 2 })]).sections[0].lines.join()).toMatch(/tags.env.*tags.t0/);
  });

  test("tell an incident once, as it stands, and those that need a person first", () => {
    const closed = step({ version: 2, how: "corrected", closedAt: 2000, severity: "critical" });
    const { title, sections } = summarize("hub", [closed, step(), step({ incident: "two", severity: "low" })], 1);
    expect(title).toBe("Armature: 2 incidents in set hub (1 corrected, 1 open)");
    expect(sections.map(({ heading }) => heading)).toEqual([
      "[low] rg/storageAccounts/logs has drifted",
      "And 1 more: 1 corrected",
    ]);
  });

  test("never offer a command that a resource's name could extend", () => {
    const [section] = summarize("hub", [step({ id: `${ID}$(reboot)` })]).sections;
    expect(section?.next.map(({ command }) => command)).toEqual(["armature status hub"]);
  });

  test("break an address in a value, and keep the author's", () => {
    const [section] = summarize("hub", [step({ differences: differing("pay@evil.example", 1) })]).sections;
    expect(section?.lines.join()).toMatch(/pay\[@\]evil.example.*alice@example.com/);
  });

  test("keep a line break from forging a line", () => expect(inert("a\nb")).toBe("a\\u000ab"));
});

describe("webhooks", () => {
  test("are signed so that standardwebhooks verifies them, and only them", () => {
    const body = JSON.stringify(stepEvent(step({ reason: "語" })));
    const headers = webhookHeaders("one-1", body, Date.now(), KEY);
    expect(new Webhook(KEY).verify(body, headers)).toMatchObject({
      specversion: "1.0",
      type: "armature.incident.opened",
      data: { id: ID, openedAt: "1970-01-01T00:00:00.000Z", differences: [{ path: "tags.env", actual: "dev" }] },
    });
    expect(() => new Webhook(KEY).verify(`${body} `, headers)).toThrow(/signature/i);
  });

  test.each([1, 5000])("stay under 20 KB with %i large differences", (count) => {
    const event = stepEvent(step({ differences: differing("x".repeat(30_000), count) }));
    expect(JSON.stringify(event).length).toBeLessThan(20_000);
    expect(event.data).toMatchObject({
      truncated: true,
      differences: expect.arrayContaining([{ path: "tags.t0", kind: "changed" }]),
    });
  });
});

describe("notify in a set", () => {
  const url = "https://hooks.example/TOKEN";
  const parse = (...notify: unknown[]) => parseSet({ ...set([]), notify });

  test("makes it format 2, unless it is empty", () => {
    expect([parse({ url, format: "teams" }), parse()].map(formatOfSet)).toEqual([2, 1]);
  });

  test.each([
    [{ url: "http://hooks.example/TOKEN", format: "slack" }, "must be https"],
    [{ url: "https://me:TOKEN@hooks.example/", format: "slack" }, "user name or password"],
    [{ url: "hooks.example/TOKEN", format: "slack" }, "is not a URL"],
    [{ url: { $secret: url }, format: "slack" }, "vault.azure.net/secrets/NAME"],
    [{ url, format: url }, "format must be"],
    [{ [`url:${url}`]: null, format: "slack" }, "space after the colon"],
    [{ url, format: "slack", signingKey: KEY }, "webhook only"],
    [{ url, format: "webhook", signingKey: "TOKEN" }, "24 to 64 bytes"],
    [url, "must be a mapping"],
  ])("refuses %j without quoting the secret", (destination, message) => {
    expect(() => parse(destination)).toThrow(message);
    expect(() => parse(destination)).not.toThrow("TOKEN");
  });

  test("a destination keeps its outbox when it moves, or when its URL is mended", () => {
    const slack = (url: string) => ({ url, format: "slack" as const });
    const first = destinationsFor(1, [slack("a"), slack("b")]);
    const second = destinationsFor(2, [{ url: "a", format: "teams" }, slack("c"), slack("a")], first);
    expect(second?.map(({ id }) => id)).toEqual(["2.1", "1.2", "1.1"]);
  });
});

test("a secret that was stored unmasked reaches no message", () => {
  const actual = "hunter2";
  const differences = [{ path: "properties.secrets.database", kind: "changed" as const, actual, fingerprint: "" }];
  const leaking = step({ differences });
  for (const sent of [JSON.stringify(summarize("hub", [leaking])), JSON.stringify(stepEvent(leaking))]) {
    expect(sent).toContain("properties.secrets.database");
    expect(sent).not.toContain("hunter2");
  }
});
