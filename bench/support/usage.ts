/** What a run of the built CLI costs its own process. */
import { timed } from "./processes.ts";

const PRINT_USAGE =
  "data:text/javascript,process.on('exit',()=>console.error(JSON.stringify(process.resourceUsage())))";

export interface Usage {
  /** Processor time, in milliseconds. */
  time: number;
  /** Peak resident size, in bytes. */
  peak: number;
  stdout: string;
}

export async function usageOf(cli: string, args: string[], place: { cwd: string; exitCode?: number }): Promise<Usage> {
  const { stdout, stderr } = await timed(process.execPath, ["--import", PRINT_USAGE, cli, ...args], {
    ...place,
    env: {},
  });
  const usage: NodeJS.ResourceUsage = JSON.parse(stderr.trim().split("\n").at(-1) ?? "");
  return { time: (usage.userCPUTime + usage.systemCPUTime) / 1000, peak: 1024 * usage.maxRSS, stdout };
}
