// What the reader must know before trusting the figures. The bar shows the most important few,
// and can be closed; the details always have them all.

import type { Session } from "../state/session";
import { button, el, setChildren } from "../ui/dom";
import { plural } from "../ui/format";
import { emptySide } from "./amounts";
import { recordingNotices, showRecordingDetails } from "./recording";

const MAX_SHOWN = 3;

export class Notices {
  readonly element = el("div", { class: "notices", role: "status" });
  /** Belongs in the page's header. It counts the warnings even while the bar is closed. */
  readonly detailsButton = button({}, () => this.showDetails());
  private readonly ofRecordings: string[];
  private readonly dismissed = new Set<string>();

  constructor(private readonly session: Session) {
    this.ofRecordings = recordingNotices(session.profile);
  }

  render(): void {
    const all = this.all();
    const shown = all.filter((text) => !this.dismissed.has(text));
    const close = () => {
      for (const text of all) this.dismissed.add(text);
      this.render();
    };
    const count = el(
      "span",
      { class: "count", title: plural(all.length, "warning") },
      `${all.length}`,
    );
    setChildren(this.detailsButton, ["Details", all.length > 0 && count]);
    this.element.hidden = shown.length === 0;
    setChildren(this.element, [
      el("div", {}, ...shown.slice(0, MAX_SHOWN).map((text) => el("p", {}, text))),
      button({}, () => this.showDetails(), all.length > 1 ? `All ${all.length}` : "More"),
      button({ "aria-label": "Close the warnings" }, close, "×"),
    ]);
  }

  private all(): string[] {
    const side = emptySide(this.session);
    const lack = side === null ? [] : [`${side}: no samples to compare`];
    return [...this.session.problems, ...lack, ...this.ofRecordings];
  }

  private showDetails(): void {
    showRecordingDetails(this.session.profile, this.session.state.weight, this.all());
  }
}
