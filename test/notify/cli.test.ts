import { once } from "node:events";
import { createServer } from "node:http";
import { networkInterfaces } from "node:os";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test, vi } from "vitest";
import { listen } from "../../src/base/listen.ts";
import { checkNotifySecrets } from "../../src/cli/doctor/notify.ts";
import { httpPost } from "../../src/notify/post.ts";
import { failureOf } from "../../src/notify/retry.ts";
import { DEFAULT_SETTINGS } from "../../src/observe/context.ts";
import { parseSet } from "../../src/spec/load.ts";
import { createWorkspace } from "../support/cli.ts";
import { GROUP, group, set, widget } from "../support/estate.ts";

const KEY = `whsec_${Buffer.alloc(32, 7).toString("base64")}`;

/** A path that ends in a status gets that status, and one that ends in `hang` gets no answer. */
async function startReceiver(host = "127.0.0.1") {
  const requests: { path: string; headers: Record<string, string>; body: string }[] = [];
  const server = createServer(async (request, response) => {
    const path = request.url ?? "";
    requests.push({ path, headers: request.headers as Record<string, string>, body: await text(request) });
    if (!path.endsWith("hang")) response.writeHead(Number(path.slice(-3)), { location: "/moved/200" }).end(path);
  });
  const { authority, close } = await listen(server, { host, port: 0 }, "cannot listen");
  onTestFinished(close);
  return { requests, url: (ending: number | string) => `http://${authority}/TOKEN/${ending}` };
}

async function withDrift(notify: (vault: string) => object[]) {
  const workspace = await createWorkspace();
  const { azure, write, env } = workspace;
  azure.seed(GROUP, group().body);
  azure.seed(widget("w").id, widget("w", { size: 2 }).body);
  const content = { ...set([widget("w")], { remediationAction: "inform" }), notify: notify(env.ARMATURE_ARM) };
  return { ...workspace, file: write("hub.json", content) };
}

/** Sets `HTTPS_PROXY` to a proxy that opens no tunnel. Returns the addresses that it was asked for. */
async function startProxy(status: number) {
  const tunnels = [];
  const proxy = createServer().on("connect", (request, socket) => {
    tunnels.push(request.url);
    socket.end(`HTTP/1.1 ${status} No Tunnel\r\n\r\n`);
  });
  const { authority, close } = await listen(proxy, { host: "127.0.0.1", port: 0 }, "cannot listen");
  onTestFinished(close);
  vi.stubEnv("HTTPS_PROXY", `http://${authority}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  return tunnels;
}

const post = (url: string) => httpPost()({ url, headers: {}, body: "{}" });

/** This address does not count as loopback, and yet would reach only the receiver. */
const farAddressOf = (url: string) => `0.0.0.0:${new URL(url).port}`;

test("a post goes through HTTPS_PROXY, unless it is to loopback", async () => {
  const { requests, url } = await startReceiver();
  const tunnels = await startProxy(503);
  const far = farAddressOf(url(200));
  await post(`https://${far}/TOKEN`);
  expect(await post(url(307))).toMatchObject({ status: 307 });
  expect([tunnels, requests.map(({ path }) => path)]).toEqual([[far], ["/TOKEN/307"]]);
});

test.for([204, 400, 410])("a proxy's %i is not the receiver's, so the message is kept", async (status) => {
  const { url } = await startReceiver();
  await startProxy(status);
  expect(failureOf(await post(`https://${farAddressOf(url(200))}/TOKEN`))).toEqual({
    class: "transient",
    cause: `no reply (the proxy answered HTTP ${status})`,
  });
});

