// Choosing one point of a scatter plot, by pointer or by keyboard.
import { clamp } from "../dom.js";
import { pointer } from "../shared/magnified.js";

const REACH = 24; // pixels from the pointer to a point

/**
 * The index of the point nearest the pointer, or -1 if none is in reach.
 * @param {MouseEvent} event @param {SVGSVGElement} plot @param {[number, number][]} places
 */
export function nearest(event, plot, places) {
  const [x, y] = pointer(event, plot);
  const distances = places.map((place) => Math.hypot(place[0] - x, place[1] - y));
  return distances.indexOf(Math.min(...distances, REACH));
}

/**
 * The arrow keys, Home and End move from the point `from`, among `count` points.
 * @param {KeyboardEvent} event @param {number} from @param {number} count @param {(index: number) => void} moveTo
 */
export function stepByKey(event, from, count, moveTo) {
  const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
  if (!step) return;
  event.preventDefault();
  moveTo(clamp(from + step, 0, count - 1));
}
