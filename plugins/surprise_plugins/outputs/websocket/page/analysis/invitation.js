// What an empty roll says.

import { find, setText } from "../dom.js";

const KEYS = "Use a MIDI keyboard or the keys below, or drop a file of MIDI or sound here.";
const NO_LISTENER = "For a band, drums or speech, start with --listen sound.";
const LISTENER = "The lowest plot follows any sound, with notes or without.";

export function showInvitation({ hello, level, strokes }) {
  const invitation = find("invitation");
  invitation.hidden = strokes.length > 0;
  const heading = level?.is_live ? "Sing or play." : "No notes yet.";
  const advice = hello?.signals.sound_surprisal ? LISTENER : NO_LISTENER;
  setText(invitation.firstElementChild, level ? heading : "Play something.");
  setText(invitation.lastElementChild, level ? advice : KEYS);
}
