// Writes the URL's fragment. Browsers refuse frequent writes, so those that only replace the
// current history entry, as while dragging or typing, are spaced out.

import { keepPlace } from "../ui/places";

const MIN_INTERVAL_MS = 350;

export class Address {
  private pending: string | null = null;
  private timer: number | null = null;

  constructor(onNavigate: (fragment: string) => void) {
    addEventListener("popstate", () => {
      this.pending = null;
      onNavigate(this.fragment);
    });
    // A reload goes to the URL as it was when the user asked, so the last change may be missing.
    this.pending = keepPlace("fragment", () => this.pending) ?? null;
    this.flush();
  }

  get fragment(): string {
    return location.hash.slice(1);
  }

  /** Adds a step that the browser's Back button undoes. */
  push(fragment: string): void {
    this.flush();
    if (fragment !== this.fragment) history.pushState(null, "", `#${fragment}`);
  }

  replace(fragment: string): void {
    this.pending = fragment;
    if (this.timer === null) this.flushAndWait();
  }

  private flushAndWait(): void {
    this.timer = this.flush() ? setTimeout(() => this.flushAndWait(), MIN_INTERVAL_MS) : null;
  }

  private flush(): boolean {
    if (this.pending === null) return false;
    history.replaceState(null, "", `#${this.pending}`);
    this.pending = null;
    return true;
  }
}
