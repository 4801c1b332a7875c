/** The webhook that every set notifies, and the checks that it is told of each step of each incident. */
import { SECOND } from "../../src/base/clock.ts";
import type { PostReply, PostRequest } from "../../src/notify/post.ts";
import type { Incident } from "../../src/state/incidents.ts";
import { HOOK_SECRET, HOOK_SECRET_URL, shortName } from "./estate.ts";
import { hits, type Stage } from "./stage.ts";

export const HOOK_URL = `http://127.0.0.1:1/${HOOK_SECRET}`;
const CHAT_URL = `${HOOK_URL}/chat`;

export interface Destinations {
  url: "literal" | "vault";
  chat: boolean;
}

/** The `notify` key of every set in the run. */
export function notifyOf({ receiver: { destinations } }: Stage): object {
  if (!destinations) return {};
  const url = destinations.url === "vault" ? { $secret: HOOK_SECRET_URL } : HOOK_URL;
  return { notify: [{ url, format: "webhook" }, ...(destinations.chat ? [{ url: CHAT_URL, format: "slack" }] : [])] };
}

const stepName = ({ incident, version }: Incident, kind: string) => `${kind} (${incident}, version ${version})`;

export class Receiver {
  destinations: Destinations | undefined;
  /** The steps that records were saved with, and the resource of each. */
  readonly #saved = new Map<string, string>();
  /** The steps that have arrived, by the id that each came with. */
  readonly #arrived = new Map<string, string>();

  /** Notes the steps in a record that the store has accepted. */
  expect({ events = [] }): void {
    for (const { change } of events) {
      if (change?.step) this.#saved.set(stepName(change.incident, change.step.kind), change.incident.id);
    }
  }

  answer(stage: Stage, { url, body }: PostRequest): PostReply {
    if (url !== HOOK_URL && url !== CHAT_URL) stage.fail("delivery", `a message was sent to ${url}`);
    if (hits(stage, "receiver down")) return { kind: "no-reply", code: "ECONNREFUSED" };
    if (hits(stage, "receiver throttles")) return { kind: "reply", status: 429, retryAfter: 20 * SECOND };
    if (url === HOOK_URL) this.#take(stage, JSON.parse(body));
    if (hits(stage, "receiver's reply lost")) return { kind: "no-reply", code: "timed out" };
    return { kind: "reply", status: 200 };
  }

  #take(stage: Stage, { id, type, data }): void {
    const step = stepName(data, type.replace("armature.incident.", ""));
    stage.tell?.(`    the webhook is told of ${shortName(data.id)}: ${step} ${data.how ?? ""}`);
    stage.struck("(steps delivered)");
    if (this.#arrived.get(id) === step) return;
    if (this.#arrived.has(id)) stage.fail("delivery", `two steps have the id ${id}`);
    if ([...this.#arrived.values()].includes(step)) stage.fail("delivery", `${step} came again under another id`);
    this.#arrived.set(id, step);
  }

  #wasTold(kind: string, { incident }: Incident): boolean {
    return [...this.#arrived.values()].some((step) => step.startsWith(`${kind} (${incident},`));
  }

  wasToldOfStall(incident: Incident): boolean {
    return !this.destinations || this.#wasTold("stalled", incident);
  }

  checkAtRest(stage: Stage, incidents: Incident[]): void {
    if (!this.destinations) return;
    const arrived = new Set(this.#arrived.values());
    for (const [step, id] of this.#saved) {
      if (!arrived.has(step)) stage.fail("delivery", `the step ${step} of ${shortName(id)} never arrived`);
    }
    for (const incident of incidents) {
      const what = `the incident of ${shortName(incident.id)} in ${incident.set}`;
      const isClosed = incident.closedAt !== undefined;
      if (!this.#wasTold("opened", incident)) stage.fail("delivery", `the webhook was never told that ${what} opened`);
      if (this.#wasTold("closed", incident) !== isClosed) {
        stage.fail("delivery", `${what} is ${isClosed ? "closed" : "open"}, and the webhook believes otherwise`);
      }
    }
  }
}
