/** `npm run bench -- [NAME…] [--scale SHARE]`. Each benchmark has a process of its own, so none pays for another. */
import { fork } from "node:child_process";
import { once } from "node:events";
import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { type Figure, tableOf } from "./support/figures.ts";

const NAMES = [
  "resync",
  "terraform",
  "latency",
  "notify",
  "create",
  "workers",
  "burst",
  "day",
  "million",
  "large-set",
  "store-calls",
  "first-sync",
  "quiet-sync",
  "estate-size",
  "history",
  "pools",
  "import",
  "scan",
  "diff",
  "templates",
  "package",
];

function usage(problem: string): never {
  console.error(`${problem}\nUsage: npm run bench -- [--scale SHARE] [${NAMES.join(" | ")}]…`);
  process.exit(2);
}

function readArguments(): { names: string[]; scale: number } {
  try {
    const { values, positionals } = parseArgs({ options: { scale: { type: "string" } }, allowPositionals: true });
    const scale = Number(values.scale ?? 1);
    const unknown = positionals.find((name) => !NAMES.includes(name));
    if (unknown !== undefined) usage(`There is no benchmark named ${unknown}.`);
    if (!(scale >= 0.05 && scale <= 1)) usage("--scale must be between 0.05 and 1.");
    return { names: positionals.length > 0 ? positionals : NAMES, scale };
  } catch (error) {
    return usage(String(error));
  }
}

const { names, scale } = readArguments();
const figures: Figure[] = [];
const broken: string[] = [];
console.log(`Node ${process.version} on ${availableParallelism()} cores of ${cpus()[0]?.model}`);
if (scale < 1) console.log(`At ${scale} of full size. The targets are meant for the full size.`);

for (const name of names) {
  console.log(`\n== ${name}`);
  const start = performance.now();
  const child = fork(new URL("support/run-one.ts", import.meta.url), [name, String(scale)]);
  child.on("message", (figure: Figure) => figures.push(figure));
  const [code] = await once(child, "close");
  if (code !== 0) broken.push(name);
  console.log(`(${Math.round((performance.now() - start) / 1000)} s)`);
}

if (figures.length > 0) console.log(`\n${tableOf(figures)}`);
if (broken.length > 0) console.error(`\nEnded in an error: ${broken.join(", ")}`);
process.exitCode = broken.length > 0 || figures.some(({ holds }) => holds === false) ? 1 : 0;
