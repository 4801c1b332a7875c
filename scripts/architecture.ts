/** The layers of the code and the list of its pure files. `npm run lint` holds the code to both. */
export interface Architecture {
  /** Folders, from top to bottom. A folder may import, even types, only from the rows below its own. */
  layers: string[][];
  /** Folders that may be imported only by the given ones, whatever `layers` allows. */
  importedOnlyBy: Record<string, string[]>;
  /** By folder, globs for the files that make decisions, and for the helpers that those files call. */
  pure: Record<string, string[]>;
  /** The values that a pure file may import from a module that is not on that list. These are taken on trust. */
  pureExports: Record<string, string[]>;
}

const RECONCILERS = ["reconcilers/resource", "reconcilers/set", "reconcilers/pool", "reconcilers/sweep"];

export const ARCHITECTURE: Architecture = {
  layers: [
    ["cli"],
    ["functions", "dashboard"],
    ["host"],
    ["operations", "sources"],
    ["controller"],
    ["events"],
    ["notify"],
    RECONCILERS,
    ["reconcilers"],
    ["observe"],
    ["state"],
    ["arm"],
    ["repair"],
    ["store", "queue", "diff"],
    ["catalog"],
    // The simulator stands in for Azure, so it must not share the mistakes of the code that it tests.
    ["spec", "simulator"],
    ["base"],
  ],

  importedOnlyBy: {
    simulator: ["cli"],
    // Hosts reach a reconciler through an operation or the controller.
    ...Object.fromEntries(RECONCILERS.map((folder) => [folder, ["operations", "controller", "events"]])),
  },

  pure: {
    "src/reconcilers/resource": [
      "!(reconcile|dry-run|load|observe|preconditions|deletion|reservations|secrets|execute|unseen-lists|twin-assignment|unaffected|publish)",
      "authors/!(look-up)",
    ],
    "src/reconcilers/set": [
      "additions-rules",
      "admission",
      "destinations",
      "plan",
      "summary",
      "selector-rules",
      "shortlist",
    ],
    "src/reconcilers/pool": ["decide", "health", "incident", "record", "schedule", "template", "status"],
    "src/reconcilers/sweep": ["cursor", "plan", "slots"],
    "src/reconcilers": ["backoff", "incident-steps", "reconciler"],
    "src/notify": ["advice", "inert", "payloads", "retry", "schedule", "slack", "summary", "teams", "webhook"],
    "src/observe": ["assessment", "bounds", "covers", "match"],
    "src/observe/authors": ["!(look-up|sources)"],
    "src/state": [
      "acceptances",
      "additions",
      "attributions",
      "declarations",
      "edition",
      "format",
      "incidents",
      "keys",
      "record-events",
      "status",
    ],
    "src/arm": [
      "describe-failure",
      "endpoint",
      "errors",
      "identity",
      "operations",
      "readings",
      "refusals",
      "reply",
      "roles",
    ],
    "src/arm/budget": ["bucket-state", "buckets", "limits", "signals"],
    "src/sources/template": ["**/*"],
    "src/sources/terraform": ["azapi", "named", "secrets", "targets"],
    "src/repair": ["**/*"],
    "src/diff": ["**/*"],
    "src/catalog": ["**/*"],
    "src/spec": [
      "duration",
      "id",
      "members",
      "model",
      "path",
      "patterns",
      "policy",
      "references",
      "glob",
      "selector",
      "tags",
      "terraform-address",
      "unknown",
      "looked-up",
      "overrides",
      "placement",
      "expressions",
      "suggest",
    ],
    "src/base": [
      "bisect",
      "errors",
      "group-by",
      "iso-time",
      "json",
      "loopback",
      "random",
      "shell",
      "span",
      "spellings",
      "text",
    ],
  },

  pureExports: {
    "src/base/clock.ts": ["SECOND", "MINUTE", "HOUR", "DAY", "isoTime", "isFuture", "isRecent"],
    "src/reconcilers/sweep/search.ts": ["newSearches"],
    "src/spec/notify.ts": ["SEVERITIES", "secretsOf", "signingKeyBytes"],
    "src/sources/collections.ts": ["DIAGNOSTIC_SETTINGS"],
    "src/sources/terraform/state.ts": ["stringsIn"],
    "src/state/table.ts": ["formatOf"],
    "src/catalog/generated/schemas.json": ["generated"],
    "node:util": ["isDeepStrictEqual"],
    "node:crypto": ["createHash", "createHmac", "hash"],
    "node:zlib": ["brotliDecompressSync"],
    "fastest-levenshtein": ["distance"],
    "jsonc-parser": ["parse"],
    picomatch: ["picomatch"],
  },
};
