// Wires the connection, the show, the sound and one view together, and runs the frames.

import { AnalysisView } from "./analysis/view.js";
import { Connection } from "./connection.js";
import { find, notify, seconds, setText } from "./dom.js";
import { Editor } from "./editor/editor.js";
import { Hands } from "./hands.js";
import { showLevel } from "./level.js";
import { readOptions } from "./options.js";
import { Show } from "./show.js";
import { Sound } from "./sound.js";
import { StageView } from "./stage/view.js";
import { Upload } from "./upload.js";

const options = readOptions(location.search, notify);
document.documentElement.className = options.transparent ? "transparent" : "";
document.body.prepend(find(`${options.view}-view`).content);

const show = new Show(options);
const sound = new Sound(find("sound"), options);
let link = "Connecting";
const connection = new Connection(options.token, {
  onMessage(message) {
    show.follow(message, seconds());
    sound.follow(message);
    upload.follow(message);
    editor?.follow(message);
    if (message.type === "hello") welcome(message);
    if (message.type === "refusal") notify(message.reason);
  },
  onLoss() {
    show.interrupt(seconds());
    sound.interrupt();
    upload.interrupt();
    editor?.interrupt();
    link = "Reconnecting";
  },
});
const upload = new Upload(connection, sound);
const hands = new Hands(connection, sound, upload);
const view = new (options.view === "stage" ? StageView : AnalysisView)(show, hands, options);
const editor = options.view === "stage" ? null : new Editor(hands, options);

function welcome({ can_play, voices }) {
  link = can_play ? "Live" : "Watching";
  if (options.voice !== null && !voices.includes(options.voice)) {
    notify(`There is no voice named ${options.voice}; following whichever plays`);
  }
}

function showConnection() {
  const state = connection.isOpen && show.hello && !show.isResponding ? "Not responding" : link;
  if (state === find("connection").dataset.state) return;
  setText(find("connection"), state);
  find("connection").dataset.state = state;
  for (const control of document.querySelectorAll(".plays")) control.disabled = link !== "Live";
}

function frame() {
  requestAnimationFrame(frame); // First, so that one bad frame cannot end the show.
  show.advance(seconds());
  showConnection();
  showLevel(show);
  view.draw();
  editor?.draw(show.now);
}

requestAnimationFrame(frame);
