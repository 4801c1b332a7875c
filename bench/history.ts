/** A month of `history` and of `report` beside the whole span, on the built CLI and the directory store. */
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildCli } from "../scripts/build-cli.ts";
import { DAY, isoTime } from "../src/base/clock.ts";
import { addHistory } from "../src/state/history.ts";
import { saveIncident } from "../src/state/incident-log.ts";
import { State } from "../src/state/state.ts";
import { pathOf } from "../src/store/directory/layout.ts";
import { formatRow } from "../src/store/directory/rows.ts";
import type { Store } from "../src/store/store.ts";
import { variedIncident } from "../test/report/support.ts";
import { megabytes, number, type Options, percent, percentile, report, seconds } from "./support/figures.ts";

const DAYS = 400;
const ENTRIES = 100_000;
const SETS = 5;
const RUNS = 3;

/** Loaded into the CLI's process, to leave its peak memory in a file. */
const METER = `process.on("exit", () => require("node:fs").writeFileSync("peak", String(process.resourceUsage().maxRSS)));`;

export async function run({ scale }: Options): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "armature-history-"));
  try {
    writeFileSync(join(folder, "package.json"), JSON.stringify({ type: "module" }));
    writeFileSync(join(folder, "meter.cjs"), METER);
    const executable = await buildCli(folder);
    const start = Date.now() - DAYS * DAY;
    await fill(join(folder, ".armature"), start, Math.round(ENTRIES * scale));
    const month = ["--since", isoTime(start + 180 * DAY), "--until", isoTime(start + 210 * DAY)];

    for (const command of ["history", "report", "report --format csv", "report --format json"]) {
      // In turns, so that other work on the machine slows both alike.
      const runs = Array.from({ length: RUNS }, () => ({
        whole: measure(folder, [executable, ...command.split(" ")]),
        month: measure(folder, [executable, ...command.split(" "), ...month]),
      }));
      const median = (span: "whole" | "month"): number =>
        percentile(
          runs.map((it) => it[span].time),
          0.5,
        );
      const share = median("month") / median("whole");
      const memory = Math.max(...runs.map((it) => it.month.memory));
      report({
        measure: `A month of \`${command}\`, of ${DAYS} days and ${number(ENTRIES * scale)} entries`,
        measured: `${percent(share)} of the whole span's time (${seconds(median("month"))} of ${seconds(median("whole"))}), ${megabytes(memory)}`,
        target: "12.5%, and under 200 MB",
        holds: share <= 1 / 8 && memory < 200e6,
      });
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function measure(cwd: string, args: string[]): { time: number; memory: number } {
  const began = performance.now();
  const { status } = spawnSync(process.execPath, ["--require", "./meter.cjs", ...args], {
    cwd,
    env: {},
    stdio: ["ignore", "ignore", "inherit"],
  });
  const time = performance.now() - began;
  if (status !== 0) throw new Error(`${args.join(" ")} exited with ${status}`);
  return { time, memory: 1024 * Number(readFileSync(join(cwd, "peak"), "utf8")) };
}

/** Each incident has two entries in history, whose keys and fields are those that 0.1.0 stored. */
async function fill(root: string, start: number, entries: number): Promise<void> {
  const state = new State(unflushedStore(root));
  for (let index = 0; index < entries / 2; index++) {
    const at = start + Math.floor((index / (entries / 2)) * DAYS * DAY);
    const incident = { ...variedIncident(index, at), set: `set${Math.floor(index / 3) % SETS}` };
    const { set, id, differences, changedBy, closedAt = at } = incident;
    const about = { set, id, revision: 1, differences, changedBy };
    await addHistory(state, { ...about, at, kind: "drift", message: "drifted" });
    await addHistory(state, { ...about, at: closedAt, kind: "corrected", message: "corrected" });
    await saveIncident(state, incident);
  }
}

/** Writes the directory store's files without waiting for the disk, which would take minutes. */
function unflushedStore(root: string): Store {
  return {
    get: async () => undefined,
    list: async () => [],
    delete: async () => false,
    async put(address, value) {
      const { folders, file } = pathOf(address);
      mkdirSync(join(root, ...folders), { recursive: true });
      writeFileSync(join(root, ...folders, file), formatRow({ ...address, version: "1", value }));
      return "1";
    },
  };
}
