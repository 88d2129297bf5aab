"""The pages on the commands and on Python, written from their help and docstrings."""

import inspect
import re
from annotationlib import Format
from pathlib import Path

from typer.main import get_command

import cellgauge as cg
from cellgauge.cli.app import app

DOCS = Path(__file__).parents[2] / "docs"
NOTICE = "<!-- Written by scripts/pictures/reference_pages.py; edit that or the code. -->"
COMMANDS = """# Commands

Each input is a file or a folder. [The results folder](results.md) says how files pair and what
is written. Bad input ends in one sentence on stderr and exit code 1.
"""
PYTHON = """# Python

`import cellgauge as cg` imports neither Qt nor napari. Bad input raises `cg.InputError`, a
`ValueError` whose message is one plain sentence.

```python
import cellgauge as cg

image = cg.read_image("cells.tif")
reference = cg.read_labels("cells_labels.tif", shape=image.shape)

labels = cg.segment(image)
result = cg.evaluate(labels, reference)
print(result.summary.f1, result.cells[["label", "tet", "tee", "status"]].head())
cg.write_labels("cells_auto.tif", labels)
```
"""
NAMES = (
    *("segment", "split", "measure", "evaluate", "compare", "tune"),
    *("simulate", "simulate_whole_cells"),
    *("read_image", "read_labels", "write_labels", "list_images"),
    *("Recipe.create", "Recipe.load", "Recipe.save", "Recipe.run", "Recipe.apply"),
    *("Recipe.with_settings", "Recipe.with_keep", "Evaluation", "Image", "Reference"),
)


def commands_page() -> str:
    parts = [NOTICE, COMMANDS]
    for name, command in get_command(app).commands.items():
        text, _, examples = inspect.cleandoc(command.help).partition("Examples:")
        parts += [f"## {name}\n", text.strip() + "\n"]
        if examples:
            parts.append(f"```sh\n{inspect.cleandoc(examples)}\n```\n")
        parts.append("| Argument | Meaning |\n|---|---|")
        for parameter in command.params:
            is_option = parameter.opts[0].startswith("-")
            words = [", ".join(parameter.opts)] * is_option + [parameter.metavar or ""]
            shown = " ".join(words).strip() or parameter.name.upper()
            parts.append(f"| `{shown}` | {parameter.help.replace('*', '&ast;')} |")
        parts.append("")
    return "\n".join(parts)


def python_page() -> str:
    parts = [NOTICE, PYTHON]
    for name in NAMES:
        owner, _, member = name.partition(".")
        target = getattr(getattr(cg, owner), member) if member else getattr(cg, owner)
        parts.append(f"## {name}\n")
        if not inspect.isclass(target):
            signature = inspect.signature(target, annotation_format=Format.FORWARDREF)
            bare = [
                p.replace(annotation=p.empty)
                for n, p in signature.parameters.items()
                if n != "self"
            ]
            parts.append(f"`{name}{inspect.Signature(bare)}`\n")
        parts.append(_markdown(inspect.getdoc(target)))
    return "\n".join(parts)


def _markdown(docstring: str) -> str:
    """Turn numpydoc into Markdown, leaving out its examples and references."""
    text = re.sub(r":\w+:`~?(?:[\w.]+\.)?(\w+)`", r"`\1`", docstring).replace("``", "`")
    summary, *sections = re.split(r"\n+(\w[\w ]+)\n-{3,}\n", re.sub(r" \[\d\]_", "", text))
    parts = [summary + "\n"]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title in ("Examples", "References"):
            continue
        entry = r"^(\S[^\n]*?)(?: : ([^\n]*))?\n((?:    .*(?:\n|$))+)"
        parts += [f"**{title}**\n", re.sub(entry, _item, body, flags=re.MULTILINE).rstrip() + "\n"]
    return "\n".join(parts)


def _item(match: re.Match) -> str:
    name, kind, meaning = match.groups()
    return f"- `{name}`{f' ({kind})' if kind else ''}: {' '.join(meaning.split())}\n"


PAGES = {"commands.md": commands_page, "python.md": python_page}


def main() -> None:
    for name, page in PAGES.items():
        (DOCS / name).write_text(page(), encoding="utf-8")
