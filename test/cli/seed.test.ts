import { expect, test } from "vitest";
import { seedSimulator } from "../../src/cli/seed.ts";
import { parseSet } from "../../src/spec/load.ts";
import { group, SUBSCRIPTION, set, widget } from "../support/estate.ts";
import { createWorld } from "../support/world.ts";

test("what a set refers to gets a placeholder, unless it is one of Azure's own roles", () => {
  const { azure } = createWorld();
  const role = `${SUBSCRIPTION}/providers/Microsoft.Authorization/roleDefinitions/4633458b-17de-408a-b874-0445c86b69e6`;
  const peer = widget("peer").id;
  seedSimulator(azure, [parseSet(set([group(), widget("one", { role, peer })]))], () => true);
  expect([azure.has(peer), azure.has(role)]).toEqual([true, false]);
});
