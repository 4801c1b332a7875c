/**
 * Writes what this version stores, for every later version to open: `npx tsx test/formats/write-fixture.ts`.
 * Run it when a stored format has grown. It refuses to replace the fixture of a released version.
 */
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { VERSION } from "../../src/base/version.ts";
import { createAzureStore } from "../../src/store/azure.ts";
import { createDirectoryStore } from "../../src/store/directory.ts";
import { createMemoryStore } from "../../src/store/memory.ts";
import { startAzurite } from "../support/azurite.ts";
import { checksumOf, FIXTURES, RELEASED } from "./fixture.ts";
import { filled, shownBy } from "./rows.ts";
import { play } from "./scene.ts";
import { dumpStorage } from "./storage-dump.ts";

if (VERSION in RELEASED) throw new Error(`${VERSION} is released, and users hold its state; raise the version first`);

const { world, rows, killedAt } = await play();
const files: Record<string, unknown> = {
  "azure.json": Object.fromEntries(world.azure.ids().map((id) => [id, world.azure.get(id)])),
  "shown.json": { at: killedAt, ...(await shownBy(await filled(createMemoryStore(), rows), killedAt)) },
};

const directory = mkdtempSync(join(tmpdir(), "armature-fixture-"));
const azurite = await startAzurite();
try {
  await filled(createDirectoryStore(directory), rows);
  await filled(createAzureStore(azurite), rows);
  // The directory's files go in one, since their paths are longer than git can check out on Windows.
  const paths = readdirSync(directory, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".json"));
  files["directory.json"] = Object.fromEntries(
    paths.sort().map((path) => [path, readFileSync(join(directory, path), "utf8")]),
  );
  files["storage.json"] = await dumpStorage(azurite.connectionString);
} finally {
  rmSync(directory, { recursive: true });
  await azurite.stop();
}

mkdirSync(join(FIXTURES, VERSION), { recursive: true });
for (const [name, value] of Object.entries(files)) {
  writeFileSync(join(FIXTURES, VERSION, name), `${JSON.stringify(value, undefined, 2)}\n`);
}
console.log(`Wrote ${rows.length} documents. On release, add "${VERSION}": "${checksumOf(VERSION)}" to RELEASED.`);
