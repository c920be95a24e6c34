"""What the tracker is fitted on: an endless, seeded mixture of sequenced and performed pieces."""

from numpy.random import Generator

from benchmarks.studies.melody.arranging import STYLES, arranged
from benchmarks.studies.melody.performing import loosened, performed, sequenced
from benchmarks.studies.melody.pieces import CORPORA, Piece, passages, read_corpus, with_outline

# Each kind's share of the keys. In a sequenced song only the singer's line is melody. A pianist
# who plays its introduction means the top line, so the tracker is taught that too.
SHARES = {
    "sequenced songs": 0.44,
    "songs": 0.06,
    "introductions": 0.07,
    "lieder": 0.1,
    "hymns": 0.05,
    "piano": 0.14,
    "arranged tunes": 0.14,
}
_EXCERPT_KEYS, _TUNE_KEYS = 400, 56


class Material:
    def __init__(self, *, validation: bool = False) -> None:
        whole = {corpus: read_corpus(corpus, validation=validation) for corpus in CORPORA}
        self.songs = whole["songs"]
        self._passages = {
            corpus: [passage for piece in pieces for passage in passages(piece)]
            for corpus, pieces in whole.items()
        }

    def draw(self, kind: str, keys: float, random: Generator) -> list[Piece]:
        """Pieces of one kind, with at least so many keys between them."""
        pieces = []
        while keys > 0:
            pieces.append(self._one(kind, random))
            keys -= len(pieces[-1].notes)
        return pieces

    def mixture(self, keys: int, random: Generator) -> list[Piece]:
        pieces = [p for kind in SHARES for p in self.draw(kind, SHARES[kind] * keys, random)]
        return [pieces[index] for index in random.permutation(len(pieces))]

    def _one(self, kind: str, random: Generator) -> Piece:
        if kind == "sequenced songs":
            return sequenced(self.songs[random.integers(len(self.songs))], random)
        if kind == "introductions":
            return loosened(sequenced(self._introduction(random), random), random)
        if kind == "arranged tunes":
            notes = self._excerpt(random.choice(["songs", "lieder", "hymns"]), random).notes
            tune = notes[notes["melody"]][:_TUNE_KEYS]
            return performed(arranged(tune, random.choice(STYLES), random), random)
        # Scores that give no tempo are stored at 120, which is fast for most of them.
        return performed(self._excerpt(kind, random), random, slower=0.2 * (kind != "songs"))

    def _introduction(self, random: Generator) -> Piece:
        while True:
            song = self.songs[random.integers(len(self.songs))]
            notes = song.notes[: min(song.notes["melody"].argmax(), _EXCERPT_KEYS)]
            if len(notes) >= 48:
                return with_outline(Piece(notes, song.pedal))

    def _excerpt(self, corpus: str, random: Generator) -> Piece:
        while True:
            passage = self._passages[corpus][random.integers(len(self._passages[corpus]))]
            start = random.integers(max(len(passage.notes) - _EXCERPT_KEYS, 0) + 1)
            notes = passage.notes[start : start + _EXCERPT_KEYS]
            if notes["melody"].sum() >= 16:
                return Piece(notes, passage.pedal)
