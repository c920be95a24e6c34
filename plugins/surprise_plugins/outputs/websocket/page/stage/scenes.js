// A scene has `draw(stage, show)`, and `place(stage, show, pitch, age)`, which says where a key
// outside the melody appears. It adds light to a clear canvas, so it works over video too.

import { Fireworks } from "./fireworks.js";
import { Ridges } from "./ridges.js";
import { Rose } from "./rose.js";
import { Silk } from "./silk.js";

export const SCENES = { silk: Silk, ridges: Ridges, rose: Rose, fireworks: Fireworks };
