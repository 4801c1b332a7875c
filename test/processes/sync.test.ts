/** The built CLI, as real processes on the directory store, meeting what machines do to programs. */
import { execFile, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { createWorkspace, installCli } from "../support/cli.ts";
import { CORRECT, GROUP, group, network, set, subnet, widget } from "../support/estate.ts";

let built;
beforeAll(async () => {
  built = await installCli();
});
afterAll(() => built.remove());

const POLICY = { ...CORRECT, prune: true, maxPrune: "100%" };
const vnet = network();
const BASE = [group(), vnet, subnet(vnet, "a", 1), subnet(vnet, "b", 2), widget("kept")];
const stranger = widget("stranger", { size: 7 }, { tags: { "armature-part-of": "hub" } });
const idsOf = (entries) => new Set(entries.map(({ id }) => id));

async function workspace() {
  const space = await createWorkspace();
  const file = (extra = []) => space.write("hub.json", set([...BASE, ...extra], POLICY));
  const sync = (...argv) => built.launch(["sync", ...argv], { cwd: space.folder, env: space.env });
  return { ...space, file, sync };
}

/** `npm run test:faults` asks for more. */
const KILLS = Number(process.env.KILLS ?? 10);

test(`killed ${KILLS} times at random moments, it makes no wrong write, leaks nothing, and converges`, async () => {
  const { azure, file, sync } = await workspace();
  expect((await sync(file()).done).code).toBe(0);
  azure.put(stranger.id, stranger.body);
  const random = seededRandom("kill");
  const upTo = (count) => Math.floor(random() * count);

  let kills = 0;
  for (let round = 0; kills < KILLS; round++) {
    azure.edit(widget("kept").id, (body) => (body.properties.size = 2 + round));
    const run = sync(file([widget(`w${round}`), widget(`w${round - 1}`, { size: round })]));
    const kill = () => run.child.kill("SIGKILL");
    // One kill in five goes by the clock, and may land in the apply. The rest follow one of its calls closely.
    const timer = upTo(5) === 0 ? setTimeout(kill, 100 + upTo(300)) : undefined;
    let callsLeft = 1 + upTo(14);
    const undo = azure.intercept(async (_call, proceed) => {
      const reply = await proceed();
      if (--callsLeft === 0) setTimeout(kill, upTo(12));
      return reply;
    });
    const { code, stderr } = await run.done;
    clearTimeout(timer);
    undo();
    if (code === null) kills++;
    else expect({ code, stderr }).toMatchObject({ code: 0 });
  }

  const last = await sync(file(), "--json").done;
  expect({ ...last, ...JSON.parse(last.stdout) }).toMatchObject({ code: 0, sets: [{ name: "hub", pending: false }] });
  expect(new Set(azure.ids())).toEqual(idsOf([...BASE, stranger]));
  expect(azure.get(widget("kept").id).properties.size).toBe(1);
  expect(azure.writes.filter(({ path }) => path.includes("stranger"))).toEqual([]);
  expect(azure.writes.filter(({ method, path }) => method === "DELETE" && !/\/w-?\d+$/.test(path))).toEqual([]);
}, 600_000);

test("two syncs at once both succeed, and create each resource once", async () => {
  const { azure, file, sync } = await workspace();
  const widgets = Array.from({ length: 20 }, (_, at) => widget(`w${at}`));
  const path = file(widgets);
  const results = await Promise.all([sync(path).done, sync(path).done]);
  expect(results).toMatchObject([{ code: 0 }, { code: 0 }]);
  expect(azure.writes).toHaveLength(BASE.length + widgets.length);
  expect(new Set(azure.ids())).toEqual(idsOf([...BASE, ...widgets]));
});

test.each(["heads", "revisions", "sets", "declarations", "records"])(
  "a truncated file in %s is named, and leads to no wrong write",
  async (table) => {
    const { azure, state, file, sync } = await workspace();
    await sync(file()).done;
    azure.clearCalls();
    const folder = join(state, table);
    const victim = join(
      folder,
      readdirSync(folder, { recursive: true }).findLast((name) => name.endsWith(".json")),
    );
    const whole = readFileSync(victim);
    truncateSync(victim, Math.floor(whole.length / 2));

    const { code, stderr } = await sync().done;
    expect(code).toBe(2);
    expect(stderr).toContain(basename(victim));
    expect(stderr).not.toMatch(/^\s+at /m);
    writeFileSync(victim, whole);
    expect(await sync().done).toMatchObject({ code: 0 });
    expect(azure.writes).toEqual([]);
  },
);

const PRIVATE_MOUNTS = ["--map-root-user", "--mount"];
const canMount = spawnSync("unshare", [...PRIVATE_MOUNTS, "mount", "-t", "tmpfs", "none", "/tmp"]).status === 0;

test.skipIf(!canMount)("a full disk is named, nothing is written unrecorded, and freeing it is enough", async () => {
  const { azure, env, folder, file, write } = await workspace();
  const disk = join(folder, "disk");
  mkdirSync(disk);
  const grown = write("grown.json", set([...BASE, widget("new")], POLICY));
  const script = `
    mount -t tmpfs -o size=2m none "$DISK" || exit 9
    armature() { "$NODE" "$CLI" "$@" --state "$DISK/state" >/dev/null; echo "$1 $?"; }
    armature sync "$FIRST"
    armature apply "$GROWN"
    cat /dev/zero >"$DISK/ballast" 2>/dev/null
    armature sync
    armature apply "$FIRST"
    armature diff "$GROWN"
    rm "$DISK/ballast"
    armature sync`;
  const variables = {
    PATH: process.env.PATH,
    NODE: process.execPath,
    CLI: built.executable,
    DISK: disk,
    FIRST: file(),
    GROWN: grown,
  };
  const { stdout, stderr } = await promisify(execFile)("unshare", [...PRIVATE_MOUNTS, "sh", "-c", script], {
    env: { ...env, ...variables },
  });

  // The diff's 1 shows that the new resource was not made while it could not be recorded.
  expect(stdout.trim().split("\n")).toEqual(["sync 0", "apply 0", "sync 2", "apply 2", "diff 1", "sync 0"]);
  expect(stderr).toMatch(new RegExp(`${disk}/state.*(full|space)`));
  expect(azure.ids()).toContain(widget("new").id);
  expect(azure.ids()[0]).toBe(GROUP);
});
