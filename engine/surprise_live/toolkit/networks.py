"""For presets that train a network in torch."""

from surprise_live.training.network import Network
from surprise_live.training.stream_task import StreamTask
from surprise_live.training.task import Task, score_in_groups

__all__ = ["Network", "StreamTask", "Task", "score_in_groups"]
