/** The oracle's memory for `ops` and `rules`: what was declared when, who wrote each value, and what people accepted. */
import { Timeline } from "../timeline.ts";
import {
  declaredValue,
  type Field,
  isFilter,
  type OpsPlan,
  PIPELINE,
  type RulesPlan,
  type Terms,
  valueIn,
} from "./estate.ts";

/** A field of a resource, or the resource's deletion. */
export type Part = Field | "deleted";

export interface Edit {
  name: string;
  part: Part;
  value?: string;
  by: string;
  at: number;
  /** Its event named the pipeline in place of its author. */
  forged?: boolean;
  /** A read that came after it was stale, and may not have shown it. */
  hidden?: boolean;
  /** When an engine had stored its event. */
  heardAt?: number;
}

export interface Acceptance {
  name: string;
  part: Part;
  value?: string;
  at: number;
  until: number;
  /** When it was taken back, or its declaration changed. */
  endedAt?: number;
  /** It was given while a change to its declaration had yet to be applied, so it may stand or not. */
  isOutdated: boolean;
}

/** The body that a record says was last applied. */
interface Sent {
  applied?: object;
  /** A later write has been sent, and no read has agreed with it. */
  isUnconfirmed?: boolean;
  /** When the record says that it was applied. */
  at?: number;
  /** When the record first said so. */
  confirmedAt?: number;
}

export class Ledger {
  readonly ops = new Timeline<OpsPlan>({ declared: {} });
  readonly rules = new Timeline<RulesPlan>({});
  readonly edits: Edit[] = [];
  readonly acceptances: Acceptance[] = [];
  /** The resources whose every write Azure accepts and then fails. */
  readonly jammed = new Set<string>();
  /** The resources in which a write of ours changed what its GET had not shown. */
  readonly raced = new Set<string>();
  /** The writes that undid an outside change. */
  readonly corrections: { set: string; id: string; at: number }[] = [];
  /** By name: when Azure last accepted a write of ours. */
  readonly writtenAt = new Map<string, number>();
  /** When Resource Graph or the Activity Log last failed to answer. */
  auditFailedAt = -Infinity;
  readonly #sent = new Map<string, Timeline<Sent>>();

  sent(name: string): Timeline<Sent> {
    if (!this.#sent.has(name)) this.#sent.set(name, new Timeline({}));
    return this.#sent.get(name);
  }

  /** Whether, at some time since `from`, the record had yet to show this value as applied. */
  isPending(name: string, terms: Terms, field: Field, from: number): boolean {
    return this.sent(name)
      .since(from)
      .some(({ applied }) => valueIn(name, applied, field) !== declaredValue(terms, field));
  }

  editOf(name: string, part: Part, value?: string): Edit | undefined {
    return this.edits.findLast((it) => it.name === name && it.part === part && it.value === value);
  }

  /** Whether the value was there before the read that confirmed our last write, as one that Azure chose would be. */
  mayBeAzures(name: string, part: Part, value?: string): boolean {
    return this.editOf(name, part, value)?.at <= this.sent(name).now.confirmedAt;
  }

  /** Whether Resource Graph can be relied on to show the edit. It has no record of a security rule. */
  isRecorded({ name, part, at }: Edit): boolean {
    return this.auditFailedAt < at && !(part === "item" && isFilter(name));
  }

  wroteTrusted(name: string): boolean {
    return this.edits.some((it) => it.name === name && (it.by === PIPELINE || it.forged));
  }

  acceptancesOf(name: string, part: Part, value?: string): Acceptance[] {
    return this.acceptances.filter((it) => it.name === name && it.part === part && it.value === value);
  }

  /** Ends the acceptances that still stand. */
  end(at: number, ends: (acceptance: Acceptance) => boolean): void {
    for (const acceptance of this.acceptances.filter(ends)) acceptance.endedAt ??= at;
  }

  readStale(name: string, since: number): void {
    for (const edit of this.edits) if (edit.name === name && edit.at >= since) edit.hidden = true;
  }

  hear({ subject, eventTime }, at: number): void {
    const isIts = (edit: Edit) => edit.at === Date.parse(eventTime) && subject.endsWith(`/${edit.name}`);
    for (const edit of this.edits.filter(isIts)) edit.heardAt ??= at;
  }
}
