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
LEFT_OUT = {  # sections that are the same for every scikit-learn estimator
    "X : array-like of shape (n_rows, n_features)\n    Rows with the features seen in `fit`.",
    "self",
}
PAGES_WITH_EVERY_METHOD = ("AutoAECOCClassifier", "AECOCClassifier")
PAGE_OF_SHARED_METHODS = next(Path(__file__).parent.glob("*_AECOCClassifier.ipynb")).name
FIRST_METHODS = ["from_estimator", "fit", "partial_fit", "predict", "predict_proba", "transform"]


def escape(text: str) -> str:
    return re.sub(r"""([*"'\[\]])""", r"\\\1", text)


def entries(body: str, owner: str | None) -> str:
    """Format a numpydoc section as a list. With an `owner`, each name gets an anchor."""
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
    """Format a doctest as code that can be copied, with its results as comments."""
    steps = doctest.DocTestParser().get_examples(body)
    code = "".join(step.source + textwrap.indent(step.want, "# ") for step in steps)
    return f"```python\n{code}```"


def signature(name: str, function: Callable) -> str:
    """Format a call without its annotations, wrapped between arguments."""
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    lines = [f"{name}("]
    for part in re.split(r"(?<=,) (?=[a-zA-Z*])", str(inspect.Signature(bare))[1:]):
        if len(lines[-1]) + len(part) > SIGNATURE_WIDTH:
            lines.append("   ")
        lines[-1] += part if lines[-1].endswith("(") else f" {part}"
    return "```python\n" + "\n".join(lines) + "\n```"


def describe(name: str, item: Callable, title_form: str = "**{}**") -> Iterator[str]:
    """Yield the signature, the summary, the example, and then the docstring's other sections."""
    summary, *rest = SECTION_TITLE.split(inspect.getdoc(item))
    sections = dict(zip(rest[::2], rest[1::2], strict=True))
    yield from (signature(name, item), summary)
    if "Examples" in sections:
        yield from (title_form.format("Example"), example(sections.pop("Examples")))
    for title, body in sections.items():
        is_searched = title != "Returns"
        yield from (title_form.format(title), entries(body, name if is_searched else None))


def describe_method(name: str, method: Callable) -> Iterator[str]:
    """Yield a method's signature, summary, link to its source, and the sections of its own."""
    summary, *rest = SECTION_TITLE.split(inspect.getdoc(method))
    sections = {title: body.strip() for title, body in zip(rest[::2], rest[1::2], strict=True)}
    source = f" [Source]({source_address(method)})."
    yield from (signature(name, method), summary.strip() + source)
    for title, body in sections.items():
        if title == "Examples":
            yield from ("**Example**", example(body))
        elif body not in LEFT_OUT:
            yield from (f"**{title}**", entries(body, name if title == "Parameters" else None))


def methods(item: Callable) -> list[tuple[str, Callable]]:
    """Return a class's public methods that this package defines, the most used first."""
    members = inspect.getmembers(item, inspect.isroutine) if inspect.isclass(item) else []
    ours = {
        name: method
        for name, method in members
        if not name.startswith("_") and method.__module__.startswith("aecoc_nb")
    }
    return [(name, ours[name]) for name in dict.fromkeys([*FIRST_METHODS, *ours]) if name in ours]


def source_file(item: Callable) -> str:
    """Return the path, from the project's root, of the notebook or plain module that defines `item`."""
    module = Path(*item.__module__.split(".")).with_suffix(".py")
    text = Path(import_module(item.__module__).__file__).read_text("utf-8")
    header = re.search(r"File to edit: [./]*(nbs/\S+\.ipynb)", text)
    return header[1] if header else module.as_posix()


def source_address(item: Callable) -> str:
    """Return a link to a definition. On the site, tools/finish_site.py puts its anchor there."""
    path = f"../../{source_file(item)}".replace("../nbs/", "")
    return f"{path}#source-{item.__qualname__}"


def source_line(module_name: str, item: Callable) -> str:
    """Return a sentence that says where to import a name from, and links to its source."""
    return f"In `{module_name}`. Source: [`{source_file(item)}`]({source_address(item)})."


def is_described_elsewhere(owner_name: str, method_name: str, method: Callable) -> bool:
    """Return whether AECOCClassifier's page has this very method, and this page need not repeat it."""
    theirs = getattr(import_module("aecoc_nb").AECOCClassifier, method_name, None)
    is_same = theirs is not None and inspect.getdoc(theirs) == inspect.getdoc(method)
    return is_same and method_name != "fit" and owner_name not in PAGES_WITH_EVERY_METHOD


def estimator(name: str) -> Markdown:
    """Return an estimator's page: a section for each of its own methods, then the shared ones."""
    item = getattr(import_module("aecoc_nb"), name)
    parts, shared = [source_line("aecoc_nb", item), *describe(name, item, "## {}")], []
    for method_name, method in methods(item):
        if is_described_elsewhere(name, method_name, method):
            entry = f"[`{method_name}`]({PAGE_OF_SHARED_METHODS}#{method_name})"
            shared.append(f"- {entry} ([source]({source_address(method)}))")
        else:
            parts += [f"## {method_name}", *describe_method(f"{name}.{method_name}", method)]
    if shared:
        parts += ["## Shared methods", "These work as in `AECOCClassifier`.", "\n".join(shared)]
    return Markdown("\n\n".join(parts))


def members(module_name: str, *names: str) -> Markdown:
    """Return a section for each of `names`, or else for all that the module offers."""
    module = import_module(module_name)
    parts = []
    for name in names or module.__all__:
        item = getattr(module, name)
        parts += [f"## {name}", source_line(module_name, item), *describe(name, item)]
        for method_name, method in methods(item):
            full_name = f"{name}.{method_name}"
            parts += [f"### {full_name}", *describe_method(full_name, method)]
    return Markdown("\n\n".join(parts))
