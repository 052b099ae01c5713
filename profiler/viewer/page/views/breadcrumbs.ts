// The steps that led to the view. A breadcrumb goes back to its step; a pill undoes one choice.

import { allLabels } from "../analysis/groups";
import { isChosen } from "../analysis/samples";
import { patternOf } from "../analysis/search";
import { functionName, type Profile } from "../data/profile";
import type { Session } from "../state/session";
import type { State } from "../state/state";
import { breadcrumb } from "../state/transform_text";
import { button, type Child, el } from "../ui/dom";
import { formatNumber, formatRange, plural } from "../ui/format";

const MAX_LISTED_THREADS = 3;
const MAX_SUGGESTED_LABELS = 3;

/** The filters that left samples out of the page, or of the file that it was made from, or "". */
export function keptText({ recordings }: Profile): string {
  const flags = new Set(recordings.flatMap(({ filters }) => filters));
  return [...flags].map((flag) => flag.replace(/^--label /, "")).join(", ");
}

function firstBreadcrumb({ profile, state, tracks }: Session): string {
  if (keptText(profile) !== "") return `Only ${keptText(profile)}`;
  const threads = tracks
    .map(({ parts }) => parts[0])
    .filter((thread) => !thread.isBefore && isChosen(thread, state.threads));
  const hasOneName = threads.length > 0 && threads.every(({ name }) => name === threads[0].name);
  return `Complete "${hasOneName ? threads[0].name : `${threads.length} threads`}"`;
}

function threadsText({ tracks, state }: Session): string {
  const names = state.threads.map(
    (name) =>
      tracks.find((track) => track.choosingName === name && track.parts[0].name !== name)?.title ??
      name,
  );
  return names.length > MAX_LISTED_THREADS
    ? plural(names.length, "thread")
    : `Threads: ${names.join(", ")}`;
}

type Pill = [label: string, undo: Partial<State>];

function pills(session: Session): HTMLElement[] {
  const { threads, range, span, labels, vmStates, threadStates, filters, zoom, tab } =
    session.state;
  const times = range ?? span;
  const choices: (Pill | false)[] = [
    threads.length > 0 && [threadsText(session), { threads: [] }],
    times !== null && [formatRange(times), { range: null, span: null }],
    ...labels.map((label): Pill => [label, { labels: labels.filter((other) => other !== label) }]),
    vmStates.length > 0 && [`VM state: ${vmStates.join(", ")}`, { vmStates: [] }],
    threadStates.length > 0 && [`State: ${threadStates.join(", ")}`, { threadStates: [] }],
    filters.length > 0 && [`Matching: ${filters.join(", ")}`, { filters: [] }],
    zoom.length > 0 &&
      tab === "flame" && [
        `Zoom: ${functionName(session.profile, zoom[zoom.length - 1])}`,
        { zoom: [] },
      ],
  ];
  return choices
    .filter((choice) => choice !== false)
    .map(([label, undo]) =>
      button({ class: "pill", title: label }, () => session.commit(undo), label),
    );
}

/** A search looks at functions, so one that spells a label gets the offer of a filter. */
function labelSuggestions(session: Session): HTMLElement[] {
  const { search, labels } = session.state;
  if (search === "") return [];
  const pattern = patternOf(search);
  const matches = allLabels(session.profile)
    .filter(([key]) => !key.includes("="))
    .map((pair) => pair.join("="))
    .filter((label) => pattern.test(label) && !labels.includes(label));
  return [...new Set(matches)].slice(0, MAX_SUGGESTED_LABELS).map((label) => {
    const keep = () => session.commit({ labels: [...labels, label], search: "" });
    return button({ class: "offer", title: label }, keep, `Keep only ${label}`);
  });
}

export function breadcrumbs(session: Session): Child[] {
  const { transforms } = session.state;
  const labels = [
    firstBreadcrumb(session),
    ...transforms.map((transform) => breadcrumb(session.profile, transform)),
  ];
  const steps = labels.map((label, count) => {
    const goBack = () => session.commit({ transforms: transforms.slice(0, count) });
    const attributes = { title: label, "aria-current": `${count === transforms.length}` };
    return el("li", {}, button(attributes, goBack, label));
  });
  const scaling = "The first profile is scaled so that both have the same total in this view";
  const reset = { class: "offer", title: "Undo every filter, transform and zoom (0)" };
  return [
    el("ol", {}, ...steps),
    session.profile.normalizes &&
      el(
        "span",
        { class: "badge", title: scaling },
        `Normalized: before × ${formatNumber(session.view.scale)}`,
      ),
    ...labelSuggestions(session),
    ...pills(session),
    session.canReset && button(reset, () => session.reset(), "Reset"),
  ];
}
