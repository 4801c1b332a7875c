import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** These replace a module, the timers or the environment, so each gets a process of its own. */
const ISOLATED = ["test/store/directory.test.ts", "test/queue/in-process.test.ts", "test/arm/client.test.ts"];

export default defineConfig({
  test: {
    // Many tests wait on servers and child processes, so even two cores have room for three files.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    // A limit only ends a hung test. Speed is measured by the benchmarks.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    projects: [
      // Loading the engine takes longer than most files' tests, so files share the loaded modules.
      {
        extends: true,
        test: {
          name: "shared",
          include: ["test/**/*.test.ts"],
          exclude: ["test/live/**", ...ISOLATED],
          isolate: false,
        },
      },
      { extends: true, test: { name: "isolated", include: ISOLATED } },
    ],
  },
});
