import { defineConfig } from "vitest/config";

/** Runs the fixed seeds, the broken safeguards and fifty kills of the built CLI, which are too slow for `npm test`. */
export default defineConfig({
  test: {
    include: ["test/faults/*.slow.ts", "test/processes/*.test.ts"],
    env: { KILLS: "50" },
    maxWorkers: 2,
    testTimeout: 900_000,
  },
});
