// A flower of the twelve pitch classes. Each petal is as long as its note is expected, and each
// played note sends out a ring that is wider and warmer the more surprising it was.
//
//   python -m http.server 8000 --bind 127.0.0.1 --directory examples/p5
//   surprise-live demo --loop --allow-origin http://127.0.0.1:8000
//
// Then open http://127.0.0.1:8000/, adding ?port=NUMBER if the show is not on 8765.

const PORT = Number(new URLSearchParams(location.search).get("port") ?? 8765);
const NAMES = ["C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"];
const RING_SECONDS = 2.5;

let connected = false;
let rings = [];
const expected = Array(12).fill(0);
const petals = Array(12).fill(0);

function connect() {
  const socket = new WebSocket(`ws://127.0.0.1:${PORT}/ws`);
  socket.onopen = () => (connected = true);
  socket.onmessage = (event) => hear(JSON.parse(event.data));
  socket.onclose = () => {
    connected = false;
    setTimeout(connect, 1000);
  };
}

function hear(message) {
  if (message.type === "note") {
    // Pruned here, since a hidden tab goes on hearing but does not draw.
    rings = rings.filter((ring) => ageOf(ring) < 1);
    rings.push({ born: millis(), step: message.pitch % 12, heat: min(message.surprisal / 10, 1) });
  } else if (message.type === "expectation") {
    expected.fill(0);
    message.probabilities.forEach((probability, pitch) => (expected[pitch % 12] += probability));
  }
}

function ageOf(ring) {
  return (millis() - ring.born) / 1000 / RING_SECONDS;
}

function setup() {
  createCanvas(windowWidth, windowHeight);
  textAlign(CENTER, CENTER);
  connect();
}

function windowResized() {
  resizeCanvas(windowWidth, windowHeight);
}

function draw() {
  const radius = min(width, height) * 0.38;
  background(11, 12, 20);
  translate(width / 2, height / 2);
  textSize(radius / 16);
  rings.forEach((ring) => drawRing(ring, radius));
  NAMES.forEach((_, step) => drawPetal(step, radius));
  if (!connected) {
    fill(200);
    text(`Waiting for surprise-live --allow-origin ${location.origin}`, 0, radius * 1.22);
  }
}

function drawPetal(step, radius) {
  petals[step] = lerp(petals[step], sqrt(expected[step]), 1 - exp(-deltaTime / 80));
  const reach = petals[step] * radius;
  noStroke();
  fill(150);
  text(NAMES[step], ...onCircle(step, radius * 1.08));
  push();
  rotate((TWO_PI * step) / 12);
  fill(110, 200, 255, 60 + 195 * petals[step]);
  ellipse(0, -reach / 2, reach / 4, reach);
  pop();
}

function drawRing(ring, radius) {
  const age = min(ageOf(ring), 1);
  const { heat } = ring;
  noFill();
  stroke(lerp(110, 255, heat), lerp(200, 150, heat), lerp(255, 40, heat), 255 * sq(1 - age));
  strokeWeight(1 + 14 * sq(heat));
  circle(...onCircle(ring.step, radius * 1.08), radius * (0.15 + 3 * sq(heat) * sqrt(age)));
}

function onCircle(step, distance) {
  const angle = (TWO_PI * step) / 12;
  return [distance * sin(angle), -distance * cos(angle)];
}
