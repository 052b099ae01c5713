// The commands that print what is on screen.

import { type Command, commandsOf } from "../state/command_line";
import type { Session } from "../state/session";
import { button, el } from "../ui/dom";
import { copyText } from "../ui/toast";

class CommandRow {
  private readonly caption = el("span");
  private readonly code = el("code");
  private readonly copy = button(
    {},
    () => copyText(this.code.textContent ?? "", "the command"),
    "Copy",
  );
  readonly element = el("div", { class: "command" }, this.caption, this.code, this.copy);

  show({ caption, line }: Command): void {
    this.caption.textContent = `${caption}:`;
    this.code.textContent = line;
    this.code.title = line;
  }
}

export class Footer {
  readonly element = el("footer");
  /** A row is kept while it is needed, so that its button keeps the focus. */
  private readonly rows: CommandRow[] = [];

  constructor(private readonly session: Session) {}

  render(): void {
    const { profile, state, view } = this.session;
    const commands = commandsOf(profile, state, view);
    for (const row of this.rows.splice(commands.length)) row.element.remove();
    for (const [index, command] of commands.entries()) {
      this.rows[index] ??= new CommandRow();
      this.rows[index].show(command);
      if (!this.rows[index].element.parentNode) this.element.append(this.rows[index].element);
    }
  }
}
