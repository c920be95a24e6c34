"""The start and the end of a training run in torch."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from surprise_live.errors import SurpriseError
from surprise_live.model import thesis
from surprise_live.model.store import ModelFile
from surprise_live.training.course import Course, StreamCourse
from surprise_live.training.loop import Standing
from surprise_live.training.recipe import Recipe
from surprise_live.training.thesis_course import ThesisCourse


def set_up(device: str | None, threads: int | None) -> torch.device:
    if device == "cuda" and not torch.cuda.is_available():
        raise SurpriseError("torch sees no CUDA device; use --device cpu")
    if threads:
        torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    return torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))


def first_course(
    training: Sequence[Any], validation: Sequence[Any], recipe: Recipe, base: ModelFile | None
) -> Course:
    torch.manual_seed(recipe.seed)
    course = ThesisCourse if recipe.kind == thesis.KIND else StreamCourse
    return course(training, validation, recipe, base)


def finished_model(
    course: Course, recipe: Recipe, standing: Standing, base: str | None = None
) -> ModelFile:
    details = {
        "recipe": asdict(recipe) | course.shape,
        "adapted_from": base and Path(base).name,
        "steps": standing.steps,
        "validation_bits": standing.best_bits,
    }
    return course.model_file(details)
