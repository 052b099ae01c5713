// The steps that led to the view. A breadcrumb goes back to its step; a pill undoes one choice.

import { isChosen } from "../analysis/samples";
import { functionName } from "../data/profile";
import type { Session } from "../state/session";
import { rangeText, type State } from "../state/state";
import { breadcrumb } from "../state/transform_text";
import { button, el } from "../ui/dom";

function firstBreadcrumb({ profile, state }: Session): string {
  const threads = profile.threads.filter(
    (thread) => !thread.isBefore && isChosen(thread, state.threads),
  );
  const hasOneName = threads.length > 0 && threads.every(({ name }) => name === threads[0].name);
  return `Complete "${hasOneName ? threads[0].name : `${threads.length} threads`}"`;
}

function pills(session: Session): HTMLElement[] {
  const { threads, range, span, filters, zoom, tab } = session.state;
  const choices: ([label: string, undo: Partial<State>] | false)[] = [
    threads.length > 0 && [`Threads: ${threads.join(", ")}`, { threads: [] }],
    (range ?? span) !== null && [
      `${rangeText(range ?? span).replace(",", " – ")} s`,
      { range: null, span: null },
    ],
    filters.length > 0 && [`Matching: ${filters.join(", ")}`, { filters: [] }],
    zoom.length > 0 &&
      tab === "flame" && [
        `Zoom: ${functionName(session.profile, zoom[zoom.length - 1])}`,
        { zoom: [] },
      ],
  ];
  return choices
    .filter((choice) => choice !== false)
    .map(([label, undo]) => button({ class: "pill" }, () => session.commit(undo), label));
}

export function breadcrumbs(session: Session): HTMLElement[] {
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
  return [el("ol", {}, ...steps), ...pills(session)];
}
