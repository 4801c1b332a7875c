import { ServiceBusClient } from "@azure/service-bus";
import { describe, expect, onTestFinished, test } from "vitest";
import { messageBody, parseMessage } from "../../src/queue/message.ts";
import { QUEUE_NAME } from "../../src/queue/names.ts";
import { createServiceBusQueue } from "../../src/queue/service-bus.ts";
import { startServiceBus } from "../support/service-bus.ts";
import { collect, gate, look, queueContract, until } from "./contract.ts";

async function open(options = {}) {
  const bus = await startServiceBus(options);
  const client = new ServiceBusClient(bus.connectionString);
  const queues = [0, 1].map(() => createServiceBusQueue({ connectionString: bus.connectionString }, QUEUE_NAME));
  onTestFinished(async () => {
    await Promise.all([client, ...queues].map((each) => each.close()));
    await bus.stop();
  });
  return { bus, client, queue: queues[0], other: queues[1], states: () => bus.messages.map(({ state }) => state) };
}

describe("the Service Bus queue", () => queueContract(async () => (await open()).queue));

test("a long send is cut into batches, which workers on their own connections share", async () => {
  const { bus, queue, other, states } = await open({ maxMessageSize: 16_000 });
  const consumers = [collect(queue), collect(other)];
  await queue.send(Array.from({ length: 500 }, (_, index) => look(`s${index}`)));
  await until(() => expect(states()).toEqual(Array(500).fill("completed")));
  expect(bus.counts.deliveries).toBe(500);
  expect(bus.counts.sends).toBeLessThan(15);
  for (const { seen } of consumers) expect(seen.length).toBeGreaterThan(0);
});

test("a batch holds one scheduled time, which is never early and under a second late", async () => {
  const { bus, queue } = await open();
  const start = Math.ceil(Date.now() / 1000) * 1000 + 3_600_000;
  const paced = Array.from({ length: 300 }, (_, index) => start + index * 10);
  const times = [start + 60_000, 0, ...paced, 0];
  await queue.send(times.map((at, index) => ({ ...look(`s${index}`), at })));

  expect(bus.transfers.map((transfer) => new Set(transfer).size)).toEqual([1, 1, 1, 1, 1]);
  expect(bus.messages).toHaveLength(times.length);
  for (const { body, scheduledFor = 0 } of bus.messages) {
    const late = scheduledFor - parseMessage(body).at;
    expect(late).toBeGreaterThanOrEqual(0);
    expect(late).toBeLessThan(1000);
  }
});

test("duplicate detection drops the SDK's own repeat, and never a second send", async () => {
  const { bus, queue, states } = await open();
  bus.failNextSendAfterKeepingIt();
  await queue.send([look("a")]);
  await queue.send([look("a")]);
  expect(states()).toEqual(["active", "duplicate", "active"]);
});

test("a message that always fails is dead-lettered, and a malformed one at once", async () => {
  const { bus, client, queue } = await open();
  await client.createSender(QUEUE_NAME).sendMessages({ body: "nonsense" });
  const { seen } = collect(queue, { handle: () => Promise.reject(new Error("always")) });
  await until(() => expect(bus.counts.settlements).toBe(1));
  await queue.send([look("a")]);
  await until(() =>
    expect(bus.messages).toMatchObject([
      { deliveries: 1, deadLetterReason: "MalformedMessage" },
      { deliveries: 10, deadLetterReason: "MaxDeliveryCountExceeded" },
    ]),
  );
  expect(seen).toHaveLength(10);
});

test("a slow handler keeps its lock", async () => {
  const { bus, queue, states } = await open({ lockDuration: 4000 });
  const held = gate();
  collect(queue, { handle: held.wait });
  await queue.send([look("a")]);
  await until(() => expect(bus.counts.renewals).toBeGreaterThan(0));
  held.open();
  await until(() => expect(states()).toEqual(["completed"]));
});

test("a probe sends nothing, and says what is wrong", async () => {
  const { bus, queue } = await open();
  await queue.probe();
  expect(bus.counts.sends).toBe(0);
  await expect((await open({ queueName: "another" })).queue.probe()).rejects.toThrow("check the queue's name");
  await expect((await open({ unauthorized: true })).queue.probe()).rejects.toThrow("Azure Service Bus Data Sender");
  expect(() => createServiceBusQueue({ connectionString: "c2VjcmV0" }, QUEUE_NAME)).toThrow(
    /^(?!.*c2VjcmV0).*not valid/,
  );
});

describe("a message body", () => {
  const body = messageBody(look("a"));

  test.for([body, JSON.stringify(body), Buffer.from(JSON.stringify(body))])("is read in form %#", (form) =>
    expect(parseMessage(form)).toEqual(look("a")),
  );

  test("with the cause `unsettled` is a `look` to release 0.1.0", () => {
    const message = { ...look("a"), cause: "unsettled" };
    expect(messageBody(message).cause).toBe("look");
    expect(parseMessage(JSON.stringify(messageBody(message)))).toEqual(message);
  });

  test.for([undefined, null, "{", 7, look("a"), { ...body, format: 2 }, { ...body, key: { kind: "resource" } }])(
    "is not %j",
    (form) => expect(parseMessage(form)).toBeUndefined(),
  );
});
