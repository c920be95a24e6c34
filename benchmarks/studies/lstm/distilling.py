"""A new network learns partly from the notes, and partly from what a trained one expects."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from surprise_live.training.batches import Batch
from surprise_live.training.corpus import Melody
from surprise_live.training.muon import muon_and_adam
from surprise_live.training.network import Features, Network
from surprise_live.training.preset import Recipe
from surprise_live.training.stream_task import StreamTask, carried_on, with_timing
from surprise_live.training.streams import Streams


class Lesson(NamedTuple):
    melodies: Sequence[Melody]
    lanes: int
    taught: float  # The teacher's share in the target. The rest is the note that came.


class Distilling(StreamTask):
    def __init__(
        self,
        teacher: Network,
        lessons: Sequence[Lesson],
        validation: Sequence[Melody],
        recipe: Recipe,
    ) -> None:
        """The first lesson is the corpus, by which epochs are counted."""
        super().__init__(Network, lessons[0].melodies, validation, recipe)
        self._teacher, self._lessons = teacher.eval(), lessons

    def optimisers(self, recipe: Recipe) -> Sequence[torch.optim.Optimizer]:
        return muon_and_adam(self.network, lambda name: name.startswith("lstm.weight"), recipe)

    def losses(self, rng: np.random.Generator) -> Iterator[tuple[Tensor, Tensor]]:
        lessons, hearing = self._lessons, self.network.hearing
        streams = [Streams(lesson.melodies, lesson.lanes, rng, hearing) for lesson in lessons]
        taught = torch.tensor([[lesson.taught] for lesson in lessons for _ in range(lesson.lanes)])
        state = teacher_state = None
        while True:
            batch, fresh = _side_by_side(streams)
            logits, gap_logits, state = self.network(batch.features, carried_on(state, fresh))
            with torch.no_grad():
                teacher_state = carried_on(teacher_state, fresh)
                expected, _, teacher_state = self._teacher(batch.features, teacher_state)
                target = (taught * expected.softmax(-1)).flatten(0, 1)
                came = batch.next_pitch.flatten()
                target[torch.arange(len(came)), came] += 1 - target.sum(1)
            logits = logits.flatten(0, 1)
            loss = with_timing(cross_entropy(logits, target), gap_logits, batch)
            yield loss, cross_entropy(logits.detach(), came)


def _side_by_side(streams: Sequence[Streams]) -> tuple[Batch, np.ndarray]:
    def joined(parts):
        return [torch.cat(tensors, 1) for tensors in zip(*parts, strict=True)]

    batches, fresh = zip(*(each.next_batch(torch.device("cpu")) for each in streams), strict=True)
    features = Features(*joined(batch.features for batch in batches))
    return Batch(features, *joined(batch[1:] for batch in batches)), np.concatenate(fresh)
