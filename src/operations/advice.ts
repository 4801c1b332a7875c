/** Advises on the resources and pools of a report, for `status` and the dashboard. Pure. */
import { shellWord } from "../base/shell.ts";
import { describeResponse, type NextStep, nextSteps } from "../notify/advice.ts";
import { pauseCovers } from "../observe/holds.ts";
import type { IncidentResponse } from "../state/incidents.ts";
import type { IncidentView, PauseView, PoolView, ResourceView } from "./report-model.ts";

export interface Advice {
  /** Absent when Armature has nothing to correct, or cannot tell. */
  response?: IncidentResponse["kind"];
  /** A sentence on what Armature will do. It leaves out a cause that the status message gives. */
  outlook?: string;
  steps: NextStep[];
}

export interface AdviceContext {
  pauses: readonly PauseView[];
  /** The options that point a command at this state, such as ` --state prod`. They end every command. */
  flags: string;
}

export function adviseOnResource(view: ResourceView, { pauses, flags }: AdviceContext): Advice {
  const { id, state, reason, incident, pool } = view;
  if (reason === "Accepted") {
    const undo = { purpose: "Take the acceptance back", command: `armature accept ${shellWord(id)} --undo` };
    return { steps: withFlags([undo], flags) };
  }
  // A pool's members are Armature's to replace, and nothing can be accepted during Armature's own write.
  const isAcceptable = pool === undefined && state !== "reconciling" && state !== "unknown";
  return advise(view, id, pausesOn(view, pauses), flags, isAcceptable ? incident?.state : undefined);
}

export function adviseOnPool(view: PoolView, { pauses, flags }: AdviceContext): Advice {
  return advise(view, view.set, pausesOn(view, pauses), flags);
}

export function pausesOn(view: ResourceView | PoolView, pauses: readonly PauseView[]): PauseView[] {
  return pauses.filter(({ target }) =>
    "members" in view
      ? view.members.some(({ id }) => pauseCovers(target, { id, set: view.set }, true))
      : pauseCovers(target, view, view.state === "unwanted"),
  );
}

/** The reconciler meets a pause only when it comes to write, which may be after a grace period or a pool's timeout. */
export function heldBy([pause]: PauseView[]): { kind: "held"; why: string } | undefined {
  return pause && { kind: "held", why: `paused by ${pause.by}` };
}

export function withFlags(steps: NextStep[], flags: string): NextStep[] {
  return steps.map(({ purpose, command }) => ({ purpose, command: command + flags }));
}

function advise(
  view: ResourceView | PoolView,
  target: string,
  pauses: PauseView[],
  flags: string,
  acceptable?: IncidentView["state"],
): Advice {
  if (view.state === "unknown") return { outlook: "Armature writes nothing until it can read it.", steps: [] };
  const response = responseOf(view, pauses);
  if (response === undefined) return { steps: [] };
  const steps = nextSteps({ response, target, acceptable, pauses: pauses.map((pause) => pause.target) });
  return { response: response.kind, outlook: outlookOf(response, view), steps: withFlags(steps, flags) };
}

/** Armature's own writes open no incident, and neither does a state that release 0.1.0 wrote last. */
function responseOf(
  { state, message, incident }: ResourceView | PoolView,
  pauses: PauseView[],
): IncidentResponse | undefined {
  if (state === "held" || state === "stalled") return { kind: state, why: message };
  if (incident === undefined || state === "in-sync") return undefined;
  const { response } = incident;
  if (response.kind !== "correcting") return response;
  return heldBy(pauses) ?? { kind: "correcting", at: response.at === undefined ? undefined : Date.parse(response.at) };
}

function outlookOf(response: IncidentResponse, { message }: ResourceView | PoolView): string {
  const sentence = describeResponse(response);
  const short = "why" in response && response.why === message ? sentence.slice(0, -`: ${message}`.length) : sentence;
  return short.endsWith(".") ? short : `${short}.`;
}
