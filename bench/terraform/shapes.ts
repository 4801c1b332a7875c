/** The estates on which Armature and Terraform are compared. */
import type { JsonObject } from "../../src/base/json.ts";
import { type Estate, groupId, mixedEstate, resourceOf } from "../support/estate.ts";
import { NAT_GATEWAY, PUBLIC_IP, ROUTE_TABLE, SECURITY_GROUP, VIRTUAL_NETWORK } from "../support/kinds.ts";

export interface Shape {
  name: string;
  pageSize: number;
  estateOf: (size: number) => Estate;
}

const RULES_PER_GROUP = 3;

function rules(changed: JsonObject = {}): JsonObject {
  const securityRules = Array.from({ length: RULES_PER_GROUP }, (_, index) => ({
    name: `rule${index}`,
    properties: { ...SECURITY_GROUP.child?.properties(index), ...(index === 0 && changed) },
  }));
  return { securityRules };
}

const WITH_RULES = { ...SECURITY_GROUP, properties: () => rules(), drift: rules(SECURITY_GROUP.child?.drift) };

export const SHAPES: Shape[] = [
  {
    name: "network resources",
    pageSize: 100,
    // With no children, a mixed estate is half the size asked for.
    estateOf: (size) =>
      mixedEstate(2 * size, { perParent: 0, kinds: [VIRTUAL_NETWORK, ROUTE_TABLE, PUBLIC_IP, NAT_GATEWAY] }),
  },
  {
    // Each page names the next, so the pages of one collection cannot be read side by side.
    name: "security groups in one collection",
    pageSize: 200,
    estateOf: (size) => ({
      name: "security-groups",
      resources: Array.from({ length: size }, (_, index) => resourceOf(WITH_RULES, groupId(0, 0), index)),
    }),
  },
];
