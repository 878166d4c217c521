"""How the pages of this folder turn docstrings into Markdown."""

import doctest
import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

from IPython.display import Markdown

SIGNATURE_WIDTH = 76
SECTION_TITLE = re.compile(r"\n(\w[\w ]*)\n-{3,}\n")
ENTRY = re.compile(r"^(\S.*?)(?: : (.*))?$((?:\n {4}.*)*)", re.MULTILINE)  # name, type, text
FIRST_METHODS = ["from_estimator", "fit", "partial_fit", "predict", "predict_proba", "transform"]


def escape(text: str) -> str:
    return re.sub(r"""([*"'\[\]])""", r"\\\1", text)


def entries(body: str, owner: str | None) -> str:
    """A numpydoc section as a list. With an `owner`, each name gets an anchor, for the search."""
    lines = []
    for name, kind, text in ENTRY.findall(body):
        first_word = re.search(r"\w+", name)[0]
        anchor = f' id="{owner}.{first_word}" class="api-name"' if owner else ""
        head = (
            f"<code{anchor}>{escape(name)}</code> *{escape(kind)}*" if kind else f"*{escape(name)}*"
        )
        lines.append(f"- {head}  \n  {' '.join(text.split())}".rstrip())
    return "\n".join(lines)


def example(body: str) -> str:
    """A doctest as code that can be copied, with its results as comments."""
    steps = doctest.DocTestParser().get_examples(body)
    code = "".join(step.source + textwrap.indent(step.want, "# ") for step in steps)
    return f"```python\n{code}```"


def signature(name: str, function: Callable) -> str:
    """The call, without annotations, wrapped between arguments."""
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    lines = [f"{name}("]
    for part in re.split(r"(?<=,) (?=[a-zA-Z*])", str(inspect.Signature(bare))[1:]):
        if len(lines[-1]) + len(part) > SIGNATURE_WIDTH:
            lines.append("   ")
        lines[-1] += part if lines[-1].endswith("(") else f" {part}"
    return "```python\n" + "\n".join(lines) + "\n```"


def describe(name: str, item: Callable, title_form: str = "**{}**") -> Iterator[str]:
    """The signature, the summary, the example, and then the docstring's other sections."""
    summary, *rest = SECTION_TITLE.split(inspect.getdoc(item))
    sections = dict(zip(rest[::2], rest[1::2], strict=True))
    yield from (signature(name, item), summary)
    if "Examples" in sections:
        yield from (title_form.format("Example"), example(sections.pop("Examples")))
    for title, body in sections.items():
        is_searched = title != "Returns" and "." not in name
        yield from (title_form.format(title), entries(body, name if is_searched else None))


def methods(item: Callable) -> list[tuple[str, Callable]]:
    """A class's public methods that this package defines, the most used first."""
    members = inspect.getmembers(item, inspect.isroutine) if inspect.isclass(item) else []
    ours = {
        name: method
        for name, method in members
        if not name.startswith("_") and method.__module__.startswith("aecoc_nb")
    }
    return [(name, ours[name]) for name in dict.fromkeys([*FIRST_METHODS, *ours]) if name in ours]


def source_line(module_name: str, item: Callable) -> str:
    """How to import it, and the notebook that defines it."""
    text = Path(inspect.getsourcefile(item)).read_text("utf-8")
    above = text[: re.search(rf"^(def|class) {item.__name__}\b", text, re.MULTILINE).start()]
    notebook = re.findall(r"# %% [./]*nbs/(\S+)", above)[-1]
    return f"In `{module_name}`. Source: [`nbs/{notebook}`](../{notebook})."


def estimator(name: str) -> Markdown:
    """A whole page, with a section for each method."""
    item = getattr(import_module("aecoc_nb"), name)
    parts = [source_line("aecoc_nb", item), *describe(name, item, "## {}")]
    for method_name, method in methods(item):
        parts += [f"## {method_name}", *describe(f"{name}.{method_name}", method)]
    return Markdown("\n\n".join(parts))


def members(module_name: str, *names: str) -> Markdown:
    """A section for each of `names`, or else for all that the module offers."""
    module = import_module(module_name)
    parts = []
    for name in names or module.__all__:
        item = getattr(module, name)
        parts += [f"## {name}", source_line(module_name, item), *describe(name, item)]
        for method_name, method in methods(item):
            full_name = f"{name}.{method_name}"
            parts += [f"### {full_name}", *describe(full_name, method)]
    return Markdown("\n\n".join(parts))
