/** The oracle's memory: which revisions and holds stood when, and who made what. It uses none of the engine's decisions. */
import type { Clock } from "../../src/base/clock.ts";
import type { Simulator } from "../../src/simulator/simulator.ts";
import { SETS, type SetName, slotAt } from "./estate.ts";
import { emptyPlan, type Plan } from "./plan.ts";
import { Timeline } from "./timeline.ts";

/** One resource from its making to its deletion. A namesake is another life. */
export interface Life {
  maker: SetName | "stranger" | "parent";
  bornAt: number;
  /** The sets that made it, or were entitled to take it over. */
  keepers: Set<SetName>;
  /** When an outsider last changed it. */
  touchedAt?: number;
  /** It may have left the inventory in one of the ways that the manual allows. */
  released?: boolean;
}

/** What the store says of a resource. The checks compare it with the truth. */
export interface Filed {
  owner?: SetName;
  confirmed: boolean;
  /** It was last seen absent, and no write is under way. */
  knownGone: boolean;
}

export interface Pause {
  /** `all`, a set's name or an id. */
  target: string;
  until: number;
}

export class Model {
  readonly plans = { hub: new Timeline(emptyPlan("hub")), app: new Timeline(emptyPlan("app")) };
  readonly pauses = new Timeline<Pause[]>([]);
  readonly filed = new Map<string, Filed>();
  /** By `set id`: when status first showed a declaration in sync, since it last changed. */
  readonly applied = new Map<string, number>();
  /** Ids that a write of ours reached after its worker had been taken over. */
  readonly landedLate = new Set<string>();
  /** Ids whose latest write is a create that Azure has accepted and will fail. */
  readonly doomed = new Set<string>();
  /** When each id was last changed or deleted by an outsider, or by such a write. */
  readonly disturbed = new Map<string, number>();
  /** The writes that undid an outside change. */
  readonly corrections: { set: SetName; id: string; at: number }[] = [];
  /** By id: each time that its record was saved as gone, or as nobody's. */
  readonly forgotten = new Map<string, number[]>();
  /** When a read may last have been stale, and by how much. */
  lastStaleRead = { at: -Infinity, lag: 0 };
  /** The spells in which clocks were wrong by hours. */
  readonly jumps: { from: number; until: number; by: number; everywhere: boolean }[] = [];
  /** The latest time that a clock which had jumped has shown. */
  latestClock = -Infinity;
  /** The latest write that Azure accepted. */
  lastWrite: { at: number; what: string } | undefined;
  readonly #lives = new Map<string, Timeline<Life | undefined>>();
  readonly #holds = new Map<string, Timeline<number>>();
  readonly #clock: Clock;
  readonly #azure: Simulator;
  #existing = new Set<string>();

  constructor(clock: Clock, azure: Simulator) {
    this.#clock = clock;
    this.#azure = azure;
  }

  lives(id: string): Timeline<Life | undefined> {
    if (!this.#lives.has(id)) this.#lives.set(id, new Timeline(undefined));
    return this.#lives.get(id);
  }

  /** The time that its hold tag names, or 0. */
  holds(id: string): Timeline<number> {
    if (!this.#holds.has(id)) this.#holds.set(id, new Timeline(0));
    return this.#holds.get(id);
  }

  get existing(): string[] {
    return [...this.#existing];
  }

  standing(): Plan[] {
    return SETS.map((set) => this.plans[set].now);
  }

  /** Whether `delete` has let it go at any time. The engine may skip a revision that briefly took it back. */
  wasLetGo(set: SetName, id: string): boolean {
    const name = slotAt(id)?.name;
    return this.plans[set]
      .since(0)
      .some(({ deleted, dropped }) => deleted?.prune === false && (!name || name in dropped));
  }

  /** Catches up with Azure. Whatever is new was made by `makerOf`. Returns the ids that have gone. */
  survey(makerOf: (id: string) => Life["maker"] = () => "parent"): string[] {
    const now = this.#clock.now();
    const before = this.#existing;
    this.#existing = new Set(this.#azure.ids().map((id) => id.toLowerCase()));
    const gone = [...before].filter((id) => !this.#existing.has(id));
    for (const id of gone) {
      this.lives(id).set(now, undefined);
      this.holds(id).set(now, 0);
    }
    for (const id of this.#existing) if (!before.has(id)) this.begin(id, makerOf(id));
    return gone;
  }

  begin(id: string, maker: Life["maker"]): void {
    // Nothing can tell a namesake from the original unless it has seen the gap between them.
    const { owner, knownGone } = this.filed.get(id) ?? {};
    const earlier = this.lives(id).since(0).findLast(Boolean);
    const keepers = new Set<SetName>(owner && !knownGone ? earlier?.keepers : []);
    if (maker === "hub" || maker === "app") keepers.add(maker);
    this.lives(id).set(this.#clock.now(), { maker, bornAt: this.#clock.now(), keepers });
    this.entitle(id);
  }

  /** A set may take over what it declares with `adopt`, or declares and finds its own tag on. */
  entitle(id: string, plans: Plan[] = this.standing()): void {
    const life = this.lives(id).now;
    const name = slotAt(id)?.name;
    for (const { set, declared, policy } of life && name ? plans : []) {
      if (!declared[name] || policy.inform) continue;
      if (declared[name].adopt || this.#azure.get(id)?.tags?.["armature-part-of"] === set) life.keepers.add(set);
    }
  }
}
