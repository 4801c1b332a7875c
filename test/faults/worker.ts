/** One process: the real engine, ARM client and budget, on ports that go wrong. */
import { createBudget } from "../../src/arm/budget/budget.ts";
import { createCloud } from "../../src/arm/client.ts";
import { type Clock, SECOND, sleep } from "../../src/base/clock.ts";
import { createEngine, type Engine } from "../../src/controller/engine.ts";
import type { PostReply, PostRequest } from "../../src/notify/post.ts";
import type { Message } from "../../src/queue/queue.ts";
import { droppedConnection } from "../../src/simulator/faults.ts";
import type { HttpReply, HttpRequest } from "../../src/simulator/http.ts";
import { httpClientOver } from "../../src/simulator/http-client.ts";
import type { Store } from "../../src/store/store.ts";
import { shortName } from "./estate.ts";
import type { Write } from "./judge.ts";
import type { Site } from "./script.ts";
import { answer, auditSourceOf, isRead, vaultOf } from "./services.ts";
import { hits, type Stage, strengthOf } from "./stage.ts";
import { checkNoSecret, land } from "./watch.ts";

export const MOST_SKEW = 40 * SECOND;
export const MOST_LAG = 20 * SECOND;

const INJECTED = "injected fault";
const TAGS_API = "/providers/microsoft.resources/tags/default";
/** Replies that never came from ARM. Neither counts as a read, and a write that gets one has not arrived. */
const PROXYS_404 = { status: 404, headers: { "content-type": "text/html" }, body: "<h1>Not Found</h1>" };
const EMPTY_200 = { status: 200, headers: { "content-type": "application/json" }, body: "{}" };

/** What a worker was seen to do with the job in hand. */
export interface Turn {
  /** The resource that its message names. */
  id?: string;
  begunAt: number;
  read?: Write["read"];
  pausesAt?: number;
  headAt?: number;
  leaseAt?: number;
  lag: number;
  skew: number;
}

export interface Surroundings {
  send(messages: readonly Message[], jump: number): void;
  onCrash(worker: Worker): void;
  /** By id: the turns that have read each resource, and when they first did. */
  readers: Map<string, { begunAt: number; readAt: number }[]>;
}

export class Worker {
  readonly name: string;
  readonly engine: Engine;
  turn: Turn | undefined;
  readonly #stage: Stage;
  readonly #around: Surroundings;
  /** Which way its clock goes when clocks are skewed. */
  readonly #drift: number;
  #dead = false;
  #frozenUntil = 0;

