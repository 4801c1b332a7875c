/** A Terraform project that manages the same resources as a set. */
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { JsonObject } from "../../src/base/json.ts";
import { mustParseId } from "../../src/spec/id.ts";
import { LOCATION, type Resource, subscriptionId } from "../support/estate.ts";
import { type Kind, NAT_GATEWAY, PUBLIC_IP, ROUTE_TABLE, SECURITY_GROUP, VIRTUAL_NETWORK } from "../support/kinds.ts";
import { type Run, timed } from "../support/processes.ts";
import { CLIENT, TENANT } from "./sign-in.ts";

const TOOLS = fileURLToPath(new URL("../../.tools/terraform", import.meta.url));
export const TERRAFORM = join(TOOLS, "bin", "terraform");

const COUNTERPARTS: { kind: Kind; type: string; settings: JsonObject }[] = [
  { kind: SECURITY_GROUP, type: "azurerm_network_security_group", settings: {} },
  {
    kind: VIRTUAL_NETWORK,
    type: "azurerm_virtual_network",
    settings: { address_space: ["10.0.0.0/16"], dns_servers: ["10.0.0.4"] },
  },
  { kind: ROUTE_TABLE, type: "azurerm_route_table", settings: { bgp_route_propagation_enabled: false } },
  {
    kind: PUBLIC_IP,
    type: "azurerm_public_ip",
    settings: { allocation_method: "Static", idle_timeout_in_minutes: 10 },
  },
  { kind: NAT_GATEWAY, type: "azurerm_nat_gateway", settings: { idle_timeout_in_minutes: 10 } },
];

function blockOf({ id, body }: Resource) {
  const { type, name } = mustParseId(id);
  const counterpart = COUNTERPARTS.find(({ kind }) => kind.type === type);
  if (counterpart === undefined) throw new Error(`${type} has no counterpart in Terraform`);
  const common = { name, resource_group_name: id.split("/")[4], location: LOCATION, tags: body.tags };
  return { id, name, type: counterpart.type, settings: { ...common, ...counterpart.settings } };
}

function configurationOf(resources: Resource[], arm: string): object {
  const provider = {
    features: {},
    metadata_host: new URL(arm).host,
    resource_provider_registrations: "none",
    subscription_id: subscriptionId(0),
    tenant_id: TENANT,
    client_id: CLIENT,
    client_secret: "made-up",
    use_cli: false,
    use_msi: false,
    use_oidc: false,
  };
  const blocks = resources.map(blockOf).map(({ type, name, settings }) => ({ [type]: { [name]: settings } }));
  return { provider: { azurerm: provider }, resource: blocks };
}

/** The provider waits 10 s after each create. So the state starts as bare ids, and a refresh fills it in. */
function stateOf(resources: Resource[]): object {
  return {
    version: 4,
    serial: 1,
    lineage: TENANT,
    resources: resources.map(blockOf).map(({ id, type, name }) => ({
      mode: "managed",
      type,
      name,
      provider: 'provider["registry.terraform.io/hashicorp/azurerm"]',
      instances: [{ schema_version: 0, attributes: { id } }],
    })),
  };
}

export interface Project {
  /** `terraform plan -refresh-only`. */
  plan(): Promise<Run>;
  /** The ids that the last plan found changed. */
  drifted(): Promise<string[]>;
}

export async function createProject(
  resources: Resource[],
  { folder, arm, certificate }: { folder: string; arm: string; certificate: string },
): Promise<Project> {
  const env = {
    HOME: folder,
    SSL_CERT_FILE: certificate,
    CHECKPOINT_DISABLE: "1",
    ARM_PROVIDER_ENHANCED_VALIDATION: "false",
  };
  const terraform = (...args: string[]): Promise<Run> => timed(TERRAFORM, [...args, "-no-color"], { cwd: folder, env });
  await writeFile(join(folder, "main.tf.json"), JSON.stringify(configurationOf(resources, arm)));
  await writeFile(join(folder, "terraform.tfstate"), JSON.stringify(stateOf(resources)));
  await terraform("init", `-plugin-dir=${join(TOOLS, "plugins")}`);
  await terraform("apply", "-refresh-only", "-auto-approve");
  return {
    plan: () => terraform("plan", "-refresh-only", "-out=plan"),
    async drifted() {
      const { stdout } = await timed(TERRAFORM, ["show", "-json", "plan"], { cwd: folder, env });
      const plan: { resource_drift?: { change: { before: { id: string } } }[] } = JSON.parse(stdout);
      return (plan.resource_drift ?? []).map(({ change }) => change.before.id);
    },
  };
}
