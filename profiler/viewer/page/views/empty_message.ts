// Says why a view has no samples.

import type { Session } from "../state/session";
import { hasChart, searchDrops } from "../state/state";
import { button, type Child, el } from "../ui/dom";
import { formatTime } from "../ui/format";
import { keptText } from "./breadcrumbs";

type Reason = string | false;

function whyNoTimeWasSampled({ profile, weightType }: Session): Reason[] {
  const { periodNs, durationNs } = profile.recordings[0];
  const ran = durationNs > 0 ? ` It ran for ${formatTime(durationNs)}.` : "";
  const period = periodNs > 0 ? ` A sample was due every ${formatTime(periodNs)}.` : "";
  return [
    `The program may have ended before the first sample.${ran}${period}`,
    weightType.type === "cpu" &&
      "It may have been waiting: a CPU profile sees only running threads.",
    "Its work may have run in a process or thread that was not profiled.",
  ];
}

function whyColumnIsEmpty(session: Session): Reason[] {
  const { profile, weightType } = session;
  const { type, unit } = weightType;
  const hasRows = profile.samples.stack.length > 0;
  const hasAllocations = profile.weightTypes.some(
    (other, i) =>
      other.type.startsWith("alloc_") && profile.threads.some(({ weighs }) => weighs[i]),
  );
  if (type.startsWith("inuse_") && hasAllocations) {
    return ["Every sampled allocation had been freed when the profile was written."];
  }
  if (keptText(profile) !== "") {
    return [`The page holds only samples with ${keptText(profile)}, and there were none.`];
  }
  if (/^(alloc|inuse)_/.test(type)) {
    return [
      "No allocation was sampled. The program may have allocated less than the sampling interval.",
      "Its memory may come from an allocator that was not being watched.",
    ];
  }
  if (type === "lock" || type === "lock_holder") return ["No wait for a lock was recorded."];
  if (type === "tasks") return ["No asynchronous task was sampled."];
  if (hasRows && !profile.threads.some(({ weighs }) => weighs.includes(true))) {
    return ["The file has stacks, but every one of them has a weight of 0."];
  }
  return unit === "nanoseconds"
    ? whyNoTimeWasSampled(session)
    : ["The file has none of this type."];
}

function whyViewIsEmpty({ profile, state, view }: Session): Reason[] {
  if (view.stackSelf.usedRows().length === 0) {
    return [
      state.range !== null && "The range may lie between samples.",
      state.threads.length > 0 && "The chosen threads may have none.",
      state.labels.length > 0 && `None may have ${state.labels.join(" and ")}.`,
      state.vmStates.length + state.threadStates.length > 0 && "None may be in the chosen state.",
    ];
  }
  const searches = searchDrops(profile, state) && state.search !== "";
  return [
    (searches || state.filters.length > 0) && "No function may match the search.",
    state.implementation !== "combined" && `There may be no ${state.implementation} frames.`,
    state.transforms.length > 0 && "A transform may have dropped them; press u to undo it.",
  ];
}

function message(title: string, reasons: Reason[], offers: Child[]): Child[] {
  const items = reasons.filter(Boolean).map((reason) => el("li", {}, reason));
  return [el("h2", {}, title), el("ul", {}, ...items), el("p", { class: "offers" }, ...offers)];
}

function offerTypes(session: Session, isOffered: (weightType: number) => boolean): Child[] {
  return session.profile.weightTypes.map(
    ({ title }, weight) =>
      isOffered(weight) && button({}, () => session.commit({ weight }), `Show: ${title}`),
  );
}

/** Null if the tab has something to show. */
export function emptyMessage(session: Session): Child[] | null {
  const { profile, state, view, weightType } = session;
  const hasWeight = (column: number) => profile.threads.some(({ weighs }) => weighs[column]);
  if (state.tab === "markers") return null;
  if (!hasWeight(state.weight)) {
    const title = profile.weightTypes.some((_, column) => hasWeight(column))
      ? `${weightType.title}: none`
      : "This profile has no samples";
    return message(title, whyColumnIsEmpty(session), offerTypes(session, hasWeight));
  }
  if (state.tab === "chart" && !hasChart(profile, state.weight)) {
    return message(
      `${weightType.title} cannot be drawn in time order`,
      ["The chart needs samples that each stand for a stretch of one thread's own time."],
      offerTypes(session, (column) => hasChart(profile, column)),
    );
  }
  if (view.upright.total.has(0)) return null;
  return message("No samples in this view", whyViewIsEmpty(session), []);
}
