/** The body of the detail panel: what is wrong, what to do about it, and who did it. */
import type { JSX } from "preact";
import { plural } from "../../base/text.ts";
import { nameOfAuthor } from "../../diff/describe.ts";
import type { AcceptanceView, ChangeView, DifferenceView, ResourceView } from "../../operations/report-model.ts";
import { type ClosedIncident, isUnwell, type PoolDetail, type ResourceDetail } from "../api.ts";
import { AdviceBox, Outcome } from "./advice.tsx";
import { Differences } from "./differences.tsx";
import { Facts, HealthBadge, Link, SeverityBadge, StateBadge } from "./parts.tsx";
import { MemberRemarks } from "./pools.tsx";
import { exactTime, readable, Time } from "./time.tsx";

export function ResourceStatus({ resource, pool }: { resource: ResourceDetail; pool?: PoolDetail }): JSX.Element {
  const {
    state,
    reason,
    message,
    changedBy,
    lastFailure,
    member,
    incident,
    warnings = [],
    acceptances = [],
  } = resource;
  const isDown = state === "in-sync" && isUnwell(member);
  return (
    <section>
      <p class="status-line">
        {!isDown && <StateBadge state={state} />}
        {member && <HealthBadge health={member.health} />}
        <SeverityBadge severity={resource.severity} />
        <Time at={isDown ? member.since : (incident?.openedAt ?? resource.since)} />
      </p>
      {member && <MemberRemarks member={member} />}
      {reason !== "AsDeclared" && (
        <p>
          <strong>{reason}:</strong> {readable(message)}
        </p>
      )}
      {warnings.map((warning) => (
        <p key={warning} class="note">
          Warning: {readable(warning)}
        </p>
      ))}
      <AdviceBox advice={isDown && pool ? pool.advice : resource.advice} />
      <DifferenceList differences={resource.differences} />
      {/* A resource that was never observed to exist has no change to attribute. */}
      {changedBy && reason !== "NotFound" && <Authors changes={changedBy} />}
      {acceptances.length > 0 && <Acceptances acceptances={acceptances} />}
      {lastFailure && <Failure failure={lastFailure} />}
      <h3>Declaration</h3>
      <Facts
        facts={{
          Set: `${resource.set}, revision ${resource.revision}${resource.owned ? ", owned" : ""}`,
          Type: resource.type,
          Terraform: resource.address,
          Pool: pool ? (
            <Link to={{ id: `${pool.set}/${pool.name}` }}>
              {pool.name}, {pool.healthy} of {pool.replicas} healthy
            </Link>
          ) : (
            resource.pool
          ),
          "Found by": resource.foundBy,
          Unchecked: resource.unchecked.join(", "),
          "Left over": resource.leftover?.join(", "),
          Incident: incident?.incident,
        }}
      />
    </section>
  );
}

export function ClosedStatus({ incident }: { incident: ClosedIncident }): JSX.Element {
  return (
    <section>
      <p class="status-line">
        <Outcome kind={incident.how} /> <SeverityBadge severity={incident.severity} />
      </p>
      <Facts
        facts={{
          "It was": incident.state,
          Opened: <Time at={incident.openedAt} />,
          Closed: <Time at={incident.closedAt} />,
          "Closed by": incident.how === "corrected" ? "Armature" : incident.closedBy,
          Reason: incident.reason,
          Incident: incident.incident,
        }}
      />
      <DifferenceList differences={incident.differences} />
      <Authors changes={incident.changedBy} />
    </section>
  );
}

function DifferenceList({ differences }: { differences: DifferenceView[] }): JSX.Element {
  return (
    <>
      {differences.length > 0 && <h3>{plural(differences.length, "difference")}</h3>}
      <Differences differences={differences} />
    </>
  );
}

function Authors({ changes }: { changes: ChangeView[] }): JSX.Element {
  return (
    <>
      <h3>Who changed it</h3>
      {changes.length === 0 && <p>The author is unknown.</p>}
      {changes.map((change) => (
        <Facts
          key={`${change.at} ${change.operation} ${change.correlationId}`}
          facts={{
            Caller: nameOfAuthor(change) ?? "author unknown",
            Time: exactTime(change.at),
            Operation: change.operation,
            Correlation: change.correlationId,
          }}
        />
      ))}
    </>
  );
}

function Acceptances({ acceptances }: { acceptances: AcceptanceView[] }): JSX.Element {
  return (
    <>
      <h3>Accepted</h3>
      {acceptances.map(({ path, kind, desired, actual, by, at, reason, until }) => (
        <div key={path ?? ""} class="acceptance">
          {path !== undefined && kind && <Differences differences={[{ path, kind, desired, actual }]} />}
          <Facts facts={{ By: by, Time: exactTime(at), Reason: reason, Ends: until && <Time at={until} /> }} />
        </div>
      ))}
    </>
  );
}

function Failure({ failure }: { failure: NonNullable<ResourceView["lastFailure"]> }): JSX.Element {
  return (
    <>
      <h3>Latest failure</h3>
      <Facts
        facts={{
          Error: `${failure.code}: ${failure.message}`,
          Time: exactTime(failure.at),
          Request: failure.requestId,
          "Next try": `${exactTime(failure.retryAt)}, after ${plural(failure.count, "failure")}`,
        }}
      />
    </>
  );
}
