/** Bundles the simulation and runs it in child processes, which is several times quicker than under a test runner. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { build, type Plugin } from "esbuild";
import type { Result } from "./run.ts";

/** Either `seeds`, or `count` of them from `from`. */
export interface Order {
  seeds?: number[];
  from?: number;
  count?: number;
  stride?: number;
  /** Which history to give: that of the shrunk script for a failure, or all that happened. */
  explain?: "shortest" | "whole";
  /** Stops at the first seed that fails this check. */
  until?: string;
}

export type Outcome = Result & { seed: number };

/** Changes the bundle's copy of a source file. */
export interface Patch {
  file: string;
  replace: string;
  by: string;
}

/** A safeguard that the patches break, and the check that must then fail. */
export interface Sabotage {
  safeguard: string;
  check: string;
  patches: Patch[];
  /** A seed that catches it, which is tried first to save time. */
  seed?: number;
}

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

function patching(patches: Patch[]): Plugin {
  return {
    name: "patches",
    setup(bundler) {
      const unused = new Set(patches);
      bundler.onLoad({ filter: /\.ts$/ }, async ({ path }) => {
        let contents = await readFile(path, "utf8");
        for (const patch of patches.filter(({ file }) => join(ROOT, file) === path)) {
          if (contents.split(patch.replace).length === 2) unused.delete(patch);
          contents = contents.replace(patch.replace, () => patch.by);
        }
        return { contents, loader: "ts" };
      });
      bundler.onEnd(() => ({
        errors: [...unused].map(({ file, replace }) => ({ text: `${file} must hold this exactly once: ${replace}` })),
      }));
    },
  };
}

export async function buildSimulation(patches: Patch[] = []) {
  const folder = await mkdtemp(join(tmpdir(), "armature-faults-"));
  const outfile = join(folder, "simulation.mjs");
  const dispose = () => rm(folder, { recursive: true, force: true });
  await build({
    entryPoints: [join(ROOT, "test/faults/child.ts")],
    outfile,
    bundle: true,
    platform: "node",
    format: "esm",
    // Its CommonJS build hides its imports from bundlers.
    alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
    absWorkingDir: ROOT,
    banner: {
      js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
    },
    plugins: [patching(patches)],
    logLevel: "silent",
  }).catch(async (error) => {
    await dispose();
    throw error;
  });

  async function run(order: Order, onOutcome?: (outcome: Outcome) => void): Promise<Outcome[]> {
    const child = spawn(process.execPath, ["--max-semi-space-size=64", outfile, JSON.stringify(order)], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    const exit = once(child, "close");
    const outcomes: Outcome[] = [];
    for await (const line of createInterface({ input: child.stdout })) {
      outcomes.push(JSON.parse(line));
      onOutcome?.(outcomes.at(-1));
    }
    const [code] = await exit;
    if (code !== 0) throw new Error(`the simulation died after seed ${outcomes.at(-1)?.seed ?? "none"}`);
    return outcomes;
  }
  return { run, dispose };
}

export function describeOutcome({ seed, failure, history }: Outcome): string {
  const verdict = failure ? `failed the check "${failure.check}": ${failure.message}` : "passed";
  return [...history, `seed ${seed} ${verdict}`].join("\n");
}
