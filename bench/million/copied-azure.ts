/** An ARM of many subscriptions that are alike. Only those in which something changes have a simulator of their own. */
import type { Clock } from "../../src/base/clock.ts";
import { seededRandom } from "../../src/base/random.ts";
import { namespaceOf, parseTarget } from "../../src/simulator/address.ts";
import { CallLog } from "../../src/simulator/call-log.ts";
import { type HttpReply, type HttpRequest, refusal, toCall, withHeaders } from "../../src/simulator/http.ts";
import { createSimulator, type Simulator } from "../../src/simulator/simulator.ts";
import { Throttle } from "../../src/simulator/throttle.ts";
import { isRepaired, makeDrift, mixedEstate, type Resource, seed } from "../support/estate.ts";
import { namesOf, rewritten, subscriptionNamedIn } from "./original.ts";
import type { Tally } from "./protocol.ts";

interface OriginalReply {
  reply: HttpReply;
  /** The ids of the resources in it. */
  ids: string[];
}

export class CopiedAzure {
  readonly #clock: Clock;
  readonly #size: number;
  readonly #original: Simulator;
  readonly #throttle: Throttle;
  readonly #log = new CallLog(false);
  /** The original never changes, so each URL is asked of it once. */
  readonly #replies = new Map<string, OriginalReply>();
  readonly #drifted = new Map<number, { azure: Simulator; victim: Resource }>();
  /** By subscription, the ids that it has shown. A copy notes the original's ids, which cost no further memory. */
  readonly #shown = new Map<number, Set<string>>();

  constructor(clock: Clock, perSubscription: number) {
    this.#clock = clock;
    this.#size = perSubscription;
    this.#throttle = new Throttle(clock);
    this.#original = this.#simulate(0, { throttle: false }).azure;
  }

  /** Changes one resource of a subscription, `share` of the way through its list. No event tells of it. */
  plantDrift(subscription: number, share: number): void {
    const { azure, resources } = this.#simulate(subscription, { throttle: true });
    const victim = resources[Math.floor(share * (resources.length - 1))] as Resource;
    makeDrift(azure, victim);
    this.#drifted.set(subscription, { azure, victim });
  }

  async handle(request: HttpRequest): Promise<HttpReply> {
    const call = toCall(request, this.#clock.now());
    const subscription = subscriptionNamedIn(call.path + (request.body ?? "")) ?? 0;
    const own = this.#drifted.get(subscription)?.azure;
    this.#log.arrived(call);
    const reply = own ? await own.handle(request) : await this.#answerAsCopy(subscription, request, call.path);
    if (own && call.method === "GET") this.#noteShown(subscription, idsIn(reply));
    this.#log.answered(call, reply);
    return reply;
  }

  tally(): Tally {
    const planted = [...this.#drifted.values()];
    return {
      ...this.#log.counts,
      shown: [...this.#shown.values()].reduce((sum, ids) => sum + ids.size, 0),
      planted: planted.length,
      repaired: planted.filter(({ azure, victim }) => isRepaired(azure, victim)).length,
    };
  }

  #simulate(subscription: number, { throttle }: { throttle: boolean }): { azure: Simulator; resources: Resource[] } {
    const azure = createSimulator({ clock: this.#clock, random: seededRandom("azure"), throttle, recordCalls: false });
    const estate = mixedEstate(this.#size, { subscription });
    seed(azure, estate);
    return { azure, resources: estate.resources };
  }

  /** Each copy has rate limits of its own. */
  async #answerAsCopy(subscription: number, request: HttpRequest, path: string): Promise<HttpReply> {
    const target = parseTarget(path);
    if (request.method !== "GET" || target === undefined) {
      return refusal(403, "AuthorizationFailed", "A copied subscription can only be read.");
    }
    const { headers, refused } = this.#throttle.charge({
      subscription: String(subscription),
      caller: "",
      action: "resource" in target ? "get" : "list",
      provider: namespaceOf(("resource" in target ? target.resource : target.collection).type).toLowerCase(),
      region: "",
      machine: undefined,
    });
    if (refused) return withHeaders(refused, headers);
    const { reply, ids } = await this.#originalReply(rewritten(request.url, namesOf(subscription, 0)));
    this.#noteShown(subscription, ids);
    return withHeaders({ ...reply, body: rewritten(reply.body, namesOf(0, subscription)) }, headers);
  }

  async #originalReply(url: string): Promise<OriginalReply> {
    const known = this.#replies.get(url);
    if (known) return known;
    const reply = await this.#original.handle({ method: "GET", url });
    const answer = { reply, ids: idsIn(reply) };
    this.#replies.set(url, answer);
    return answer;
  }

  #noteShown(subscription: number, ids: string[]): void {
    const shown = this.#shown.get(subscription) ?? new Set<string>();
    for (const id of ids) shown.add(id);
    this.#shown.set(subscription, shown);
  }
}

/** Leaves out resource groups, which are read for their hold tags and are not declared. */
function idsIn({ body }: HttpReply): string[] {
  const parsed: { id?: string; value?: { id?: string }[] } = JSON.parse(body || "{}");
  return (parsed.value ?? [parsed]).flatMap(({ id }) => (id && /\/(item|child)\d+$/.test(id) ? id.toLowerCase() : []));
}
