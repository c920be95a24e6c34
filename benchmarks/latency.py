"""Our latency beside torch's, ONNX Runtime's and bare echoes', in one run.

python -m benchmarks.latency [--notes N]
"""

import argparse
from contextlib import ExitStack
from time import perf_counter

import numpy as np
from matplotlib.figure import Figure

from benchmarks import peers
from benchmarks.paths import results
from surprise_live import Engine
from surprise_live.bench import transports
from surprise_live.bench.library import EXPECTATION, SURPRISAL, TOTAL, engine_contender
from surprise_live.bench.timing import race, table
from surprise_live.jit import kernel
from surprise_live.model.store import BUNDLED, ModelFile

LATE = ", from note 100,000"
BUNDLED_SIZE, THESIS_SIZE = "bundled network", "2x1024"
THESIS_INPUTS = 228


def step_contender(name, network, inputs):
    def play():
        start = perf_counter()
        network.step(inputs)
        stepped = perf_counter()
        if not isinstance(network, peers.Ours):
            return {name: stepped - start}
        network.prepare()
        return {
            f"{name}, after key-down": stepped - start,
            f"{name}, whole step": perf_counter() - start,
        }

    return play


@kernel
def _read(words):
    total = 0
    for index in range(len(words)):
        total ^= words[index]
    return total


def bandwidth_contender(name, stack):
    """Merely reading as many bytes as a whole step does: no kernel can be faster."""
    matrices = (stack.entry, stack.upward, stack.recurrent, stack.readout)
    words = np.ones(sum(matrix.weights.nbytes for matrix in matrices) // 8, np.int64)

    def play():
        start = perf_counter()
        _read(words)
        return {name: perf_counter() - start}

    return play


def network_contenders(size, arrays):
    inputs = peers.random_inputs(arrays, 1)[0]
    ours = peers.Ours(arrays, int8=True)
    return [
        step_contender(f"{size}: ours", ours, inputs),
        bandwidth_contender(f"{size}: reading the weights", ours.stack),
        step_contender(f"{size}: ONNX Runtime int8", peers.Onnx(arrays, int8=True), inputs),
        step_contender(f"{size}: ONNX Runtime float32", peers.Onnx(arrays, int8=False), inputs),
        step_contender(f"{size}: eager torch, bare cells", peers.Torch(arrays), inputs),
    ]


def int8_errors(arrays):
    """Root mean square error of the readout against torch's, over a run of steps."""
    exact, ours = peers.Torch(arrays), peers.Ours(arrays, int8=True)
    theirs, errors = peers.Onnx(arrays, int8=True), []
    for inputs in peers.random_inputs(arrays, 100):
        truth = exact.step(inputs)
        errors.append([ours.step(inputs) - truth, theirs.step(inputs) - truth])
        ours.prepare()
    return np.sqrt(np.square(errors).mean(axis=(0, 2)))


def ratios(samples):
    comparisons = [
        (EXPECTATION, f"{BUNDLED_SIZE}: eager torch"),
        (EXPECTATION, f"{BUNDLED_SIZE}: eager torch, bare cells"),
        (EXPECTATION, f"{BUNDLED_SIZE}: ONNX Runtime int8"),
        (EXPECTATION, "2x384: ONNX Runtime int8"),
        (TOTAL, f"{BUNDLED_SIZE}: ONNX Runtime int8"),
        (TOTAL + LATE, TOTAL),
        *(
            (f"{size}: ours, {part}", f"{size}: {other}")
            for size in (BUNDLED_SIZE, THESIS_SIZE)
            for part, other in [
                ("after key-down", "ONNX Runtime int8"),
                ("whole step", "ONNX Runtime int8"),
                ("whole step", "reading the weights"),
            ]
        ),
        (transports.OSC, transports.UDP_ECHO),
        (transports.WEBSOCKET, transports.WEBSOCKET_ECHO),
    ]
    lines = ["| Ours | Against | Their p50 / ours |", "| --- | --- | --: |"]
    for ours, theirs in comparisons:
        lines.append(
            f"| {ours} | {theirs} | {np.median(samples[theirs]) / np.median(samples[ours]):.2f} |"
        )
    return "\n".join(lines)


def plot(samples, path):
    ours = [SURPRISAL, EXPECTATION, TOTAL, transports.OSC, transports.WEBSOCKET]
    others = [
        f"{BUNDLED_SIZE}: {name}"
        for name in ("ONNX Runtime int8", "ONNX Runtime float32", "eager torch")
    ]
    names = [*ours[:3], *others, ours[3], transports.UDP_ECHO, ours[4], transports.WEBSOCKET_ECHO]
    figure = Figure((8, 4), layout="constrained")
    axes = figure.subplots()
    jitter = np.random.default_rng(0)
    for row, name in enumerate(names):
        micro = 1e6 * np.array(samples[name])
        colour = "#0072b2" if name in ours else "#999999"
        axes.scatter(
            micro, row + jitter.uniform(-0.25, 0.25, len(micro)), 4, colour, alpha=0.35, lw=0
        )
        axes.vlines(np.median(micro), row - 0.4, row + 0.4, "black")
    axes.set_yticks(range(len(names)), names)
    axes.set(xscale="log", xlabel="microseconds; a dot for each note, a line at the median")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=120)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=300, help="for each row")
    notes = parser.parse_args().notes

    model = ModelFile.load(BUNDLED)
    networks = {
        BUNDLED_SIZE: model.arrays,
        THESIS_SIZE: peers.random_network(THESIS_INPUTS, 1024, 128),
    }
    wider = peers.random_network(128, 384, 128)
    with ExitStack() as stack:
        contenders = [
            engine_contender(Engine(harmony=None), after=100),
            engine_contender(Engine(harmony=None), after=100_000, label=LATE),
            *(
                each
                for size, arrays in networks.items()
                for each in network_contenders(size, arrays)
            ),
            step_contender(
                "2x384: ONNX Runtime int8",
                peers.Onnx(wider, int8=True),
                peers.random_inputs(wider, 1)[0],
            ),
            step_contender(f"{BUNDLED_SIZE}: eager torch", peers.TrainedNetwork(model), None),
            *transports.transport_contenders(stack),
        ]
        samples = race(contenders, notes)

    accuracy = [
        "{}: int8 error {:.2g} in ours, {:.2g} in ONNX Runtime".format(size, *int8_errors(arrays))
        for size, arrays in networks.items()
    ]
    report = "\n\n".join([table(samples), ratios(samples), *accuracy])
    folder = results("latency")
    (folder / "report.md").write_text(report + "\n")
    plot(samples, folder / "latency.png")
    print(f"{report}\n\nThe table and a plot are in {folder}")


if __name__ == "__main__":
    main()
