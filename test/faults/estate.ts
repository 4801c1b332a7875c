/** The resources that a run can declare. Each has one value that revisions vary and outsiders spoil. */
import { clone, setAt, valueAt } from "../../src/simulator/bodies.ts";
import { rule, SUBSCRIPTION } from "../support/estate.ts";

export type SetName = "hub" | "app";
export const SETS: SetName[] = ["hub", "app"];

/** Every secret of a run begins so. */
export const VAULT_SECRET = "s3cr3t-vault";
export const LITERAL_SECRET = "s3cr3t-literal";
export const HOOK_SECRET = "s3cr3t-hook";
export const HOOK_SECRET_URL = "https://vault.example/secrets/hook";
export const SECRET_URL = "https://vault.example/secrets/dba";

/** Variants below this are declared. This one is only ever written by outsiders. */
export const THEIRS = 3;

export interface Slot {
  name: string;
  id: string;
  home: SetName;
  apiVersion: string;
  base: object;
  path: string;
  value(variant: number): unknown;
  /** The id that its body refers to. */
  refersTo?: string;
  /** It copies the `size` of what it refers to. */
  copies?: boolean;
  precious?: boolean;
  forbidden?: boolean;
  /** Its body lists its children, so those that strangers add are drift. */
  listsChildren?: boolean;
  exclusive?: boolean;
  secret?: "vault" | "literal";
  /** No set ever declares it. */
  foreign?: boolean;
  tagless?: boolean;
}

const location = "westeurope";
export const SLOTS: Slot[] = [];

function add(home: SetName, id: string, slot: Omit<Slot, "name" | "id" | "home">): Slot {
  const made = { ...slot, home, id: id.toLowerCase(), name: id.slice(id.lastIndexOf("/") + 1) };
  SLOTS.push(made);
  return made;
}

function group(home: SetName, name: string) {
  const shape = { apiVersion: "2024-03-01", base: { location }, path: "tags.tier", value: (n) => `tier${n}` };
  return add(home, `${SUBSCRIPTION}/resourceGroups/${name}`, shape);
}

function member(parent: Slot, path: string, { base, ...shape }) {
  const slot = { apiVersion: "2023-05-01", base: { location, ...base }, ...shape };
  return add(parent.home, `${parent.id}/providers/${path}`, slot);
}

function child(parent: Slot, path: string, { home = parent.home, ...shape }) {
  return add(home, `${parent.id}/${path}`, { apiVersion: parent.apiVersion, tagless: true, ...shape });
}

function widget(parent: Slot, name: string, more = {}) {
  return member(parent, `Contoso.Things/widgets/${name}`, { path: "properties.size", value: (n) => n + 1, ...more });
}

function subnet(network: Slot, name: string, octet: number, more = {}) {
  const value = (n) => `10.0.${octet}.0/${24 + n}`;
  return child(network, `subnets/${name}`, { base: {}, path: "properties.addressPrefix", value, ...more });
}

function securityRule(parent: Slot, name: string, priority: number, more = {}) {
  const base = { properties: rule(name, priority).properties };
  const value = (n) => `${8000 + n}`;
  return child(parent, `securityRules/${name}`, { base, path: "properties.destinationPortRange", value, ...more });
}

function firewallRule(server: Slot, name: string, more = {}) {
  const base = { properties: { startIpAddress: "10.0.0.1" } };
  const value = (n) => `10.0.0.${n + 2}`;
  return child(server, `firewallRules/${name}`, { base, path: "properties.endIpAddress", value, ...more });
}

function storage(parent: Slot, name: string) {
  return member(parent, `Microsoft.Storage/storageAccounts/${name}`, {
    base: { kind: "StorageV2", sku: { name: "Standard_LRS" } },
    path: "properties.keyPolicy.keyExpirationPeriodInDays",
    value: (n) => 30 + n,
    precious: true,
  });
}