test("an abandoned post closes its connection to a proxy that never answers", async () => {
  const proxy = createServer();
  const { authority, close } = await listen(proxy, { host: "127.0.0.1", port: 0 }, "cannot listen");
  onTestFinished(close);
  vi.stubEnv("HTTPS_PROXY", `http://${authority}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { url } = await startReceiver();
  const cutoff = new AbortController();
  const reply = httpPost(cutoff.signal)({ url: `https://${farAddressOf(url(200))}/TOKEN`, headers: {}, body: "{}" });
  const [, socket] = await once(proxy, "connect");
  socket.resume();
  cutoff.abort();
  expect(await reply).toEqual({ kind: "no-reply", code: "timed out" });
  await vi.waitFor(() => expect(socket.readableEnded).toBe(true), 5000).finally(() => socket.destroy());
});

const hasIpv6 = Object.values(networkInterfaces()).some((all) => all.some(({ address }) => address === "::1"));

test.runIf(hasIpv6)("a post reaches an IPv6 address", async () => {
  const { url } = await startReceiver("::1");
  expect(await post(url(200))).toMatchObject({ status: 200 });
});

test("sync sends with secrets from the vault, even under inform, and diff and dry runs send nothing", async () => {
  const { requests, url } = await startReceiver();
  const { azure, cli, file } = await withDrift((vault) => [
    { url: { $secret: `${vault}/secrets/url` }, format: "webhook", signingKey: { $secret: `${vault}/secrets/key` } },
  ]);
  azure.vault.set("url", `${url(200)}\n`);
  azure.vault.set("key", KEY);
  await cli("diff", file);
  await cli("apply", file, "--dry-run");
  expect(requests).toEqual([]);
  await cli("sync", file);
  expect(requests.map(({ body, headers }) => new Webhook(KEY).verify(body, headers))).toMatchObject([
    { type: "armature.incident.opened", data: { id: widget("w").id, set: "hub" } },
  ]);
});

test("a failing destination shows in status, doctor and notify --test, and its URL nowhere", async () => {
  const { requests, url } = await startReceiver();
  const { cli, file } = await withDrift(() => [200, 307].map((status) => ({ url: url(status), format: "webhook" })));
  const [sync, status, doctor, tried, json] = [
    await cli("sync", file),
    await cli("status"),
    await cli("doctor"),
    await cli("notify", "hub", "--test"),
    await cli("status", "--json"),
  ];
  expect(sync.stderr).toContain("url is a literal secret");
  for (const { stdout } of [sync, status, doctor, tried]) expect(stdout).toMatch(/destination 2 \(webhook\).*307/i);
  expect(tried).toMatchObject({ code: 1, stdout: expect.stringContaining("1 (webhook) of set hub took") });
  expect(JSON.parse(json.stdout).notifications).toMatchObject([{ destination: 2, pending: 1 }]);
  expect(JSON.stringify([sync, status, doctor, tried, json])).not.toContain("TOKEN");
  expect(requests.map(({ path }) => path)).not.toContain("/moved/200");
});

test("a receiver that hangs does not keep sync past its timeout", async () => {
  const { url } = await startReceiver();
  const { json, file } = await withDrift(() => [{ url: url("hang"), format: "webhook" }]);
  const { notifications } = await json("sync", file, "--timeout", "2s");
  expect(notifications).toMatchObject([{ pending: 1, message: expect.stringContaining("timed out") }]);
});

test("a vault outside ARMATURE_ALLOWED_VAULTS is neither stored nor read", async () => {
  const { start, file } = await withDrift((vault) => [{ url: { $secret: `${vault}/secrets/url` }, format: "slack" }]);
  const env = { ARMATURE_ALLOWED_VAULTS: "https://kv.vault.invalid" };
  expect((await start(["apply", file], { env }).done).stderr).toContain("ARMATURE_ALLOWED_VAULTS");
  expect((await start(["notify", file, "--test"], { env }).done).stdout).toContain("ARMATURE_ALLOWED_VAULTS");
});

test("the demo tells its own receiver, and never the set's", async () => {
  const { requests, url } = await startReceiver();
  const { json, file } = await withDrift(() => [{ url: url(200), format: "webhook" }]);
  const { messages } = await json("demo", file);
  expect(messages.join()).toContain("someone@example.com");
  expect(requests).toEqual([]);
});

test.each([
  [{ dataActions: ["Microsoft.KeyVault/vaults/secrets/getSecret/action"] }, true, "ok"],
  [{ actions: ["*"] }, true, "failed"],
  [{}, false, "warning"],
])("doctor judges another identity's role %j on a vault with roles: %s", async (permission, usesRoles, result) => {
  const id = `${GROUP}/providers/Microsoft.KeyVault/vaults/kv`;
  const vault = { id, name: "kv", properties: { enableRbacAuthorization: usesRoles } };
  const assignment = { id: `${id}/a`, properties: { scope: id, roleDefinitionId: "/role" } };
  const cloud = {
    list: async (path) => ({ kind: "page", items: [path.endsWith("/vaults") ? vault : assignment] }),
    get: async () => ({ kind: "present", body: { properties: { permissions: [permission] } } }),
  };
  const notify = [{ url: { $secret: "https://kv.vault.invalid/secrets/url" }, format: "teams" }];
  const sets = [parseSet({ ...set([group()]), notify })];
  expect(await checkNotifySecrets({ cloud, settings: DEFAULT_SETTINGS }, sets, "app")).toMatchObject([{ result }]);
});
