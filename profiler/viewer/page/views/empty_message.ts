// Says why a view has no samples.

import type { Profile } from "../data/profile";
import type { Session } from "../state/session";
import { searchDrops } from "../state/state";
import { el } from "../ui/dom";
import { formatTime } from "../ui/format";

function whyProfileIsEmpty({ recordings: [recording] }: Profile): string[] {
  const { periodNs, durationNs, mode } = recording;
  const ran = durationNs > 0 ? ` It ran for ${formatTime(durationNs)}.` : "";
  const period = periodNs > 0 ? ` A sample was due every ${formatTime(periodNs)}.` : "";
  return [
    `The program may have ended before the first sample.${ran}${period}`,
    mode === "wall" ? "" : "It may have been waiting: a CPU profile sees only running threads.",
    "Its work may have run in a process or thread that was not profiled.",
  ];
}

function whyViewIsEmpty({ state }: Session): string[] {
  const searches = searchDrops(state) && state.search !== "";
  return [
    searches || state.filters.length > 0 ? "No function may match the search." : "",
    state.implementation === "combined" ? "" : `There may be no ${state.implementation} frames.`,
    state.transforms.length > 0 ? "A transform may have dropped them; press u to undo it." : "",
    state.range !== null ? "The range may lie between samples." : "",
    state.threads.length > 0 ? "The chosen threads may have none." : "",
    state.weight !== 0 ? "They may have no weight of this type." : "",
  ];
}

export function emptyMessage(session: Session): HTMLElement[] {
  const isProfileEmpty = session.profile.samples.stack.length === 0;
  const reasons = isProfileEmpty ? whyProfileIsEmpty(session.profile) : whyViewIsEmpty(session);
  return [
    el("h2", {}, isProfileEmpty ? "This profile has no samples" : "No samples in this view"),
    el("ul", {}, ...reasons.filter(Boolean).map((reason) => el("li", {}, reason))),
  ];
}
