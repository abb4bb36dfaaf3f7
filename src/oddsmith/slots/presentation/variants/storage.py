"""Saves variants, each with its slot's settings unless those hold a function."""

from oddsmith.report.stored_values import maybe, text, texts
from oddsmith.slots.design.targets import Target
from oddsmith.slots.design.variants import StopChange, Variant, Variants
from oddsmith.slots.presentation.storage import (
    figure_from,
    figure_record,
    settings_from,
    stored_settings,
)
from oddsmith.slots.slot import Slot
from oddsmith.stats.stored import Record


def variants_record(result: Variants) -> Record:
    return {
        **{name: getattr(result, name) for name in ("name", "seed", "interrupted", "notes")},
        "variants": [
            {
                **{
                    name: getattr(each, name)
                    for name in ("title", "targets", "changes", "binding", "files")
                },
                "figures": {name: figure_record(it) for name, it in each.figures.items()},
                "settings": each.slot and stored_settings(each.slot.settings),
            }
            for each in (result.original, *result.variants)
        ],
    }


def variants_from(record: Record) -> Variants:
    original, first, *others = (
        Variant(
            title=text(each["title"]),
            figures={text(name): figure_from(it) for name, it in each["figures"].items()},
            targets={name: Target(*map(float, it)) for name, it in each["targets"].items()},
            changes=tuple(StopChange(*it) for it in each["changes"]),
            binding=texts(each["binding"]),
            files=texts(each["files"]),
            slot=each["settings"] and Slot(**settings_from(each["settings"])),
        )
        for each in record["variants"]
    )
    seed, notes = maybe(int, record["seed"]), texts(record["notes"])
    return Variants(
        text(record["name"]), original, (first, *others), seed, bool(record["interrupted"]), notes
    )


FORMATS = {"variants": (variants_record, variants_from)}
