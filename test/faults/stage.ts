/** What the parts of one run share. */
import type { Random } from "../../src/base/random.ts";
import type { Simulator } from "../../src/simulator/simulator.ts";
import type { VirtualClock } from "../../src/simulator/virtual-clock.ts";
import type { Store } from "../../src/store/store.ts";
import type { Model } from "./model.ts";
import type { Ledger } from "./policies/ledger.ts";
import type { Receiver } from "./receiver.ts";
import type { Trap, Weather } from "./script.ts";

export interface Stage {
  clock: VirtualClock;
  random: Random;
  azure: Simulator;
  /** Free of faults, and watched by the checks. */
  store: Store;
  model: Model;
  ledger: Ledger;
  receiver: Receiver;
  traps: Trap[];
  weather: Map<Weather, { until: number; strength: number }>;
  /** The versions of the one secret in the vault, oldest first. */
  secrets: string[];
  /** Counts a fault that has actually struck. */
  struck(fault: string): void;
  /** Adds a line to the history, if one is being kept. */
  tell?(line: string): void;
  /** Ends the run. `check` is a stable name. */
  fail(check: string, message: string): void;
}

/** From 0, in fair weather, to 1. */
export function strengthOf({ weather, clock }: Stage, kind: Weather): number {
  const spell = weather.get(kind);
  return spell && spell.until > clock.now() ? spell.strength : 0;
}

/** Whether this weather hits the operation at hand. */
export function hits(stage: Stage, kind: Weather): boolean {
  const strength = strengthOf(stage, kind);
  if (strength === 0 || stage.random() >= strength) return false;
  stage.struck(kind);
  return true;
}
