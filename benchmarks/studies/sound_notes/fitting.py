"""The network in torch, and its fitting: first on every kind of clip, then for each instrument."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.studies.sound_notes.material import Clip
from surprise_live.jit import kernel
from surprise_live.sound.notes.network import (
    AGES,
    FIRST_AGE,
    FRONT,
    NEIGHBOURS,
    SHARPNESS,
    SOUNDING,
    WHOLE,
    WIDTH,
    YOUNG,
)
from surprise_live.sound.notes.onsets import FRAME_SECONDS
from surprise_live.sound.notes.spectrum import LOWEST, OUTLINE, PARTIALS, ROWS, spread
from surprise_live.training.muon import Muon

LANES, STRETCH = 16, 32  # A step takes so many frames from so many clips.
_DECAY = 0.02
_AFRESH = 0.5  # The share of clips that are met with no memory.
_UNJUDGED = 6  # Frames after a note's youth in which it may or may not be called young.
_TARGETS = _IS_YOUNG, _IS_SOUNDING, _SHARPNESS, _AGE, _IS_JUDGED = range(5)


class Layer(nn.Module):
    def __init__(self, lanes: int, inputs: int, front: int, width: int, outputs: int) -> None:
        super().__init__()
        self.entry = nn.Linear(inputs, front, bias=False)
        self.bias = nn.Parameter(torch.zeros(lanes, front))
        self.lstm = nn.LSTM(front, width)
        self.readout = nn.Linear(width, outputs)
        nn.init.constant_(self.lstm.bias_hh_l0[width : 2 * width], 1)

    def forward(self, entered: Tensor, state: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """(time, clips, lanes, front) to the LSTM's (time, clips, lanes, width)."""
        front = entered.add_(self.bias.to(entered.dtype)).relu_()
        hidden, state = self.lstm(front.flatten(1, 2), [part.flatten(0, 1)[None] for part in state])
        shape = entered.shape[1:3]
        return hidden.unflatten(1, shape), [part[0].unflatten(0, shape) for part in state]


