// Keeps what is too small for the URL, such as how far a table is scrolled, across a reload.

const STORAGE_KEY = "tickwell-places";
const keepers = new Map<string, () => unknown>();
const recalled = load();

function load(): Record<string, unknown> {
  addEventListener("pagehide", save);
  const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  try {
    const { path, places } = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "{}");
    return navigation?.type === "reload" && path === location.pathname ? places : {};
  } catch {
    return {}; // The browser forbids storage, as in a sandboxed frame.
  }
}

function save(): void {
  const places = Object.fromEntries([...keepers].map(([name, current]) => [name, current()]));
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ path: location.pathname, places }));
  } catch {
    // Without storage, a reload starts from the URL alone.
  }
}

/** Returns what `current` gave before a reload, if this is one. The value must survive JSON. */
export function keepPlace<Place>(name: string, current: () => Place): Place | undefined {
  keepers.set(name, current);
  return recalled[name] as Place | undefined;
}
