/** Typed access to the documents that every reconciler shares. */
import { createHmac, randomBytes } from "node:crypto";
import type { Digest } from "../diff/model.ts";
import { idKey, mustParseId } from "../spec/id.ts";
import { type DamagedDocument, unlessDamaged } from "../store/errors.ts";
import type { Store } from "../store/store.ts";
import type { Declaration, Revision, SelectorRule, SetHead, SetRecord } from "./documents.ts";
import { declarationKey, declarerOf, nameKey, partitionFor, partitionOf } from "./keys.ts";
import type { ResourceRecord } from "./resource-record.ts";
import { Documents, type Stored } from "./table.ts";

const PARTITION_INDEX = "partitions";

/** Whether a set's reconciler has yet to turn this head into declarations. */
export function isBehind(
  head: Pick<SetHead, "generation">,
  record: Pick<SetRecord, "generation"> | undefined,
): boolean {
  return record?.generation !== head.generation;
}

/** Pauses, history, leases, signals, pools and sweep records have their own modules beside this one. */
export class State {
  readonly store: Store;
  readonly heads: Documents<SetHead>;
  readonly revisions: Documents<Revision>;
  readonly sets: Documents<SetRecord>;
  readonly declarations: Documents<Declaration>;
  readonly selectorRules: Documents<SelectorRule>;
  readonly records: Documents<ResourceRecord>;
  /** Every partition that has ever held a declaration. Rows are never removed, so `#indexed` can cache them. */
  readonly #partitions: Documents<object>;
  readonly #indexed = new Set<string>();
  #digest: Digest | undefined;

  constructor(store: Store) {
    this.store = store;
    // One set from a newer build must not stop the others, so its head is read and then refused.
    this.heads = new Documents(store, "heads", { readsLaterFormats: true });
    this.revisions = new Documents(store, "revisions");
    this.sets = new Documents(store, "sets");
    this.declarations = new Documents(store, "declarations");
    this.selectorRules = new Documents(store, "watches");
    this.records = new Documents(store, "records");
    this.#partitions = new Documents(store, "controls");
  }

  /** The names of the sets that are behind their heads, leaving out those with a damaged head or record. */
  async setsBehind(): Promise<string[]> {
    const damaged: DamagedDocument[] = [];
    const onDamaged = (damage: DamagedDocument): void => void damaged.push(damage);
    const [heads, records] = await Promise.all([this.heads.intact(), this.sets.intact({ onDamaged })]);
    const recordOf = new Map(records.map((record) => [record.name, record]));
    const behind = heads.filter((head) => isBehind(head, recordOf.get(head.name))).map(({ name }) => name);
    if (damaged.length === 0) return behind;
    // A listing cannot tell whose record is damaged, so each is asked for by name.
    const names = behind.map((name) => unlessDamaged(this.sets.get(nameKey(name)).then(() => name)));
    return (await Promise.all(names)).filter((name) => name !== undefined);
  }

  declarationsOf(id: string): Promise<Stored<Declaration>[]> {
    return this.declarations.list({ partition: partitionOf(id), prefix: `${idKey(id)}#` });
  }

  /** Children, extensions and a group's members, to any depth. */
  async declarationsBeneath(id: string): Promise<Declaration[]> {
    const subscription = partitionFor(mustParseId(id).subscription, "");
    const partitions = await this.#partitions.list({ partition: PARTITION_INDEX, prefix: subscription });
    const found = await Promise.all(
      partitions.map(({ key }) => this.declarations.values({ partition: key, prefix: `${idKey(id)}/` })),
    );
    return found.flat();
  }

  /** Writes a declaration and indexes its partition. False if another writer came first. */
  async declare(declaration: Declaration, expected: string | undefined): Promise<boolean> {
    const rowKey = declarationKey(declaration.id, declarerOf(declaration));
    if (!this.#indexed.has(rowKey.partition)) {
      await this.#partitions.update({ partition: PARTITION_INDEX, key: rowKey.partition }, (row) => row ?? {});
      this.#indexed.add(rowKey.partition);
    }
    return (await this.declarations.put(rowKey, declaration, expected)) !== undefined;
  }

  /**
   * The digest for secrets. It is keyed, so that a leaked digest cannot be tested against guesses. The key is made on
   * first use.
   */
  async digest(): Promise<Digest> {
    if (this.#digest === undefined) {
      const keys = new Documents<{ key: string }>(this.store, "controls");
      const { key } = await keys.update(nameKey("digest"), (row) => row ?? { key: randomBytes(32).toString("hex") });
      this.#digest = (text) => createHmac("sha256", key).update(text).digest("hex").slice(0, 32);
    }
    return this.#digest;
  }
}