class Module(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lower = Layer(ROWS, PARTIALS, FRONT, WIDTH, WIDTH)
        self.whole = Layer(1, WIDTH + OUTLINE, WHOLE, WHOLE, WIDTH + AGES)
        self.upper = Layer(ROWS, len(NEIGHBOURS) * WIDTH, WIDTH, WIDTH, FIRST_AGE + AGES)
        nn.init.constant_(self.upper.readout.bias[:SHARPNESS], -4)

    def forward(self, partials: Tensor, outline: Tensor, state: list[Tensor]):
        """Returns the upper LSTM's output, the whole's opinion of the age, and the new state."""
        hidden, lower = self.lower(self.lower.entry(partials), state[:2])
        said = self.lower.readout(hidden).relu_()
        image = said.permute(0, 3, 1, 2)  # (time, units, clips, pitches), for torch's fast paths.
        most = functional.max_pool2d(image, (1, ROWS)).permute(0, 2, 3, 1)
        heard = torch.cat([most, outline[:, :, None]], dim=-1)
        hidden, whole = self.whole(self.whole.entry(heard), state[2:4])
        context, ages = self.whole.readout(hidden).split([WIDTH, AGES], dim=-1)
        # The upper entry, applied to each pitch's NEIGHBOURS, is the sum of two convolutions.
        taps = self.upper.entry.weight.unflatten(1, (-1, WIDTH)).transpose(1, 2)[:, :, None]
        entered = functional.conv2d(image, taps[..., 1:4], padding=(0, 1))
        entered += functional.conv2d(image, taps[..., ::4], padding=(0, 12), dilation=(1, 24))
        hidden, upper = self.upper(entered.permute(0, 2, 3, 1).add_(context), state[4:])
        return hidden, ages, lower + whole + upper

    def fresh_state(self, clips: int) -> list[Tensor]:
        return [
            torch.zeros(clips, len(layer.bias), layer.lstm.hidden_size)
            for layer in (self.lower, self.whole, self.upper)
            for _ in range(2)
        ]

    def exported(self, instrument: str) -> dict[str, np.ndarray]:
        weights = self.state_dict().items()
        return {f"{instrument}.{name}": array.half().numpy() for name, array in weights}


def fit(
    module: Module,
    clips: list[Clip],
    steps: int,
    rates: tuple[float, float],
    random: Generator,
    tell: Callable[[int, np.ndarray], None],
) -> None:
    """The learning rate goes from the first of `rates` to the second. `tell` gets the losses."""
    named = list(module.named_parameters())
    is_matrix = {name: "weight" in name and "upper.readout" not in name for name, _ in named}
    optimisers = [
        Muon([part for name, part in named if is_matrix[name]], 0, _DECAY),
        torch.optim.AdamW([part for name, part in named if not is_matrix[name]], fused=True),
    ]
    state, losses = module.fresh_state(LANES), []
    for step, (*inputs, targets, goes_on) in zip(
        range(steps), _batches(clips, random), strict=False
    ):
        for optimiser in optimisers:
            rate = np.interp(step, [0, steps], rates) * min((step + 1) / 40, 1)
            optimiser.param_groups[0]["lr"] = float(rate)
        with torch.autocast("cpu", torch.bfloat16):
            state = [(part.detach() * goes_on[:, None, None]).bfloat16() for part in state]
            hidden, ages, state = module(*inputs, state)
            parts = _losses(module.upper.readout, hidden, ages, targets)
        module.zero_grad()
        (parts @ torch.tensor([1, 0.25, 2, 0.4])).backward()
        nn.utils.clip_grad_norm_(module.parameters(), 1)
        for optimiser in optimisers:
            optimiser.step()
        losses.append(parts.detach().numpy())
        if (step + 1) % 500 == 0:
            tell(step + 1, np.mean(losses[-500:], axis=0))


def _losses(readout: nn.Linear, hidden: Tensor, ages: Tensor, targets: Tensor) -> Tensor:
    """For each frame: of youth, of sounding, and for young notes of sharpness and of age."""
    logits = functional.linear(hidden, readout.weight[:SHARPNESS], readout.bias[:SHARPNESS]).float()
    entropy = functional.binary_cross_entropy_with_logits
    young = entropy(logits[..., YOUNG], targets[_IS_YOUNG], targets[_IS_JUDGED], reduction="sum")
    sounding = entropy(logits[..., SOUNDING], targets[_IS_SOUNDING], reduction="sum")

    near = torch.nonzero(targets[_AGE] >= 0, as_tuple=True)
    answers, age = readout(hidden[near]).float(), targets[_AGE][near]
    share = targets[_IS_YOUNG][near].clamp(min=0.15) * (age / 3).clamp(max=1)
    misses = functional.smooth_l1_loss(
        answers[:, SHARPNESS], targets[_SHARPNESS][near], reduction="none", beta=0.1
    )
    blurred = torch.softmax(-((torch.arange(AGES) + 0.5 - age[:, None]) ** 2), dim=1)
    opinions = answers[:, FIRST_AGE:] + ages[near[0], near[1], 0]
    timing = functional.cross_entropy(opinions, blurred, reduction="none")
    return torch.stack([young, sounding, (misses * share).sum(), (timing * share).sum()]) / (
        LANES * STRETCH
    )


def _batches(clips: list[Clip], random: Generator) -> Iterator[tuple[Tensor, ...]]:
    """Each lane plays one clip after another. With a stretch comes whether memory carries on."""

    def lane(skipped: int) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
        while True:
            clip = clips[random.integers(len(clips))]
            targets = _targets(clip)
            for start in range(skipped * STRETCH, len(clip.frames), STRETCH):
                stretch = slice(start, start + STRETCH)
                goes_on = start > 0 or random.random() > _AFRESH
                yield clip.frames[stretch], targets[:, stretch], goes_on
            skipped = 0

    partials = torch.empty(STRETCH, LANES, ROWS, PARTIALS)
    outline = torch.empty(STRETCH, LANES, OUTLINE)
    for stretches in zip(*(lane(index) for index in range(LANES)), strict=True):
        frames, targets, goes_on = zip(*stretches, strict=True)
        spread_all(np.stack(frames, axis=1), partials.numpy(), outline.numpy())
        targets = torch.from_numpy(np.stack(targets, axis=2))
        yield partials.bfloat16(), outline.bfloat16(), targets, torch.tensor(goes_on)


def _targets(clip: Clip) -> np.ndarray:
    """(_TARGETS, frames, ROWS). A pitch near the middle of two rows is shared between them."""
    targets = np.zeros((len(_TARGETS), len(clip.frames), ROWS), np.float32)
    targets[_AGE], targets[_IS_JUDGED] = -1, 1
    for onset, release, pitch, _ in clip.notes.tolist():
        first, place = int(onset / FRAME_SECONDS), pitch - LOWEST
        for row in {int(place), int(place) + 1} & set(range(ROWS)):
            share = min(max((0.65 - abs(place - row)) / 0.3, 0), 1)
            since = targets[:, first:, row]
            if share:
                held = since[_IS_SOUNDING, : round(release / FRAME_SECONDS) - first + 1]
                np.maximum(held, share, out=held)
            if abs(place - row) < 0.8 and (share or not since[_IS_YOUNG, :1].any()):
                youth = since[:, :AGES]
                youth[_IS_YOUNG], youth[_SHARPNESS], youth[_IS_JUDGED] = share, place - row, 1
                youth[_AGE] = first + 1 + np.arange(youth.shape[1]) - onset / FRAME_SECONDS
                since[_IS_JUDGED, AGES : AGES + _UNJUDGED] = not share
    return targets


@kernel
def spread_all(frames, partials, outline):
    for time in range(frames.shape[0]):
        for lane in range(frames.shape[1]):
            spread(frames[time, lane], partials[time, lane], outline[time, lane])
