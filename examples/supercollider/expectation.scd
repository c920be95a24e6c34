// Hear what is expected. Each note rings like a bell, brighter the more surprising it was. Then
// the three likeliest next notes hum an octave up, each as loud as it is probable.
// Evaluate the block, and run the command that it posts. Cmd-period or Ctrl-period stops it.
(
s.waitForBoot {
	var hum;

	SynthDef(\bell, { |pitch, velocity, surprisal|
		var freq = pitch.midicps;
		var tone = SinOsc.ar(freq, SinOsc.ar(freq * 3.5, 0, surprisal / 5).mod(2pi));
		var strike = Env.perc(0.004, 0.5, velocity / 400).ar(Done.freeSelf);
		Out.ar(0, (tone * strike).dup);
	}).add;

	SynthDef(\hum, {
		var pitches = \pitches.kr(60 ! 3), probabilities = \probabilities.kr(0 ! 3, 0.04);
		var tones = SinOsc.ar((pitches + 12).midicps, 0, probabilities * 0.3);
		var swell = Env([0, 1, 1, 0], [0.15, 0.85, 3]).kr(gate: \swell.tr(0));
		Out.ar(0, (tones.sum * swell).dup);
	}).add;

	s.sync;
	hum = Synth(\hum);

	OSCdef(\surpriseNote, { |message|
		var pitch, velocity, surprisal;
		#pitch, velocity, surprisal = message[1..];
		Synth(\bell, [pitch: pitch, velocity: velocity, surprisal: surprisal]);
		hum.set(\swell, 1);
	}, '/surprise/note');

	OSCdef(\surpriseTop, { |message|
		var pitches, probabilities;
		#pitches, probabilities = message[1..6].clump(2).flop;
		hum.set(\pitches, pitches, \probabilities, probabilities);
	}, '/surprise/top');

	// The language's port, which is 57120 unless that was taken. The server's would hear nothing.
	"Now run: surprise-live demo --osc %".format(NetAddr.langPort).postln;
};
)
