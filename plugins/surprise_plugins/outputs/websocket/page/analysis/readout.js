// The large figures: the last note, the next one, the chord, the key, and the duet's target.

import { heatColour, textColour } from "../colour.js";
import { find, setText } from "../dom.js";
import { chordName, percent, pitchName } from "../music.js";

export class Readout {
  #slider = find("target");
  #duet = null;

  constructor(hands) {
    const ramp = [0, 0.25, 0.5, 0.75, 1].map(heatColour);
    find("ramp").style.background = `linear-gradient(90deg, ${ramp})`;
    this.#slider.oninput = () => {
      hands.send({ type: "set", name: "surprise", value: this.#slider.valueAsNumber });
    };
  }

  update({ hello, lead, key, tint, duet }) {
    const note = lead.lastNote;
    setText(find("surprisal"), note?.surprisal.toFixed(1) ?? "–");
    setText(find("odds"), note ? describe(note, key) : "No note yet");
    find("surprisal").style.color = note ? textColour(note.heat) : "";
    find("surprisal").style.opacity = note?.presence ?? 1;
    find("ramp").style.setProperty("--heat", note?.heat ?? 0);

    const next = lead.likely.slice(0, 3).map(({ pitch }) => pitchName(pitch, key));
    setText(find("entropy"), lead.entropy?.toFixed(1) ?? "–");
    setText(find("likeliest"), next.length ? `Expecting ${next.join(", ")}` : "");

    find("harmony").hidden = !hello?.harmony;
    showChord(lead.lastChord);

    find("tonality").hidden = !hello?.signals.tonic;
    setText(find("key"), key?.name ?? "–");
    find("key").style.color = tint;

    find("duet").hidden = !duet?.on;
    if (duet?.on) this.#showDuet(duet);
  }

  #showDuet(duet) {
    const slider = this.#slider;
    // An echo of an earlier value must not pull the slider from under a finger.
    if (duet !== this.#duet && !slider.matches(":active")) {
      slider.value = duet.surprise;
      this.#duet = duet;
    }
    const state = duet.playing ? "playing" : "listening";
    setText(find("target-bits"), `${slider.valueAsNumber.toFixed(1)} bits, ${state}`);
  }
}

function showChord(chord) {
  setText(find("chord"), chord ? chordName(chord.name) : "–");
  setText(find("chord-bits"), chord ? `${chord.surprisal.toFixed(1)} bits` : "");
  find("chord").style.color = chord ? textColour(chord.heat) : "";
  const next = chord?.next_chords.slice(0, 3).map(([name]) => chordName(name)) ?? [];
  setText(find("next-chords"), next.length ? `Expecting ${next.join(", ")}` : "");
}

function describe({ pitch, probability, voice, stroke }, key) {
  const notation = probability < 1e-6 ? "compact" : "standard";
  const style = { notation, compactDisplay: "long", maximumSignificantDigits: 2 };
  const odds = (1 / probability).toLocaleString("en", style);
  const chance = probability >= 0.02 ? `${percent(probability)} likely` : `1 chance in ${odds}`;
  const name = pitchName(pitch, key) + (stroke.isSure ? "" : "?");
  return `${voice === null ? "" : `${voice}: `}${name}, ${chance}`;
}
