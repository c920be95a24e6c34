"""Reproduces ARTIST on Bach's preludes, then tries the live listener on them."""

from itertools import product

import numpy as np

from benchmarks.paths import results
from benchmarks.studies.artist import interleaving, rehearing, tonality
from benchmarks.studies.artist.hearing import Reading, acculturate
from benchmarks.studies.report import image, section, table
from surprise_plugins.listeners.familiarity.network import Network

PRIMINGS = (1.0, 0.5, 0.25, 0.1)
ORDERS = 5  # Of presenting the 288 pieces.


def main() -> None:
    out, literal = results("artist"), Reading()
    networks = [acculturate(literal, seed) for seed in range(ORDERS)]
    sizes = [network.size for network in networks]
    profiles, same_bar = (
        np.mean([tonality.profiles(network, literal.carry, time) for network in networks], axis=0)
        for time in (1, 15 / 16)
    )
    scrambled = tonality.profiles(tonality.scrambled(networks[0]), literal.carry)
    tonal = {
        "Paper": tonality.PAPER,
        "Ours": tonality.correlations(profiles),
        "Ours, probe within the context's bar": tonality.correlations(same_bar),
        "Scrambled prototypes": tonality.correlations(scrambled),
        "Notes of the context, counted": tonality.correlations(tonality.context_counts()),
    }
    ranks = {priming: _mean_ranks(networks, priming) for priming in PRIMINGS}

    sections = [
        "# Familiarity",
        section(
            "Categories",
            f"The paper has 709 from 41,004 inputs. We have {min(sizes)} to {max(sizes)} over "
            f"{ORDERS} orders, from {networks[0].clock:,}. Other readings of it, in one order:",
            table(_readings()),
        ),
        section(
            "Probe tones and key distances",
            table({"Pearson r with listeners": name} | row for name, row in tonal.items()),
            image(tonality.draw(profiles), out / "tonality.png", "Profiles and key distances"),
        ),
        section(
            "Interleaved melodies",
            "Mean summed rank, by the share of the feedback that the hypotheses supply:",
            table({"Priming": priming} | row for priming, row in ranks.items()),
            image(interleaving.draw(ranks), out / "interleaving.png", "Ranks by condition"),
        ),
        section("The live listener", table(rehearing.compare())),
    ]
    report = "\n\n".join(sections)
    (out / "report.md").write_text(report + "\n")
    print(f"{report}\n\nWritten to {out}")


def _mean_ranks(networks: list[Network], priming: float) -> dict[str, float]:
    runs = [interleaving.summed_ranks(one, priming, seed) for seed, one in enumerate(networks)]
    return {name: np.mean([run[name] for run in runs]) for name in interleaving.CONDITIONS}


def _readings() -> list[dict]:
    rows = []
    for choices in product(("bar", "quarter note"), (0.5, 0.1, 0.0), (0.1, 0.5)):
        reading = Reading(*choices)
        network = acculturate(reading, seed=0)
        found = tonality.correlations(tonality.profiles(network, reading.carry))
        counts = {"inputs": network.clock, "categories": network.size}
        rows.append(reading._asdict() | counts | {mode: found[mode] for mode in ("major", "minor")})
    return rows


if __name__ == "__main__":
    main()
