/** What the two processes of a simulated day say to each other. */
import { SECOND } from "../../src/base/clock.ts";
import type { JsonObject } from "../../src/base/json.ts";
import type { Counts } from "../../src/simulator/call-log.ts";
import type { HttpReply, HttpRequest } from "../../src/simulator/http.ts";

export interface Scenario {
  subscriptions: number;
  perSubscription: number;
  duration: number;
}

/** Every event takes this long to arrive. So asking for them this often delivers each exactly on time. */
export const EVENT_DELAY = 5 * SECOND;

export interface Questions {
  call(request: HttpRequest): Promise<HttpReply>;
  /** Those raised since the last asking. */
  events(): { at: number; event: JsonObject }[];
  /** Turns on the limits, zeroes the counts, and lets resources drift for the scenario's duration. */
  begin(): void;
  tally(): Counts & { drifts: number; unrepaired: number };
}
