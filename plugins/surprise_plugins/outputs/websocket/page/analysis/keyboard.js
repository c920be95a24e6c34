// The keys on screen: lit by probability, coloured while held, and playable by mouse or fingers.

import { strokeColour } from "../colour.js";
import { element, find, setText } from "../dom.js";
import { LETTERS } from "../hands.js";
import { clamp } from "../maths.js";
import { isBlack, PITCHES, percent, pitchName } from "../music.js";

const WHITE_PIXELS = 38;
const BLACK_WIDTH = 0.64;
const WHITES = Array.from({ length: PITCHES }, (_, pitch) => pitch).filter((p) => !isBlack(p));

export class Keyboard {
  #board = find("keys");
  #hands;
  #keys = new Map();
  #whites = 0;
  #layout = "";

  constructor(hands) {
    this.#hands = hands;
    const board = this.#board;
    new ResizeObserver(([{ contentRect }]) => {
      this.#whites = clamp(Math.round(contentRect.width / WHITE_PIXELS), 8, 52);
    }).observe(board);

    const touch = ({ pointerId, clientX, clientY }) => {
      const pitch = document.elementFromPoint(clientX, clientY)?.dataset.pitch;
      if (pitch) hands.press(pointerId, Number(pitch));
      else hands.lift(pointerId);
    };
    board.onpointerdown = (event) => {
      if (event.button) return;
      board.setPointerCapture(event.pointerId);
      touch(event);
    };
    board.onpointermove = (event) => board.hasPointerCapture(event.pointerId) && touch(event);
    board.onpointerup = board.onpointercancel = ({ pointerId }) => hands.lift(pointerId);
    board.oncontextmenu = (event) => event.preventDefault(); // A long note is not a long press.
    find("lower").onclick = () => hands.shift(-1);
    find("higher").onclick = () => hands.shift(1);
  }

  update(show) {
    const layout = `${this.#whites} ${this.#hands.base}`;
    if (layout !== this.#layout) this.#build();
    this.#layout = layout;

    for (const [pitch, key] of this.#keys) {
      const probability = show.lead.probabilities[pitch];
      const light = clamp(1.5 * Math.sqrt(show.expected[pitch]) - 0.08);
      const stroke = show.holder(pitch);
      key.style.setProperty("--light", light.toFixed(2));
      key.classList.toggle("bright", light > 0.42);
      key.classList.toggle("down", stroke !== null);
      if (stroke) key.style.setProperty("--struck", strokeColour(stroke));
      setText(key.firstChild, probability >= 0.05 ? percent(probability) : "");
    }
  }

  /** As many keys as fit, around the octave that the computer keys play. */
  #build() {
    const [count, { base }] = [this.#whites, this.#hands];
    const first = clamp(WHITES.indexOf(base) - ((count - 8) >> 1), 0, WHITES.length - count);
    const letters = matchMedia("(pointer: coarse)").matches ? [] : LETTERS;
    this.#keys.clear();
    for (let pitch = WHITES[first], place = 0; place < count; pitch++) {
      const black = isBlack(pitch);
      const key = element("div", black ? "key black" : "key");
      const letter = letters[pitch - base];
      key.append(element("b"));
      if (letter) key.append(element("kbd", "", letter));
      if (!black)
        key.append(element("span", "", letter || pitch % 12 === 0 ? pitchName(pitch) : ""));
      key.dataset.pitch = pitch;
      key.title = pitchName(pitch);
      key.style.left = `${(100 * (black ? place - BLACK_WIDTH / 2 : place++)) / count}%`;
      key.style.width = `${(100 * (black ? BLACK_WIDTH : 1)) / count}%`;
      this.#keys.set(pitch, key);
    }
    this.#board.replaceChildren(...this.#keys.values());
  }
}
