"""One step of a stacked LSTM and its readout, in our kernels, eager torch and ONNX Runtime.

All but `TrainedNetwork` do only this bare step, on one thread. They are spared the features, the
short-term memory and the softmax, which the Engine's figures include.
"""

import logging
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

from surprise_live.jit import specialise
from surprise_live.model import kernels
from surprise_live.training.batches import make_batch
from surprise_live.training.network import Network

LAYERS = 2


def random_network(inputs, width, outputs):
    torch.manual_seed(0)
    parts = {
        "lstm": torch.nn.LSTM(inputs, width, LAYERS),
        "readout": torch.nn.Linear(width, outputs),
    }
    return {name: array.numpy() for name, array in torch.nn.ModuleDict(parts).state_dict().items()}


def random_inputs(arrays, steps):
    shape = steps, arrays["lstm.weight_ih_l0"].shape[1]
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


class Ours:
    def __init__(self, arrays, *, int8):
        self.stack = kernels.build_stack(arrays, int8=int8)
        self._state = kernels.fresh_state(self.stack)
        self._step = specialise(kernels.step, self.stack, self._state, np.zeros(1, np.float32))
        self._prepare = specialise(kernels.prepare, self.stack, self._state)

    def step(self, inputs):
        self._step(self.stack, self._state, inputs)
        return self._state.readout

    def prepare(self):
        self._prepare(self.stack, self._state)


class Torch:
    """LSTM cells: for a single step they are quicker than `nn.LSTM`."""

    def __init__(self, arrays):
        torch.set_num_threads(1)
        tensors = {name: torch.tensor(array, dtype=torch.float32) for name, array in arrays.items()}
        names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        self._cells = [[tensors[f"lstm.{name}_l{n}"] for name in names] for n in range(LAYERS)]
        self._readout = tensors["readout.weight"], tensors["readout.bias"]
        self._states = [[torch.zeros(1, self._readout[0].shape[1])] * 2 for _ in range(LAYERS)]

    @torch.inference_mode()
    def step(self, inputs):
        hidden = torch.from_numpy(inputs)[None]
        for layer, weights in enumerate(self._cells):
            self._states[layer] = hidden, _ = torch.lstm_cell(hidden, self._states[layer], *weights)
        return torch.nn.functional.linear(hidden, *self._readout).numpy()[0]


class TrainedNetwork:
    """The very module that `train` makes, memory head and all, given features made beforehand."""

    def __init__(self, model):
        self._network, self._state = Network.from_model_file(model).eval(), None
        pitches, times = np.array([[60], [62]]), np.array([[0.0], [0.5]])
        self._features = make_batch(
            self._network.hearing.fresh_contexts(1), pitches, times, torch.device("cpu")
        ).features

    @torch.inference_mode()
    def step(self, inputs):
        logits, _, self._state = self._network(self._features, self._state)
        return logits.softmax(-1)


class Onnx:
    def __init__(self, arrays, *, int8):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "step.onnx")
            onnx.save(_graph({name: a.astype(np.float32) for name, a in arrays.items()}), path)
            if int8:
                logging.disable(logging.WARNING)
                quantize_dynamic(path, path, weight_type=QuantType.QInt8, per_channel=True)
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self._names = [f"{kind}{layer}" for layer in range(LAYERS) for kind in "hc"]
        self._outputs = ["readout", *(f"next_{name}" for name in self._names)]
        state = np.zeros((1, 1, arrays["readout.weight"].shape[1]), np.float32)
        self._feed = dict.fromkeys(self._names, state)

    def step(self, inputs):
        self._feed["inputs"] = inputs[None, None]
        readout, *states = self._session.run(self._outputs, self._feed)
        self._feed.update(zip(self._names, states, strict=True))
        return readout[0, 0]


def _graph(arrays):
    """ONNX's own fused LSTM operator, which ONNX Runtime has an int8 kernel for."""
    outputs, width = arrays["readout.weight"].shape

    def gates(name):  # torch orders them input, forget, cell, output; ONNX puts output second.
        admit, keep, candidate, emit = np.split(arrays[f"lstm.{name}"], 4)
        return np.concatenate([admit, emit, keep, candidate])[None]

    def value(name, size):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 1, size])

    weights = {"weight": arrays["readout.weight"].T, "bias": arrays["readout.bias"]}
    nodes, below, states = [], "inputs", []
    for n in range(LAYERS):
        weights[f"W{n}"], weights[f"R{n}"] = gates(f"weight_ih_l{n}"), gates(f"weight_hh_l{n}")
        weights[f"B{n}"] = np.hstack([gates(f"bias_ih_l{n}"), gates(f"bias_hh_l{n}")])
        takes = [below, f"W{n}", f"R{n}", f"B{n}", "", f"h{n}", f"c{n}"]
        nodes.append(
            helper.make_node("LSTM", takes, ["", f"next_h{n}", f"next_c{n}"], hidden_size=width)
        )
        below, states = f"next_h{n}", [*states, f"h{n}", f"c{n}"]
    nodes.append(helper.make_node("MatMul", [below, "weight"], ["product"]))
    nodes.append(helper.make_node("Add", ["product", "bias"], ["readout"]))
    graph = helper.make_graph(
        nodes,
        "step",
        [value("inputs", weights["W0"].shape[-1]), *(value(name, width) for name in states)],
        [value("readout", outputs), *(value(f"next_{name}", width) for name in states)],
        [numpy_helper.from_array(array, name) for name, array in weights.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
