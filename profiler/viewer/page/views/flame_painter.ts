import type { Change } from "../analysis/change";
import { ROOT, type Tree } from "../analysis/tree";
import { functionName } from "../data/profile";
import type { Session } from "../state/session";
import { formatWeight, oneLine } from "../ui/format";
import { colour } from "../ui/theme";
import { emptySide, wholeOf } from "./amounts";
import type { Box } from "./flame_layout";

export const ROW_HEIGHT = 20;
const TEXT_MARGIN = 5;
const MIN_LABEL_WIDTH = 28;
const FADED = 0.35;

/** A style sheet variable, and how opaque to paint it. */
type Paint = [variable: string, opacity: number];

/** Red or blue, and stronger the more of the box has changed. */
function changePaint(change: Change): Paint {
  if (change.isNoise || change.delta === 0) return ["neutral", 1];
  const part = Math.abs(change.delta) / Math.max(change.before, change.after);
  return [change.delta > 0 ? "worse-fill" : "better-fill", 0.4 + 0.6 * Math.min(1, part)];
}

function paintOf(session: Session, tree: Tree, { node, role }: Box): Paint {
  const { search, judge } = session.view;
  if (role === "rest") return ["neutral", 0.6];
  if (node === ROOT) return ["neutral", 1];
  if (search?.functions[tree.func[node]]) return ["match", 1];
  // With nothing to compare to, nothing is better or worse.
  if (emptySide(session) !== null) return ["neutral", 1];
  // Shades by function tell neighbours of one category apart.
  const shade = 1 - (Math.imul(tree.func[node], 0x9e3779b1) >>> 30) * 0.08;
  const [variable, opacity] = judge
    ? changePaint(judge(tree.total.get(node)))
    : [`category-${tree.category[node]}`, shade];
  return [variable, search || role === "ancestor" ? opacity * FADED : opacity];
}

function labelOf(session: Session, tree: Tree, { node, role }: Box): string {
  if (role === "rest") return "narrower calls";
  if (node !== ROOT) return oneLine(functionName(session.profile, tree.func[node]));
  const format = (weight: number) => formatWeight(weight, session.unit);
  const whole = wholeOf(session);
  if (session.view.judge === null) return `All samples: ${format(whole.weight)}`;
  const { before, after } = session.view.judge(whole);
  return `All samples: ${format(before)} before, ${format(after)} after`;
}

function fitted(context: CanvasRenderingContext2D, label: string, width: number): string {
  let length = Math.min(label.length, Math.ceil(width / 3));
  while (length > 0) {
    const text = length === label.length ? label : `${label.slice(0, length)}…`;
    const needed = context.measureText(text).width;
    if (needed <= width) return text;
    length = Math.min(length - 1, Math.ceil((length * width) / needed));
  }
  return "";
}

function paintFrame(context: CanvasRenderingContext2D, left: number, top: number, width: number) {
  context.globalAlpha = 1;
  context.lineWidth = 2;
  context.strokeStyle = colour("text");
  context.strokeRect(left + 1, top + 1, width - 2, ROW_HEIGHT - 3);
}

export interface Picture {
  tree: Tree;
  boxes: Box[];
  /** How many pixels of it lie above the canvas. */
  offset: number;
  isSelected(box: Box): boolean;
}

export function paintBoxes(
  context: CanvasRenderingContext2D,
  session: Session,
  picture: Picture,
): void {
  const { tree, boxes, offset } = picture;
  context.font = `12px ${colour("font")}`;
  context.textBaseline = "middle";
  for (const box of boxes) {
    const left = Math.round(box.x);
    const width = Math.max(1, Math.round(box.x + box.width) - left - 1);
    const top = box.depth * ROW_HEIGHT - offset;
    const isSelected = box.role !== "rest" && picture.isSelected(box);
    // In a comparison the colour is the answer, so the selection gets only a frame.
    const isFilled = isSelected && session.view.judge === null;
    const [variable, opacity]: Paint = isFilled ? ["accent", 1] : paintOf(session, tree, box);
    context.globalAlpha = opacity;
    context.fillStyle = colour(variable);
    context.fillRect(left, top, width, ROW_HEIGHT - 1);
    if (isSelected && !isFilled) paintFrame(context, left, top, width);
    if (width < MIN_LABEL_WIDTH) continue;

    context.globalAlpha = opacity <= FADED || box.role === "rest" ? 0.7 : 1;
    context.fillStyle = colour(isFilled ? "on-accent" : "on-box");
    const label = fitted(context, labelOf(session, tree, box), width - 2 * TEXT_MARGIN);
    context.fillText(label, left + TEXT_MARGIN, top + ROW_HEIGHT / 2);
  }
}
