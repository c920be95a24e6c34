# Paste into a buffer and press Run, then: surprise-live demo --config examples/shows/sonic-pi.toml
# Untried: written from Sonic Pi's tutorial.

live_loop :played do
  use_real_time
  pitch, velocity, surprisal, _entropy = sync "/osc*/surprise/note"
  synth :prophet, note: pitch, amp: velocity / 127.0, release: 0.5,
    cutoff: [60 + 7 * surprisal, 130].min
end

live_loop :expected do
  use_real_time
  pitch, probability = (sync "/osc*/surprise/top").to_a
  synth :sine, note: pitch + 12, amp: probability, attack: 0.15, release: 1
end
