// Loaded before the page, this stands in for its clock and its WebSocket, so that a recorded show
// can be stepped through as fast, or as slowly, as the machine allows.

const replay = {
  now: 0,
  queue: [],
  sent: [],

  /** Queues [seconds, message] pairs, to arrive that long after the present. */
  load(timed) {
    this.loaded = timed.map(([delay, message]) => [delay, JSON.stringify(message)]).reverse();
    this.rewind();
  },

  rewind() {
    this.queue = this.loaded.map(([delay, data]) => [this.now + delay, data]);
  },

  /** Plays what was loaded again and again until a time, with a frame every few seconds. */
  repeat(until) {
    while (this.now < until) {
      this.rewind();
      this.run(this.loaded[0][0] + 0.01, 0.2);
    }
  },

  /** Runs the show on for some seconds, calling `look` after each frame. */
  run(seconds, framesPerSecond, look = () => {}) {
    const start = this.now;
    const frames = Math.max(1, Math.round(seconds * framesPerSecond));
    for (let frame = 1; frame <= frames; frame++) {
      const time = start + (seconds * frame) / frames;
      while (this.queue.at(-1)?.[0] <= time) {
        const [arrival, data] = this.queue.pop();
        this.now = arrival;
        this.socket.onmessage({ data });
      }
      this.now = time;
      this.draw();
      look();
    }
  },

  paint: requestAnimationFrame.bind(window),
};

window.replay = replay;
performance.now = () => 1000 * replay.now;
window.requestAnimationFrame = (draw) => (replay.draw = draw);
window.WebSocket = class {
  static OPEN = 1;
  readyState = 1;

  constructor() {
    replay.socket = this;
  }

  send(command) {
    replay.sent.push(JSON.parse(command));
  }
};
