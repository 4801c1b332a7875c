/** What the generated schemas say of one place in a body, and the step from there to a field or an item. */
import { field, type Json } from "../base/json.ts";
import { type Kind, READ_ONLY, REQUIRED, type Shape, WRITE_ONLY } from "./shapes.ts";

export interface FieldSchema {
  /** The schema names this place, or allows any name here: in a dictionary, a document or a read-only field. */
  known: boolean;
  /** These three also hold for everything beneath the field that has the flag. */
  readOnly: boolean;
  writeOnly: boolean;
  secret: boolean;
  required: boolean;
  /** Everything inside a document is a `document` too. Undefined where the schema does not say. */
  kind: Kind | undefined;
  /** The names that the schema gives to the fields of the enclosing object, as Azure spells them. */
  readonly siblings: string[];
  /** The names of this object's own fields. */
  names(value?: Json): string[];
  /**
   * The field with this key, in any letter case. `value` is the object that holds it, whose discriminator picks a
   * variant. Without one, a field of any variant is known, and is secret if any variant says so; the other flags
   * hold only if all variants agree.
   */
  field(key: string, value?: Json): FieldSchema;
  /** Any item of this list. */
  item(): FieldSchema;
}

/** One reading of a place. There are several where the variants of an object share a field's name. */
interface Reading {
  shape: Shape | undefined;
  flags: number;
}

const roots = new WeakMap<Shape, FieldSchema>();

export function rootSchema(shapes: Shape[], body: number): FieldSchema {
  const shape = shapes[body];
  const root = (shape && roots.get(shape)) ?? new Place(shapes, [{ shape, flags: 0 }]);
  if (shape) roots.set(shape, root);
  return root;
}

class Place implements FieldSchema {
  readonly known: boolean;
  readonly readOnly: boolean;
  readonly writeOnly: boolean;
  readonly secret: boolean;
  readonly required: boolean;
  readonly kind: Kind | undefined;
  readonly #shapes: Shape[];
  readonly #readings: Reading[];
  readonly #siblings: () => string[];
  /** The steps taken from here that do not depend on a body. Every resource of a type takes the same few. */
  #fields: Map<string, FieldSchema> | undefined;
  #item: FieldSchema | undefined;

  constructor(shapes: Shape[], readings: Reading[], parent?: Place, siblings = (): string[] => []) {
    this.#shapes = shapes;
    this.#readings = readings;
    this.#siblings = siblings;
    const all = (flag: number): boolean => readings.length > 0 && readings.every(({ flags }) => (flags & flag) !== 0);
    this.readOnly = parent?.readOnly === true || all(READ_ONLY);
    this.writeOnly = parent?.writeOnly === true || all(WRITE_ONLY);
    this.secret = parent?.secret === true || readings.some(({ shape }) => shape?.secret === true);
    this.required = all(REQUIRED);
    this.known = readings.length > 0 || this.readOnly;
    const kind = readings[0]?.shape?.kind;
    this.kind = readings.every(({ shape }) => shape?.kind === kind) ? kind : undefined;
  }

  get siblings(): string[] {
    return this.#siblings();
  }

  names(value?: Json): string[] {
    return [...new Set(this.#objects(value).flatMap((shape) => Object.keys(shape.fields ?? {})))];
  }

  field(key: string, value?: Json): FieldSchema {
    const cached = this.#fields?.get(key);
    if (cached) return cached;
    const objects = this.#objects(value);
    const named = objects.flatMap((shape): Reading[] => {
      const entry = entryOf(shape.fields, key);
      return entry === undefined ? [] : [{ shape: this.#shapes[entry[0]], flags: entry[1] }];
    });
    const readings = named.length > 0 ? named : this.#contents(objects.filter(({ kind }) => kind !== "list"));
    const hasVariants = objects.some(({ discriminator }) => discriminator !== undefined);
    const place = new Place(this.#shapes, readings, this, this.#namesIn(hasVariants ? value : undefined));
    // The keys of a dictionary are the user's, and have no limit.
    if (!hasVariants && named.length > 0) (this.#fields ??= new Map()).set(key, place);
    return place;
  }

  item(): FieldSchema {
    const lists = (): Shape[] => this.#objects().filter(({ kind }) => kind === "list" || kind === "document");
    return (this.#item ??= new Place(this.#shapes, this.#contents(lists()), this));
  }

  #namesIn(value: Json | undefined): () => string[] {
    return () => this.names(value);
  }

  #contents(containers: Shape[]): Reading[] {
    return containers.flatMap((shape): Reading[] => {
      if (shape.kind === "document") return [{ shape, flags: 0 }];
      return shape.items === undefined ? [] : [{ shape: this.#shapes[shape.items], flags: 0 }];
    });
  }

  /** The shapes of this place, each followed by the variants that the value may be. */
  #objects(value?: Json): Shape[] {
    const withVariants = (shape: Shape | undefined): Shape[] => {
      if (shape?.discriminator === undefined) return shape === undefined ? [] : [shape];
      const stated = field(value, shape.discriminator);
      const chosen = typeof stated === "string" ? entryOf(shape.variants, stated) : undefined;
      const variants = chosen === undefined ? Object.values(shape.variants ?? {}) : [chosen];
      return [shape, ...variants.flatMap((index) => this.#shapes[index] ?? [])];
    };
    return [...new Set(this.#readings.flatMap(({ shape }) => withVariants(shape)))];
  }
}

function entryOf<Value>(record: Record<string, Value> | undefined, key: string): Value | undefined {
  if (record === undefined) return undefined;
  if (Object.hasOwn(record, key)) return record[key];
  const wanted = key.toLowerCase();
  const name = Object.keys(record).find((it) => it.toLowerCase() === wanted);
  return name === undefined ? undefined : record[name];
}
