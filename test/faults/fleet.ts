/** The hosts' side: a broker that locks and redelivers, and workers that each take one job at a time. */
import { SECOND } from "../../src/base/clock.ts";
import type { Engine } from "../../src/controller/engine.ts";
import type { Message } from "../../src/queue/queue.ts";
import { hits, type Stage } from "./stage.ts";
import { type Surroundings, Worker } from "./worker.ts";

const WORKERS = 4;
const LOCK_TIME = 45 * SECOND;
const MOST_DELIVERIES = 10;
const MOST_LATENESS = 90 * SECOND;
/** Reaching it means that something wakes itself for ever. Doubled messages in a store outage can take 7,000. */
const MOST_JOBS = 10_000;

interface Job {
  run(engine: Engine): Promise<unknown>;
  id?: string;
  deliveries: number;
}

export class Fleet {
  /** A pool checks its members every minute, which would be most of the cost of a quiet day. */
  poolDelay = 0;
  readonly #stage: Stage;
  readonly #ready: Job[] = [];
  readonly #workers = new Set<Worker>();
  readonly #around: Surroundings;
  #started = 0;
  #jobs = 0;

  constructor(stage: Stage) {
    this.#stage = stage;
    this.#around = {
      readers: new Map(),
      send: (messages, jump) => messages.forEach((message) => this.#send(message, jump)),
      onCrash: (worker) => {
        this.#workers.delete(worker);
        stage.clock.after(2 * SECOND, () => this.#start());
      },
    };
    while (this.#started < WORKERS) this.#start();
    stage.azure.onEvent = (event) =>
      this.post("events", (engine) => {
        const stored = engine.onEvents([event]);
        stored.then(
          () => stage.ledger.hear(event, stage.clock.now()),
          () => {},
        );
        return stored;
      });
  }

  /** Whatever travels can be lost, repeated or late, and so come out of order. */
  post(kind: "messages" | "events", run: Job["run"], delay = 0, id?: string): void {
    const stage = this.#stage;
    if (hits(stage, `lost ${kind}`)) return;
    for (let copies = hits(stage, `repeated ${kind}`) ? 2 : 1; copies > 0; copies--) {
      const lateness = 10 + stage.random() * (hits(stage, `late ${kind}`) ? MOST_LATENESS : 150);
      stage.clock.after(Math.max(0, delay) + lateness, () => this.#offer({ run, id, deliveries: 0 }));
    }
  }

  /** For the timer and for commands, which do not travel and are not tried again. */
  run(run: Job["run"]): void {
    this.#offer({ run, deliveries: MOST_DELIVERIES });
  }

  /** A clock that has jumped does not lengthen the waits that its worker asks for. */
  #send(message: Message, jump: number): void {
    const delay = message.at - jump - this.#stage.clock.now() + (message.key.kind === "pool" ? this.poolDelay : 0);
    this.post("messages", (engine) => engine.handle(message), delay, message.key.id);
  }

  #start(): void {
    this.#workers.add(new Worker(this.#stage, this.#around, ++this.#started));
    this.#assign();
  }

  #offer(job: Job): void {
    this.#ready.push(job);
    this.#assign();
  }

  #assign(): void {
    const idle = [...this.#workers].filter(({ turn }) => turn === undefined);
    while (idle.length > 0 && this.#ready.length > 0) {
      const [worker] = idle.splice(Math.floor(this.#stage.random() * idle.length), 1);
      void this.#deliver(worker, this.#ready.shift());
    }
  }

  async #deliver(worker: Worker, job: Job): Promise<void> {
    const stage = this.#stage;
    const { clock } = stage;
    if (++this.#jobs > MOST_JOBS) {
      stage.fail("rest", `${MOST_JOBS} messages were not enough; the last was for ${job.id}`);
    }
    const redeliver = () => job.deliveries < MOST_DELIVERIES && this.#offer({ ...job, deliveries: job.deliveries + 1 });
    const unlock = clock.after(LOCK_TIME, () => {
      if (this.#workers.has(worker)) stage.struck("lock expired under a running worker");
      redeliver();
    });
    worker.turn = { id: job.id, begunAt: clock.now(), lag: 0, skew: 0 };
    try {
      await job.run(worker.engine);
    } catch (error) {
      worker.expectInjected(error.stack);
      clock.after(SECOND * 2 ** Math.min(job.deliveries, 5), redeliver);
    }
    unlock();
    worker.turn = undefined;
    this.#assign();
  }
}
