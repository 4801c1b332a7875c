/** Converts a set's tree to plain data: replaces variables, and keeps text such as `1.10` as it was typed. */
import type { Json, JsonObject } from "../base/json.ts";
import { MAX_BYTES } from "./decode.ts";
import type { ReportProblem, Trail } from "./problems.ts";
import { quote } from "./suggest.ts";
import { MAX_DEPTH, type Mapping, type ScalarNode, TOO_DEEP, type Tree } from "./tree.ts";

const VARIABLE = /\$\(([^$()]+)\)/g;

/** Outside a body, only these keys hold numbers and booleans. */
const TYPED_KEYS = new Set<Trail[number]>(["policy", "replicas", "healthCheck"]);

const SECTIONS =
  /^(labels|policy|correctDrift|resources|pools|healthCheck|body|dependsOn|ignore|sharedLists|exclusive|notify|overrides)$/;

/** The set without its `vars`, or undefined if they could not be replaced. */
export function expand(document: Mapping, vars: Map<string, Tree>, report: ReportProblem): JsonObject | undefined {
  const expansion = new Expansion(vars, report);
  const entries = new Map([...document.entries].filter(([key]) => key !== "vars"));
  const data = expansion.object({ ...document, entries }, []);
  return expansion.hasFailed ? undefined : data;
}

class Expansion {
  hasFailed = false;
  private readonly vars: Map<string, Tree>;
  private readonly report: ReportProblem;
  /** The variables being expanded, outermost first. Variables may use each other, so this detects cycles. */
  private readonly active: string[] = [];
  /** Caches each variable's text, so that exponential expansion hits the size limit without taking exponential time. */
  private readonly texts = new Map<string, string>();
  private addedWeight = 0;

  constructor(vars: Map<string, Tree>, report: ReportProblem) {
    this.vars = vars;
    this.report = report;
  }

  object(tree: Mapping, trail: Trail): JsonObject {
    const object: JsonObject = {};
    for (const [written, child] of tree.entries) {
      const inner = [...trail, written];
      const key = this.text(written, inner);
      const value = this.value(child, inner);
      if (Object.hasOwn(object, key)) this.fail(inner, `the key ${quote(key)} is repeated once variables are replaced`);
      if (value === null && isOptionalSection(inner)) continue;
      // Assigning to `__proto__` would set the object's prototype.
      if (key === "__proto__") {
        Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
      } else object[key] = value;
    }
    return object;
  }

  private value(tree: Tree, trail: Trail): Json {
    if (trail.length + tree.height > MAX_DEPTH) return this.fail(trail, TOO_DEEP);
    if (tree.kind === "map") return this.object(tree, trail);
    if (tree.kind === "list") return tree.items.map((item, index) => this.value(item, [...trail, index]));
    if (typeof tree.value !== "string") return tree.value !== null && staysText(tree, trail) ? tree.text : tree.value;
    const whole = tree.value.startsWith("$(") && tree.value.endsWith(")") ? tree.value.slice(2, -1) : undefined;
    if (whole === undefined || !this.vars.has(whole)) return this.text(tree.value, trail);
    return this.using(whole, trail, (variable) => this.value(variable, trail));
  }

  private text(text: string, trail: Trail): string {
    if (!text.includes("$(")) return text;
    return text.replace(VARIABLE, (written, name: string) => {
      const replaced = this.texts.get(name) ?? this.textOf(name, trail) ?? written;
      this.texts.set(name, replaced);
      return this.hasRoomFor(replaced.length, trail) ? replaced : "";
    });
  }

  private textOf(name: string, trail: Trail): string | null {
    return this.using(name, trail, (variable) => {
      if (variable.kind !== "scalar") return this.fail(trail, `$(${name}) is a list or a mapping, not text`);
      if (variable.value === null) return this.fail(trail, `$(${name}) has no value; give one in vars or --vars`);
      return this.text(variable.text, trail);
    });
  }

  private hasRoomFor(weight: number, trail: Trail): boolean {
    if (this.addedWeight > MAX_BYTES) return false;
    this.addedWeight += weight;
    if (this.addedWeight > MAX_BYTES) this.fail(trail, "variables expand to too large a document");
    return this.addedWeight <= MAX_BYTES;
  }

  private using<T>(name: string, trail: Trail, use: (variable: Tree) => T): T | null {
    const variable = this.vars.get(name);
    if (variable === undefined || !this.hasRoomFor(variable.weight, trail)) return null;
    if (this.active.length >= MAX_DEPTH) return this.fail(trail, TOO_DEEP);
    if (this.active.includes(name)) {
      return this.fail(trail, `variables form a cycle: ${[...this.active, name].join(" -> ")}`);
    }
    this.active.push(name);
    const result = use(variable);
    this.active.pop();
    return result;
  }

  private fail(trail: Trail, message: string): null {
    this.hasFailed = true;
    this.report(trail, message);
    return null;
  }
}

/** An empty section such as `resources:` counts as absent. An empty setting does not: its default might write. */
function isOptionalSection(trail: Trail): boolean {
  return (
    SECTIONS.test(String(trail.at(-1))) &&
    !trail.slice(0, -1).some((step) => step === "body" || step === "selector" || step === "source")
  );
}

function staysText({ value, text }: ScalarNode, trail: Trail): boolean {
  const key = String(trail.at(-1));
  const isInMapping = typeof trail.at(-1) === "string";
  if (isInMapping && (/^(tags|labels)$/i.test(String(trail.at(-2))) || key === "name")) return true;
  const isParameter = trail[0] === "source" && trail[1] === "parameters" && trail.length > 2;
  if (isParameter) return typeof value === "number" && String(value) !== text;
  if (!trail.includes("body")) return !trail.some((step) => TYPED_KEYS.has(step));
  if (typeof value !== "number" || String(value) === text) return false;
  // Parsing as a number would corrupt version 1.30, the code 0204 or a twenty-digit account number.
  return /version$/i.test(key) || /^0\d/.test(text) || !(Math.abs(value) <= Number.MAX_SAFE_INTEGER);
}
