// The command that prints what is on screen. Where no command can, its caption says what it prints.

import { commandLine, matchesCommandLine } from "../state/command_line";
import type { Session } from "../state/session";
import { button, el } from "../ui/dom";
import { copyText } from "../ui/toast";

function captionOf({ profile, state: { tab } }: Session): string {
  if (tab === "markers") return "Samples of this range:";
  if (profile.isComparison && tab !== "functions") return "Same samples, by function:";
  return tab === "chart" ? "Same calls, summed:" : "Same figures:";
}

class CommandRow {
  private readonly caption = el("span");
  private readonly code = el("code");
  private readonly copy = button(
    {},
    () => copyText(this.code.textContent ?? "", "the command"),
    "Copy",
  );
  readonly element = el("div", { class: "command" }, this.caption, this.code, this.copy);

  show(caption: string, command: string): void {
    this.caption.textContent = caption;
    this.code.textContent = command;
    this.code.title = command;
  }
}

export class Footer {
  private readonly main = new CommandRow();
  private readonly matches = new CommandRow();
  readonly element = el("footer", {}, this.main.element);

  constructor(private readonly session: Session) {}

  render(): void {
    const { profile, state, view } = this.session;
    const matches = matchesCommandLine(profile, state);
    this.main.show(captionOf(this.session), commandLine(profile, state, view));
    this.matches.show("The matches:", matches ?? "");
    if (matches === null) this.matches.element.remove();
    else if (!this.matches.element.isConnected) this.element.append(this.matches.element);
  }
}
