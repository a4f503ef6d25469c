"""python -m arrange_cli.training.harmony LABELLED CORPUS JOB OUT

Trains one of the harmony networks. LABELLED holds NUMBER.mid with its chords and keys in NUMBER.json, and CORPUS is a
packed corpus. `chords` listens with the shipped key network, and `harmonizing` with the shipped chord network too.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import safetensors.numpy

from arrange_cli.analysis.keys import heard_keys
from arrange_cli.errors import ArrangeError
from arrange_cli.files.atomic import write_atomically
from arrange_cli.training.corpus import Record
from arrange_cli.training.harmony.chords import train_chords
from arrange_cli.training.harmony.fitting import Weights
from arrange_cli.training.harmony.harmonizing import train_harmonizing, with_heard_chords
from arrange_cli.training.harmony.keys import train_keys
from arrange_cli.training.harmony.songs import Study, corpus_records, corpus_studies, labelled_studies, with_sung_tune

STEPS = {"keys": 4200, "chords": 4000, "harmonizing": 1200}
BANDS, SCORES = {"lakh"}, {"classical", "quartets"}


def _with_heard_keys(studies: Sequence[Study]) -> list[Study]:
    return [replace(study, keys=heard_keys(study.notes, study.bar_edges)) for study in studies]


def train(job: str, labelled: Sequence[Study], records: Sequence[Record], steps: int) -> Weights:
    if job == "keys":
        return train_keys(labelled, corpus_studies(records, BANDS, 2800) + corpus_studies(records, SCORES, 1700), steps)
    if job == "chords":
        others = corpus_studies(records, BANDS, 1400) + corpus_studies(records, SCORES, 850)
        return train_chords(_with_heard_keys(labelled), _with_heard_keys(others), steps)
    copies = {Path(record.name).stem: record for record in records if record.source == "pop909"}
    sung = [with_sung_tune(study, copies[study.name]) for study in labelled if study.keys and study.name in copies]
    marked = [record for record in records if record.melody_marked]
    others = corpus_studies(marked, BANDS, 2000) + corpus_studies(records, {"lieder"}, 1400)
    heard = [with_heard_chords(study) for study in _with_heard_keys(others)]
    return train_harmonizing([study for study in sung if study], heard, steps)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("job", choices=STEPS)
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int)
    given = parser.parse_args(arguments)
    try:
        if given.out.exists() or not given.out.parent.is_dir():
            raise ArrangeError(f"cannot write {given.out}: name a new file in a folder that exists")
        records = corpus_records(given.corpus)
        weights = train(given.job, labelled_studies(given.labelled), records, given.steps or STEPS[given.job])
        write_atomically(given.out, safetensors.numpy.save(weights))
    except ArrangeError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
