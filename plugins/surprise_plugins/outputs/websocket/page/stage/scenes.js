// A scene adds light to a clear canvas, so it works over video too. It has:
// - `draw(stage, show)`;
// - `drawChord(stage, show, {chord, age, light, flash})`, for each recent chord that surprised;
// - `place(stage, show, pitch, age)`, which says where a key outside the melody appears.

import { Fireworks } from "./fireworks.js";
import { Ridges } from "./ridges.js";
import { Rose } from "./rose.js";
import { Silk } from "./silk.js";

export const SCENES = { silk: Silk, ridges: Ridges, rose: Rose, fireworks: Fireworks };
