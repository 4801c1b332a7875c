/** The entry point of the Functions app. Each import registers one trigger. */
import "./reconcile.ts";
import "./resource-changed.ts";
import "./resync.ts";
import "./set-changed.ts";
import { limitHeapGrowth } from "../src/host/heap.ts";

limitHeapGrowth();
