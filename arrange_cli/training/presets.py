"""The presets, and the settings of a run that follow from one and from the user's options."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from arrange_cli.errors import ArrangeError
from arrange_cli.model.checkpoint import Config
from arrange_cli.training.examples.excerpt import Method

SCRATCH, SHIPPED = "random weights", "the shipped weights"
CPU_BATCH = 2  # in place of a preset's batch that was meant for a GPU


@dataclass(frozen=True)
class Optimizer:
    muon: bool  # for the blocks' matrices, with AdamW for the rest; if not, AdamW throughout
    rate: float
    warmup: int  # steps, and at most a tenth of the run
    floor: float  # the rate at the end, as a share of its peak
    cosine: bool = False  # if not, it falls in a straight line
    weight_decay: float = 0.1


@dataclass(frozen=True)
class Settings:
    """All that decides what a run learns. It resumes only with the same."""

    optimizer: Optimizer
    tasks: dict[str, float]  # each one's share of the rows
    batch: int  # rows a step, over all processes
    steps: int | None = None
    minutes: float | None = None
    epochs: float | None = None  # gives `steps` once the corpus is known
    length: int = 2048
    size: Config = field(default_factory=Config)  # of a model that starts from random weights
    method: Method = field(default_factory=Method)
    stage: str = ""
    preset: str = ""
    init: str = SCRATCH
    seed: int = 0
    data: str = ""  # a digest of the songs' files

    def progress(self, steps: int, seconds: float) -> float:
        """The share of the run that is done, by whichever of its bounds is nearer."""
        return min(1, max(steps / (self.steps or math.inf), seconds / 60 / (self.minutes or math.inf)))

    def rate_factor(self, step: int, seconds: float) -> float:
        optimizer, done = self.optimizer, self.progress(step, seconds)
        rising = min(1, max((step + 1) / optimizer.warmup, 10 * self.progress(step + 1, seconds)))
        left = (1 + math.cos(math.pi * done)) / 2 if optimizer.cosine else 1 - done
        return rising * (optimizer.floor + (1 - optimizer.floor) * left)

    def for_corpus(self, digest: str, notes: int) -> Settings:
        if self.epochs is None or self.steps or self.minutes:
            return replace(self, data=digest, epochs=None)
        # About what a note takes in plain text, or in a content and a target for each task.
        tokens_a_note = 4.5 * len(self.tasks) if self.stage == "finetune" else 4 if self.method.remi_plus else 2.8
        steps = math.ceil(self.epochs * notes * tokens_a_note / (self.batch * self.length))
        return replace(self, data=digest, steps=steps)


_PLAIN = {"plain": 1.0}
_PAPER_TASKS = {"band": 1.0, "piano": 1.0, "drums": 1.0}
_ALL_TASKS = {"band": 0.22, "piano": 0.09, "drums": 0.14, "ensemble": 0.16, "chamber": 0.23, "solo-piano": 0.16}
_GENTLE = Optimizer(muon=False, rate=5e-5, warmup=20, floor=0.1, weight_decay=0.01)
_PAPER = Settings(
    Optimizer(muon=False, rate=5e-4, warmup=1000, floor=0, cosine=True),
    _PLAIN,
    batch=96,
    epochs=1,
    size=Config(
        hidden_size=768,
        intermediate_size=1792,
        num_hidden_layers=12,
        num_attention_heads=16,
        num_key_value_heads=16,
        head_dim=48,
    ),
    method=Method(varied=False),
)
_TINY = Settings(
    Optimizer(muon=True, rate=1e-2, warmup=5, floor=0.1),
    _PLAIN,
    batch=4,
    steps=60,
    length=512,
    size=Config(hidden_size=64, intermediate_size=128, num_hidden_layers=2, num_attention_heads=4, head_dim=16),
)
PRESETS = {
    ("default", "pretrain"): Settings(Optimizer(muon=True, rate=2e-3, warmup=100, floor=1), _PLAIN, 48, 1_217),
    ("default", "finetune"): Settings(Optimizer(muon=True, rate=2e-3, warmup=100, floor=0.005), _ALL_TASKS, 80, 20_700),
    ("paper", "pretrain"): _PAPER,
    ("paper", "finetune"): replace(
        _PAPER,
        optimizer=Optimizer(muon=False, rate=1e-4, warmup=500, floor=0, weight_decay=0.01),
        tasks=_PAPER_TASKS,
        batch=16,
        epochs=3,
    ),
    ("tiny", "pretrain"): _TINY,
    ("tiny", "finetune"): replace(_TINY, tasks=_ALL_TASKS),
    ("style", "finetune"): Settings(_GENTLE, _ALL_TASKS, batch=4, steps=100, length=1024),
}
_ABLATED_STAGE = {"no-history": "finetune", "no-voice-order": "finetune", "no-pretraining": "finetune"}
_ABLATED_STAGE |= {"remi-plus": "pretrain"}


def choose_settings(
    stage: str,
    preset: str | None = None,
    *,
    init: str | None = None,
    init_stage: str | None = None,
    ablations: Collection[str] = (),
    tasks: Collection[str] = (),
    steps: int | None = None,
    minutes: float | None = None,
    batch: int | None = None,
    rate: float | None = None,
    seed: int = 0,
    on_cpu: bool = True,
) -> Settings:
    """`init_stage` is the stage of the run that `init` names, if it names one."""
    for option, value in {"steps": steps, "minutes": minutes, "batch": batch, "rate": rate}.items():
        if value is not None and not 0 < value < math.inf:
            raise ArrangeError(f"--{option} must be a number above 0, not {value}")
    for ablation in ablations:
        if _ABLATED_STAGE[ablation] != stage:
            raise ArrangeError(f"--ablation {ablation} belongs to --stage {_ABLATED_STAGE[ablation]}")
    if init and "no-pretraining" in ablations:
        raise ArrangeError("--ablation no-pretraining starts from random weights, so it takes no --init")
    init = init or (SCRATCH if stage == "pretrain" or "no-pretraining" in ablations else SHIPPED)
    tuned = stage == "finetune" and init != SCRATCH and init_stage != "pretrain"
    preset = preset or ("style" if tuned else "default")
    if (preset, stage) not in PRESETS:
        raise ArrangeError(f"--preset {preset} has no stage {stage}")
    base = PRESETS[preset, stage]
    if unknown := [task for task in tasks if task not in base.tasks]:
        raise ArrangeError(f"no task {unknown[0]!r} in this stage and preset; choose from {', '.join(base.tasks)}")

    # A rate that suits a new model would undo a finished one.
    optimizer = _GENTLE if init == SHIPPED and preset != "paper" else base.optimizer
    if preset == "paper" and set(tasks) == {"drums"}:
        optimizer = replace(optimizer, rate=5e-5)
    return replace(
        base,
        optimizer=replace(optimizer, rate=rate or optimizer.rate),
        tasks={task: share for task, share in base.tasks.items() if task in tasks or not tasks},
        batch=batch or (CPU_BATCH if on_cpu and preset in ("default", "paper") else base.batch),
        steps=steps if steps or minutes else base.steps,
        minutes=minutes,
        method=Method(
            varied=base.method.varied,
            history="no-history" not in ablations,
            voice_order="no-voice-order" not in ablations,
            remi_plus="remi-plus" in ablations,
        ),
        stage=stage,
        preset=preset,
        init=init,
        seed=seed,
    )
