/** The one pool that a run may have, in set `app`, and the checks on its members. */
import { MINUTE } from "../../src/base/clock.ts";
import type { Report } from "../../src/operations/report-model.ts";
import { SUBSCRIPTION } from "../support/estate.ts";
import { APP_GROUP, LITERAL_SECRET } from "./estate.ts";
import type { Model } from "./model.ts";
import type { Stage } from "./stage.ts";

export interface Pool {
  replicas: number;
  image: number;
}

/** It belongs to no set, and is there from the start. */
export const SHARED_NETWORK = `${SUBSCRIPTION}/resourceGroups/rg-shared/providers/Microsoft.Network/virtualNetworks/shared`;
export const SHARED_NETWORK_BODY = {
  location: "westeurope",
  properties: {
    addressSpace: { addressPrefixes: ["10.9.0.0/16"] },
    subnets: [{ name: "workers", properties: { addressPrefix: "10.9.0.0/24" } }],
  },
};

export const isMachine = (id: string) => id.includes("/virtualmachines/");
export const isMemberPart = (id: string) => /\/(virtualmachines|networkinterfaces|disks)\//.test(id);
export const machinesIn = (model: Model) => model.existing.filter(isMachine);

export function poolDocument({ replicas, image }: Pool) {
  const part = (path: string, apiVersion: string, properties: object) => ({
    id: `${APP_GROUP.id}/providers/${path}`,
    apiVersion,
    body: { location: "westeurope", properties },
  });
  const nic = part("Microsoft.Network/networkInterfaces/$(member)-nic", "2024-05-01", {
    ipConfigurations: [{ name: "primary", properties: { subnet: { id: `${SHARED_NETWORK}/subnets/workers` } } }],
  });
  const machine = part("Microsoft.Compute/virtualMachines/$(member)", "2024-07-01", {
    storageProfile: { imageReference: { sku: `v${image}` }, osDisk: { createOption: "FromImage" } },
    osProfile: { computerName: "$(member)", adminUsername: "ops", adminPassword: LITERAL_SECRET },
    networkProfile: { networkInterfaces: [{ id: nic.id }] },
  });
  return { name: "workers", replicas, healthCheck: { unhealthyNodeTimeout: "3m" }, template: [nic, machine] };
}

/** How long before and after its machine is made a member may be `starting`. */
const STARTING = 3 * MINUTE;

/** A machine may go if it was harmed, if a clock jumped while it started, or if the pool has ever been cut, dropped or given another template. */
export function mayRetire(model: Model, id: string): boolean {
  const pools = model.plans.app.since(0).map(({ pool }) => pool);
  const shrank = pools.some((pool, at) => {
    const before = pools[at - 1];
    return before && (!pool || pool.replicas < before.replicas || pool.image !== before.image);
  });
  const bornAt = model.lives(id).now?.bornAt;
  const mayTimeOut = model.jumps.some(({ from, until }) => from < bornAt + STARTING && until > bornAt - STARTING);
  return shrank || mayTimeOut || model.disturbed.has(id);
}

export function checkPoolAtRest(stage: Stage, report: Report): void {
  const { model, azure } = stage;
  const { pool } = model.plans.app.now;
  const parts = model.existing.filter(isMemberPart);
  const machines = machinesIn(model);
  for (const id of parts.filter((part) => model.filed.get(part)?.owner)) {
    if (!report.resources.some((view) => view.id.toLowerCase() === id)) stage.fail("status", `${id} is not in status`);
  }
  if (!pool) return;

  const [view] = report.pools;
  const healthy = machines.filter((id) => azure.machines.isHealthy(id));
  const current = healthy.filter(
    (id) => azure.get(id).properties.storageProfile.imageReference.sku === `v${pool.image}`,
  );
  const said = `the pool of ${pool.replicas} is ${view?.state}, ${view?.reason} (${view?.message})`;
  const truth = `${machines.length} machines, ${current.length} of them healthy and current, in ${parts.length} parts`;
  if (view?.state === "in-sync") {
    // What `delete` let go is no longer the pool's.
    const wasDeleted = model.plans.app.since(0).some(({ deleted }) => deleted);
    // Nor is what it left behind while it was out of its set, which `checkLeftovers` judges.
    const exact = wasDeleted || parts.length - checkLeftovers(stage, report) === 3 * pool.replicas;
    if (current.length < pool.replicas || !(exact || isStopped(stage))) {
      stage.fail("status", `${said}, but there are ${truth}`);
    }
    return;
  }
  const braked = view?.reason === "TooManyUnhealthy" && machines.length - healthy.length > 1;
  if (!braked && !isStopped(stage)) stage.fail("convergence", `${said}, with ${truth}`);
}

/** How many parts are waiting to be pruned, or for approval. */
function checkLeftovers(stage: Stage, report: Report): number {
  const { policy, approved } = stage.model.plans.app.now;
  const left = report.resources.filter(({ id, state }) => isMemberPart(id.toLowerCase()) && state === "unwanted");
  for (const { id, reason } of isStopped(stage) ? [] : left) {
    const excused = reason === "NoLongerDeclared" ? !policy.prune : reason === "PruneBrake" && !approved;
    if (!excused) stage.fail("convergence", `${id} is unwanted, ${reason}, with no cause`);
  }
  return left.length;
}

/** Whether anything may keep members from being made or removed. */
export function isStopped({ model, azure }: Stage): boolean {
  const paused = model.pauses.now.some(
    ({ target, until }) => until === Infinity && ["all", "app", APP_GROUP.id].includes(target),
  );
  return paused || model.plans.app.now.policy.inform || !azure.has(APP_GROUP.id);
}
