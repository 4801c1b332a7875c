/** Creating many resources at once, as fast as ARM's limits allow and no faster. */
import { type Creation, creationOf, GROUP, newEstate, reportCreation } from "./support/creation.ts";
import { LOCATION } from "./support/estate.ts";
import { number, type Options } from "./support/figures.ts";
import { type Kind, PUBLIC_IP, TOPIC } from "./support/kinds.ts";
import { applyAndSettle, createStage, requireInSync, type Stage } from "./support/stage.ts";

export async function create(
  kind: Kind,
  size: number,
  workers: number,
  prepare?: (stage: Stage) => void,
): Promise<Creation> {
  const stage = createStage({ workers });
  const estate = newEstate(kind, size);
  stage.azure.seed(GROUP, { location: LOCATION });
  prepare?.(stage);
  await applyAndSettle(stage, estate);
  await requireInSync(stage.app.memory, size);
  return creationOf(stage.azure.calls, estate);
}

export async function run({ scale }: Options): Promise<void> {
  const size = Math.round(1000 * scale);
  for (const [name, kind] of Object.entries({ "Event Grid topics": TOPIC, "public IPs": PUBLIC_IP })) {
    for (const workers of [1, 8]) {
      const measure = `Creating ${number(size)} ${name}, ${workers} ${workers === 1 ? "worker" : "workers"}`;
      reportCreation(measure, size, await create(kind, size, workers));
    }
  }
}
