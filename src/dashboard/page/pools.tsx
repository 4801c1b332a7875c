/** The Pools tab: each pool's members and their health. */
import type { JSX } from "preact";
import type { MemberView } from "../../operations/report-model.ts";
import type { Overview, PoolDetail } from "../api.ts";
import { AdviceBox } from "./advice.tsx";
import { authorsOf, Empty, HealthBadge, Link, SeverityBadge, StateBadge } from "./parts.tsx";
import type { Route } from "./route.ts";
import { readable, Time } from "./time.tsx";

export function Pools({ overview, route }: { overview: Overview; route: Route }): JSX.Element {
  const pools = overview.pools.filter(({ set }) => route.set === "" || set === route.set);
  if (pools.length === 0) {
    return (
      <Empty title={route.set === "" ? "No set declares a pool" : `Set ${route.set} declares no pool`}>
        <p>
          A pool keeps a number of healthy virtual machines. Declare one under <code>pools</code> in a set.
        </p>
      </Empty>
    );
  }
  return (
    <>
      {pools.map((pool) => (
        <section key={`${pool.set}/${pool.name}`} class="card">
          <h2>
            {pool.set}/{pool.name}
          </h2>
          <Pool pool={pool} />
        </section>
      ))}
    </>
  );
}

export function Pool({ pool }: { pool: PoolDetail }): JSX.Element {
  const { set, state, severity, reason, message, healthy, replicas, members, advice } = pool;
  return (
    <>
      <p class="status-line">
        <StateBadge state={state} />
        {state !== "in-sync" && <SeverityBadge severity={severity} />}
        {healthy} of {replicas} healthy
      </p>
      {state !== "in-sync" && (
        <p>
          <strong>{reason}:</strong> {readable(message)}
        </p>
      )}
      <AdviceBox advice={advice} />
      <ul class="members" aria-label="Members">
        {members.map((member) => (
          <li key={member.name}>
            <Link class="row-link" to={{ id: member.id, of: set, incident: "" }}>
              {member.name}
            </Link>
            <HealthBadge health={member.health} />
            <Time at={member.since} />
            <MemberRemarks member={member} />
          </li>
        ))}
      </ul>
    </>
  );
}

export function MemberRemarks({ member }: { member: MemberView }): JSX.Element {
  const { message, changedBy, outdated, replaceAt } = member;
  return (
    <>
      {message && <p>{readable(message)}</p>}
      {changedBy && <p>by {authorsOf(changedBy)}</p>}
      {outdated && <p>made from an earlier template</p>}
      {replaceAt !== undefined && (
        <p>
          due for replacement <Time at={replaceAt} />
        </p>
      )}
    </>
  );
}