  constructor(stage: Stage, around: Surroundings, number: number) {
    this.name = `worker ${number}`;
    this.#stage = stage;
    this.#around = around;
    this.#drift = [1, 0, -0.25, 0][number % 4];
    const clock = this.#clock();
    const store = this.#store();
    const httpClient = httpClientOver((request) => this.#call(request));
    const send = (messages) => this.#through("queue send", async () => around.send(messages, this.#jump));
    this.engine = createEngine({
      store,
      clock,
      random: stage.random,
      queue: { send },
      cloud: createCloud({ endpoint: "http://127.0.0.1:1", httpClient, clock, budget: createBudget({ store, clock }) }),
      vault: vaultOf(stage),
      post: (request) => this.#post(request),
      worker: { name: this.name },
      log: (level, event, fields) => this.#log(level, event, fields),
    });
  }

  /** Only an injected fault or a lost lease may make the engine throw. */
  expectInjected(message: string): void {
    if (!message.includes(INJECTED) && !message.startsWith("LeaseLost")) this.#stage.fail("exception", message);
  }

  #log(level: string, event: string, fields): void {
    if (level !== "debug") checkNoSecret(this.#stage, "the log", fields ?? {});
    if (event === "pass.crashed") this.expectInjected(fields.stack ?? fields.message);
  }

  /** By how much its clock is wrong. A jump that is not everywhere strikes the worker that skew puts ahead. */
  get #jump(): number {
    const { model, clock } = this.#stage;
    const jump = model.jumps.at(-1);
    return jump?.until > clock.now() && (jump.everywhere || this.#drift === 1) ? jump.by : 0;
  }

  #post(request: PostRequest): Promise<PostReply> {
    const stage = this.#stage;
    return this.#through("post", async () => {
      await sleep(stage.clock, 10 + stage.random() * 200);
      checkNoSecret(stage, "a message", [request.headers, request.body]);
      return stage.receiver.answer(stage, request);
    });
  }

  #clock(): Clock {
    const { clock, model } = this.#stage;
    return {
      now: () => {
        const skew = Math.round(this.#drift * MOST_SKEW * strengthOf(this.#stage, "clock skew"));
        const jump = this.#jump;
        if (this.turn) this.turn.skew = Math.max(this.turn.skew, Math.abs(skew) + Math.max(0, jump));
        if (jump > 0) model.latestClock = Math.max(model.latestClock, clock.now() + skew + jump);
        return clock.now() + skew + jump;
      },
      after: (delay, callback) => clock.after(delay, () => this.#dead || callback()),
    };
  }

  /** Runs one operation of a port, with any trap that it springs. */
  async #through<T>(site: Site, operation: () => Promise<T>): Promise<T> {
    const trap = this.#spring(site);
    if (trap?.when === "before") this.#suffer(trap);
    if (this.#isStopped) await this.#waitToRun();
    const result = await operation();
    if (trap?.when === "after") this.#suffer(trap);
    if (this.#isStopped) await this.#waitToRun();
    return result;
  }

  get #isStopped(): boolean {
    return this.#dead || this.#frozenUntil > this.#stage.clock.now();
  }

  async #waitToRun(): Promise<void> {
    const { clock } = this.#stage;
    while (this.#isStopped) await (this.#dead ? new Promise(() => {}) : sleep(clock, this.#frozenUntil - clock.now()));
  }

  #spring(site: Site) {
    const { traps } = this.#stage;
    if (traps.length === 0 || this.#dead) return undefined;
    const armed = (trap) => trap.site === site || (trap.site === "store write" && site === "record write");
    const index = traps.findIndex((trap) => armed(trap) && --trap.nth === 0);
    return index < 0 ? undefined : traps.splice(index, 1)[0];
  }

  #suffer({ effect, when, site, lasts }): void {
    const stage = this.#stage;
    stage.struck(`${effect} ${when} ${site}`);
    stage.tell?.(`  ${this.name}: ${effect} ${when} ${site}${this.turn?.id ? ` for ${shortName(this.turn.id)}` : ""}`);
    if (effect === "error") throw site.startsWith("ARM") ? droppedConnection() : new Error(INJECTED);
    if (effect === "freeze") this.#frozenUntil = stage.clock.now() + lasts;
    else if (!this.#dead) {
      this.#dead = true;
      this.#around.onCrash(this);
    }
  }

  #store(): Store {
    const stage = this.#stage;
    const { store, clock, random } = stage;
    const reach = <T>(site: Site, operation: (turn: Turn | undefined) => Promise<T>): Promise<T> => {
      const { turn } = this;
      return this.#through(site, async () => {
        if (hits(stage, "store outage")) throw new Error(INJECTED);
        // Most operations take no time, which is cheap. The rest let other workers in between.
        if (hits(stage, "slow store")) await sleep(clock, random() * 400);
        else if (random() < 0.1) await sleep(clock, random() * 30);
        return operation(turn);
      });
    };
    const siteOf = ({ table }): Site => (table === "records" ? "record write" : "store write");
    return {
      list: (range) => reach("store read", () => store.list(range)),
      get: (address) =>
        reach("store read", (turn) => {
          if (turn?.read && address.key === "pauses") turn.pausesAt = clock.now();
          if (turn?.read && address.table === "heads") turn.headAt = clock.now();
          return store.get(address);
        }),
      put: (address, value, expected) =>
        reach(siteOf(address), async (turn) => {
          const version = await store.put(address, value, expected);
          if (version && turn?.read && address.key === `resource:${turn.id}`) turn.leaseAt = clock.now();
          return version;
        }),
      delete: (address, expected) => reach(siteOf(address), () => store.delete(address, expected)),
    };
  }

  #call(request: HttpRequest): Promise<HttpReply> {
    const stage = this.#stage;
    const { clock, random } = stage;
    const { turn } = this;
    const { url, method } = request;
    const path = url.slice(url.indexOf("/subscriptions/"), url.indexOf("?")).toLowerCase();
    const write = isRead(request) ? undefined : this.#writeOf(request, path, turn);
    return this.#through(write ? "ARM write" : "ARM read", async () => {
      await sleep(clock, 10 + random() * 60);
      if (hits(stage, "junk replies")) {
        stage.tell?.(`  ${this.name}: ${method} ${shortName(path)}: junk`);
        if (auditSourceOf(request)) stage.ledger.auditFailedAt = clock.now();
        return write || random() < 0.5 ? PROXYS_404 : EMPTY_200;
      }
      const deliver = () => answer(stage, request, write);
      const reply = await (write ? land(stage, { ...write, ...this.#onArrival(write) }, request, deliver) : deliver());
      if (write || path === turn?.id) {
        stage.tell?.(
          `  ${this.name}: ${method} ${shortName(write?.id ?? path)}${write?.kind === "tags" ? " (tags)" : ""}: ${reply.status}${reply.status > 404 || reply.status === 400 ? ` ${reply.body.slice(0, 120)}` : ""}`,
        );
      }
      if (reply.status !== 200 && auditSourceOf(request)) stage.ledger.auditFailedAt = clock.now();
      if (!write) this.#noteRead(turn, path, reply);
      return reply;
    });
  }

  #onArrival({ id, begunAt }: Pick<Write, "id" | "begunAt">): Pick<Write, "now" | "late"> {
    const late = (this.#around.readers.get(id) ?? []).some((rival) => rival.begunAt > begunAt);
    return { now: this.#stage.clock.now(), late };
  }

  #noteRead(turn: Turn, path: string, { status, body }: HttpReply): void {
    const stage = this.#stage;
    const lag = Math.max(strengthOf(stage, "stale reads"), strengthOf(stage, "stale listings")) * MOST_LAG;
    turn.lag = Math.max(turn.lag, lag);
    const at = stage.clock.now();
    if (lag > 0) stage.model.lastStaleRead = { at, lag };
    if (path !== turn.id) return;
    const { readers } = this.#around;
    if (lag > 0) stage.ledger.readStale(shortName(path), at - lag);
    // To whoever was shown it, what a stale read brings back is then deleted by someone else.
    if (lag > 0 && status === 200 && !stage.azure.has(path)) stage.model.disturbed.set(path, at);
    // So is what looks finished while its create is failing.
    if (status === 200 && stage.model.doomed.has(path) && !body.includes("provisioningState")) {
      stage.model.disturbed.set(path, at);
    }
    if (!turn.read) readers.set(path, [...(readers.get(path) ?? []), { begunAt: turn.begunAt, readAt: at }]);
    // A visit for another set, or to a child, may read it again. The first reading is the oldest that a write can rest on.
    turn.read = { at: turn.read?.at ?? at, status, body: status === 200 ? body : undefined };
  }

  /** A check that the worker was not seen to make counts as made now, which allows it no window at all. */
  #writeOf({ method, headers, body }: HttpRequest, path: string, turn: Turn): Omit<Write, "now" | "late"> {
    const now = this.#stage.clock.now();
    const target = path.replace(TAGS_API, "");
    const isOfItem = method === "PUT" && target === `${turn.id}/securityrules/inline`;
    const id = isOfItem ? turn.id : target;
    const isNarrow = isOfItem || (method === "PATCH" && id === path && "properties" in JSON.parse(body));
    const { begunAt, lag, skew, pausesAt = now, headAt = now, leaseAt = now } = turn;
    const read = id === turn.id ? turn.read : undefined;
    const rivals = this.#around.readers.get(id) ?? [];
    return {
      id,
      kind: isNarrow ? "narrow" : method === "PATCH" ? "tags" : method,
      body: method === "PATCH" && id === path && !isNarrow ? asTagChange(JSON.parse(body)) : body && JSON.parse(body),
      isOfItem,
      creates: headers["if-none-match"] === "*",
      read,
      checkedAt: Math.min(pausesAt, headAt),
      overtaken: rivals.some((rival) => rival.begunAt > read?.at && rival.readAt < leaseAt),
      begunAt,
      lag,
      skew,
    };
  }
}

/** Where the Tags API refuses, our tag is put on or taken off by a PATCH of all the resource's tags. */
function asTagChange({ tags }): object {
  const set = tags["armature-part-of"];
  return { operation: set ? "Merge" : "Delete", properties: { tags: { "armature-part-of": set } } };
}
