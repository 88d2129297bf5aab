"""Any sequence of runs, corrections, renamings, copies and kills leaves a results folder true."""

import os
import shutil
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import tifffile
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import cellgauge as cg
from cellgauge.study.experiment import segment_files
from tests.study.experiment.plates import RECIPE, WIDER, save, squares

NAMES = st.sampled_from(["a.tif", "b.tif", "c.tif", "sub/a.tif"])
RECIPES = st.sampled_from([RECIPE, WIDER])
segment = partial(segment_files, workers=1, conditions="none")


class Killed(BaseException):
    pass


class Experiment(RuleBasedStateMachine):
    """Each image has a brightness of its own, by which the model knows it under any name."""

    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.root = Path(self.scratch.name, "0")
        self.brightness, self.serial = {}, 0
        #: The image behind each mask's place after the last whole run, and each one's correction.
        self.shown, self.corrections = {}, {}
        self.is_edited = False

    def teardown(self):
        self.scratch.cleanup()

    @property
    def images(self):
        return self.root / "images"

    @property
    def out(self):
        return self.root / "out"

    @initialize()
    def start(self):
        for name in ("a.tif", "b.tif"):
            self.add_or_replace_image(name)
        self.run(RECIPE)

    @rule(name=NAMES)
    def add_or_replace_image(self, name):
        self.serial += 1
        self.brightness[name] = 200 + self.serial
        save(self.images / name, squares(2 + self.serial % 5, self.brightness[name]))

    @rule(name=NAMES)
    def delete_image(self, name):
        if name in self.brightness and len(self.brightness) > 1:
            (self.images / name).unlink()
            del self.brightness[name]

    @rule(old=NAMES, new=NAMES)
    def rename_or_swap_images(self, old, new):
        if old == new or old not in self.brightness:
            return
        (self.images / new).parent.mkdir(exist_ok=True)
        (self.images / old).rename(self.root / "held")
        held = self.brightness.pop(old)
        if new in self.brightness:
            (self.images / new).rename(self.images / old)
            self.brightness[old] = self.brightness[new]
        (self.root / "held").rename(self.images / new)
        self.brightness[new] = held

    @rule(name=NAMES)
    def correct(self, name):
        if name in self.shown and (self.out / name).exists():
            self.serial += 1
            mask = tifffile.imread(self.out / name)
            mask[:3, :3] = 100 + self.serial
            tifffile.imwrite(self.out / name, mask)
            self.corrections[self.shown[name]] = (self.out / name).read_bytes()
            self.is_edited = True

    @rule(name=NAMES)
    def delete_mask(self, name):
        if name in self.shown and (self.out / name).exists():
            (self.out / name).unlink()
            self.corrections.pop(self.shown[name], None)
            self.is_edited = True

    @rule()
    def copy_experiment(self):
        self.serial += 1
        copy = self.root.with_name(str(self.serial))
        self.root = shutil.copytree(self.root, copy, copy_function=shutil.copy)

    @rule(recipe=RECIPES)
    def run(self, recipe):
        run = segment(recipe, self.images, self.out)
        failed = {failure.name for failure in run.failures}
        # Only another image's correction may stand in an image's way.
        assert {(self.out / name).read_bytes() for name in failed} <= {*self.corrections.values()}
        self.shown = {n: value for n, value in self.brightness.items() if n not in failed}
        if not self.shown:
            return
        self.is_edited = False
        table = pd.read_csv(self.out / "measurements.csv")
        assert table.groupby("image").max_intensity.max().to_dict() == self.shown
        assert cg.Recipe.load(self.out / "recipe.json") == recipe
        for name, image in self.shown.items():
            if image in self.corrections:
                assert (self.out / name).read_bytes() == self.corrections[image]

    @rule(recipe=RECIPES, name=NAMES)
    def run_one_image(self, recipe, name):
        if name in self.brightness and "/" not in name:
            with suppress(cg.InputError):
                segment(recipe, self.images / name, self.out)
            self.shown = {}

    @rule(recipe=RECIPES, steps=st.integers(0, 30))
    def cancel_run(self, recipe, steps):
        asked = iter(range(steps * 3))
        with suppress(cg.Cancelled):
            segment(recipe, self.images, self.out, cancel=lambda: next(asked, None) is None)
        self.shown = {}

    @rule(recipe=RECIPES, steps=st.integers(0, 50))
    def kill_run(self, recipe, steps):
        """After so many changes to the disk, none succeeds, so no handler can clean up."""
        left = iter(range(steps))

        def dying(call):
            def change(path, *rest, **options):
                if Path(path).name != "lock" and next(left, None) is None:
                    raise Killed
                return call(path, *rest, **options)

            return change

        calls = {name: dying(getattr(os, name)) for name in ("replace", "unlink")}
        with patch.multiple(os, **calls), suppress(Killed):
            segment(recipe, self.images, self.out)
        self.shown = {}

    @invariant()
    def no_correction_is_lost(self):
        masks = {path.read_bytes() for path in self.out.rglob("*.tif")}
        assert set(self.corrections.values()) <= masks

    @invariant()
    def tables_agree_with_the_masks(self):
        if not self.is_edited and (self.out / "measurements.csv").exists():
            table = pd.read_csv(self.out / "measurements.csv")
            masks = {name: tifffile.imread(self.out / name) for name in self.uncorrected_masks()}
            masks |= {name: tifffile.imread(self.out / name) for name in set(table.image)}
            areas = {name: np.count_nonzero(mask) for name, mask in masks.items()}
            assert table.groupby("image").area.sum().to_dict() == areas

    @invariant()
    def the_recipe_made_every_uncorrected_mask(self):
        if (self.out / "recipe.json").exists():
            expected = np.count_nonzero(cg.Recipe.load(self.out / "recipe.json").run(squares(1)))
            for name in self.uncorrected_masks():
                assert np.count_nonzero(tifffile.imread(self.out / name) == 1) == expected

    def uncorrected_masks(self):
        names = ("a.tif", "b.tif", "c.tif", "sub/a.tif")
        present = (name for name in names if (self.out / name).exists())
        return [name for name in present if not tifffile.imread(self.out / name)[0, 0]]


TestExperiment = Experiment.TestCase
TestExperiment.settings = settings(max_examples=25, stateful_step_count=20)
