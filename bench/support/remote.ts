/** Questions to a child process whose virtual clock follows ours. Our time stands still while an answer is overdue. */
import type { ChildProcess } from "node:child_process";
import type { HttpClient } from "@azure/core-rest-pipeline";
import { sleep } from "../../src/base/clock.ts";
import type { HttpReply, HttpRequest } from "../../src/simulator/http.ts";
import { httpClientOver } from "../../src/simulator/http-client.ts";
import type { VirtualClock } from "../../src/simulator/virtual-clock.ts";
import { ARM_LATENCY } from "./app.ts";

type Answerer<Questions> = Record<keyof Questions, (...args: never[]) => unknown>;

interface Question<Questions> {
  now: number;
  name: keyof Questions;
  args: never[];
}

/** The child's side. It moves its clock to the asker's time before it answers, and answers in the order asked. */
export function answerQuestions<Questions extends Answerer<Questions>>(clock: VirtualClock, answers: Questions): void {
  let answered = Promise.resolve();
  process.on("message", ({ now, name, args }: Question<Questions>) => {
    answered = answered.then(async () => {
      if (now > clock.now()) await clock.advance(now - clock.now());
      process.send?.({ answer: await answers[name](...args) });
    });
  });
}

export class Remote<Questions extends Answerer<Questions>> {
  readonly #child: ChildProcess;
  readonly #clock: VirtualClock;
  readonly #waiting: ((answer: never) => void)[] = [];
  readonly #overdue = new Set<Promise<unknown>>();

  constructor(child: ChildProcess, clock: VirtualClock) {
    this.#child = child;
    this.#clock = clock;
    child.on("message", ({ answer }: { answer: never }) => this.#waiting.shift()?.(answer));
    child.on("exit", (code, signal) => {
      if (code !== 0) throw new Error(`a child process ended with ${code ?? signal}`);
    });
  }

  ask<Name extends keyof Questions>(
    name: Name,
    ...args: Parameters<Questions[Name]>
  ): Promise<Awaited<ReturnType<Questions[Name]>>> {
    this.#child.send({ now: this.#clock.now(), name, args });
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  /** Stops virtual time until the answer has come. */
  holdClockFor<T>(answer: Promise<T>): Promise<T> {
    this.#overdue.add(answer);
    return answer.finally(() => this.#overdue.delete(answer));
  }

  /** A client for an ARM in the child. Both processes work on until the reply is due. */
  httpClient(call: (request: HttpRequest) => Promise<HttpReply>): HttpClient {
    return httpClientOver(async (request) => {
      const reply = call(request);
      await sleep(this.#clock, ARM_LATENCY);
      return this.holdClockFor(reply);
    });
  }

  /** `VirtualClock.runUntil`, for work that also waits on the child. */
  async runUntil(done: () => boolean, limit: number): Promise<boolean> {
    const end = this.#clock.now() + limit;
    while (await this.#clock.runUntil(() => this.#overdue.size > 0 || done(), end - this.#clock.now())) {
      if (this.#overdue.size === 0) return true;
      await Promise.all(this.#overdue);
    }
    return false;
  }
}
