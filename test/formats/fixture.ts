/** Reads the fixtures, and puts their state back where a user would have it. */
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const FIXTURES = fileURLToPath(new URL("fixtures", import.meta.url));

/** The checksum of each released version's fixture, which is never written again. Add a version when it is released. */
export const RELEASED: Record<string, string> = {
  "0.1.0": "12fd6de14fb33f32",
};

export function readFixture(version: string, name: string) {
  return JSON.parse(readFileSync(join(FIXTURES, version, name), "utf8"));
}

/** Taken over the parsed files, so that a checkout's line endings do not count. */
export function checksumOf(version: string): string {
  const contents = readdirSync(join(FIXTURES, version))
    .sort()
    .map((name) => readFixture(version, name));
  return createHash("sha256").update(JSON.stringify(contents)).digest("hex").slice(0, 16);
}

export function restoreDirectory(version: string, folder: string): string {
  for (const [path, text] of Object.entries<string>(readFixture(version, "directory.json"))) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}