function server(parent: Slot, name: string, secret: "vault" | "literal") {
  const administratorLoginPassword = secret === "vault" ? { $secret: SECRET_URL } : LITERAL_SECRET;
  return member(parent, `Microsoft.Sql/servers/${name}`, {
    apiVersion: "2021-11-01",
    base: { properties: { administratorLogin: "dba", administratorLoginPassword } },
    path: "properties.minimalTlsVersion",
    value: (n) => `1.${3 - n}`,
    precious: true,
    exclusive: secret === "vault",
    secret,
  });
}

const FOREIGN = { foreign: true };
const NOTE = { path: "properties.note", value: (n) => `note${n}` };

const hub = group("hub", "rg-hub");
// At this API version, a PUT that leaves the subnets out deletes them.
const network = member(hub, "Microsoft.Network/virtualNetworks/vnet", {
  base: { properties: { addressSpace: { addressPrefixes: ["10.0.0.0/16"] } } },
  path: "properties.flowTimeoutInMinutes",
  value: (n) => 10 + n,
});
const edge = member(hub, "Microsoft.Network/networkSecurityGroups/edge", {
  base: { properties: { securityRules: [rule("inline", 100)] } },
  listsChildren: true,
  ...NOTE,
});
const bare = member(hub, "Microsoft.Network/networkSecurityGroups/bare", NOTE);
subnet(network, "web", 1, {
  base: { properties: { networkSecurityGroup: { id: { $resource: edge.id, path: "id" } } } },
  refersTo: edge.id,
});
subnet(network, "data", 2);
subnet(network, "guest", 3, { home: "app" });
subnet(network, "squat", 4, FOREIGN);
securityRule(edge, "separate", 200);
securityRule(edge, "backdoor", 300, FOREIGN);
securityRule(bare, "first", 200);
securityRule(bare, "second", 210);
securityRule(bare, "third-party", 300, FOREIGN);
storage(hub, "logs");
const sql = server(hub, "sql", "vault");
firewallRule(sql, "office");
firewallRule(sql, "allow-all", FOREIGN);
firewallRule(sql, "home", FOREIGN);
const source = widget(hub, "source");
widget(hub, "copy", {
  base: { properties: { peer: { $resource: source.id, path: "properties.size" } } },
  refersTo: source.id,
  copies: true,
});
widget(hub, "banned", { forbidden: true });
for (const name of ["one", "two", "three"]) widget(hub, name);
widget(hub, "labelled", { path: "tags.size", value: (n) => `size${n}` });
widget(hub, "bystander", FOREIGN);
const spare = group("hub", "rg-spare");
widget(spare, "lodger");
widget(spare, "squatter", FOREIGN);

export const APP_GROUP = group("app", "rg-app");
storage(APP_GROUP, "files");
server(APP_GROUP, "orders", "literal");
for (const name of ["four", "five"]) widget(APP_GROUP, name);
widget(APP_GROUP, "neighbour", FOREIGN);

const byName = new Map(SLOTS.map((slot) => [slot.name, slot]));
const byId = new Map(SLOTS.map((slot) => [slot.id, slot]));

export const slotNamed = (name: string) => byName.get(name) as Slot;
export const slotAt = (id: string) => byId.get(id);
export const isBeneath = (id: string, ancestor: string) => id.startsWith(`${ancestor}/`);
export const isGroup = (id: string) => !id.includes("/providers/");
export const shortName = (id: string) => id.slice(id.lastIndexOf("/") + 1);

/** Its group first. */
export function ancestorsOf(id: string): string[] {
  return SLOTS.filter((slot) => isBeneath(id, slot.id)).map((slot) => slot.id);
}

export function parentOf(slot: Slot): Slot | undefined {
  return slot.tagless ? slotAt(ancestorsOf(slot.id).at(-1) as string) : undefined;
}

export function bodyOf(slot: Slot, variant: number) {
  const body = clone(slot.base);
  setAt(body, slot.path, slot.value(variant));
  return body;
}

export function shows(slot: Slot, body: object | undefined, variant: number): boolean {
  return valueAt(body, slot.path) === slot.value(variant);
}
