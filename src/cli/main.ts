/** The `armature` executable: the one place where the CLI touches its process. */
import { setFlagsFromString } from "node:v8";
import { SECOND } from "../base/clock.ts";
import { limitHeapGrowth } from "../host/heap.ts";
import { runCli } from "./program.ts";

/** Installs handlers: the first signal requests a clean stop, and a later signal exits at once. */
function stopSignal(): AbortSignal {
  const stop = new AbortController();
  let askedAt: number | undefined;
  const onSignal = (): void => {
    askedAt ??= Date.now();
    // Under npm, one Ctrl-C arrives twice: from the terminal, and passed on by npm.
    if (Date.now() - askedAt > SECOND) process.exit(130);
    stop.abort();
  };
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  return stop.signal;
}

limitHeapGrowth();
// V8 starts with a small young generation, and a short command would spend a tenth of its time collecting it.
setFlagsFromString("--semi-space-growth-factor=16");

const { stdout, stderr, env, argv } = process;
let isOutputLost = false;

// A reader such as `head` may close the pipe early. That is no failure, and must not interrupt a write to Azure.
stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE" || isOutputLost) return;
  isOutputLost = true;
  stderr.write(`error: cannot write the output: ${error.message}\n`);
});
stderr.on("error", () => {});

const code = await runCli(argv.slice(2), { stdout, stderr, env, stopSignal });

// Flush first, because `process.exit` drops buffered output. Without the exit, idle connections would delay the end.
for (const stream of [stdout, stderr]) await new Promise((resolve) => stream.write("", resolve));
process.exit(isOutputLost ? 2 : code);
