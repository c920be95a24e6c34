"""The distillation that makes the bundled melody model."""

from itertools import count

import numpy as np
import torch

from benchmarks.studies.lstm.distilling import Distilling, Lesson
from benchmarks.studies.lstm.material import variant
from surprise_live.model.lstm import LstmPredictor
from surprise_live.training.corpus import Melody
from surprise_live.training.loop import Trainer
from surprise_live.training.network import Network
from surprise_live.training.preset import Recipe


def melody(pitches):
    return Melody("tunes", "tune", np.array(pitches), np.arange(len(pitches)) / 4)


def test_a_variant_keeps_its_scale_and_its_repeats():
    random = np.random.default_rng(0)
    tune = melody(random.choice([60, 62, 64, 65, 67, 69, 71], 50).tolist() * 2)
    pitches = variant(tune, random).pitches
    assert 0.02 < (pitches != tune.pitches).mean() < 0.35
    assert set(pitches) <= set(tune.pitches)
    assert pitches[:50].tolist() == pitches[50:].tolist()


def test_a_wholly_taught_network_learns_the_teachers_habit_and_not_the_notes():
    torch.manual_seed(0)
    teacher, falling = Network(8, 1), melody(range(90, 40, -1))
    with torch.no_grad():
        teacher.readout.weight.zero_()
        teacher.readout.bias.zero_()
        teacher.readout.bias[32] = 12  # A semitone up.
    recipe = Recipe(width=8, layers=1, lanes=2, epochs=120, learning_rate=0.05, dropout=0)
    task = Distilling(teacher, [Lesson([falling], 1, 1.0)] * 2, [falling], recipe)
    task.held_out_bits = count(0, -1).__next__  # So that the last weights are kept.
    trainer = Trainer(task, recipe)
    trainer.run(validations=1)
    student = LstmPredictor(trainer.model_file())
    for pitch, time in zip(falling.pitches[:20].tolist(), falling.times.tolist(), strict=False):
        student.observe(pitch, time, 80)
    assert student.probabilities[pitch + 1] > 0.8
