// Two-operator FM in a small room. Every tone dies away, so a lost release cannot drone.

const TIMBRES = {
  tine: { ratio: 1, index: 2.2, mellowing: 0.3, attack: 0.004, decay: 1.1, pan: -0.1 },
  reed: { ratio: 2, index: 1.5, mellowing: 2, attack: 0.04, decay: 1.6, pan: 0.5 },
};
const RELEASE_SECONDS = 0.06;
const ROOM_SECONDS = 1.4;
const INAUDIBLE = 8; // Time constants.
const MOST_TONES = 96; // With those still fading. Only a flood gets here.

export class Synth {
  context = new AudioContext({ latencyHint: "interactive" });
  #bus = new GainNode(this.context, { gain: 0.3 });
  #tones = 0;

  constructor() {
    const { context } = this;
    const limiter = new DynamicsCompressorNode(context, { threshold: -14, ratio: 12 });
    this.#bus.connect(limiter).connect(context.destination);
    this.#bus
      .connect(new ConvolverNode(context, { buffer: room(context) }))
      .connect(new GainNode(context, { gain: 0.35 }))
      .connect(limiter);
  }

  /** Starts a tone, and returns the function that releases it. */
  strike(pitch, velocity, timbre) {
    if (this.#tones >= MOST_TONES) return () => {};
    const { context } = this;
    const { ratio, index, mellowing, attack, decay, pan } = TIMBRES[timbre];
    const [now, force] = [context.currentTime, velocity / 127];
    const frequency = Math.min(440 * 2 ** ((pitch - 69) / 12), context.sampleRate / 2 / ratio);

    const carrier = new OscillatorNode(context, { frequency });
    const modulator = new OscillatorNode(context, { frequency: ratio * frequency });
    const depth = new GainNode(context, { gain: index * force * frequency });
    const loudness = new GainNode(context, { gain: 0 });
    const damper = new GainNode(context);
    modulator.connect(depth).connect(carrier.frequency);
    const output = new StereoPannerNode(context, { pan });
    carrier.connect(loudness).connect(damper).connect(output).connect(this.#bus);

    depth.gain.setTargetAtTime(0.3 * frequency, now, mellowing);
    loudness.gain.setValueAtTime(0, now);
    loudness.gain.linearRampToValueAtTime(0.1 + 0.8 * force ** 2, now + attack);
    loudness.gain.setTargetAtTime(0, now + attack, decay);

    const stop = (time) => [carrier, modulator].forEach((oscillator) => oscillator.stop(time));
    carrier.start(now);
    modulator.start(now);
    stop(now + INAUDIBLE * decay);
    this.#tones++;
    carrier.onended = () => {
      output.disconnect();
      this.#tones--;
    };
    return () => {
      damper.gain.setTargetAtTime(0, context.currentTime, RELEASE_SECONDS);
      stop(context.currentTime + INAUDIBLE * RELEASE_SECONDS);
    };
  }
}

/** An impulse response: darkened noise that dies away. */
function room(context) {
  const length = Math.round(ROOM_SECONDS * context.sampleRate);
  const buffer = context.createBuffer(2, length, context.sampleRate);
  for (const channel of [0, 1]) {
    const samples = buffer.getChannelData(channel);
    for (let index = 0, smoothed = 0; index < length; index++) {
      smoothed += 0.3 * (Math.random() - 0.5 - smoothed);
      samples[index] = smoothed * (1 - index / length) ** 3;
    }
  }
  return buffer;
}
