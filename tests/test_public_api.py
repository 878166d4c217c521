"""What the last release promised still holds, and all that is public is documented."""

import argparse
import ast
import doctest
import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pytest

import aecoc_nb
from aecoc_nb._command.flags import make_parser

MODULES = ["aecoc_nb"] + [
    f"aecoc_nb.{module.name}"
    for module in pkgutil.iter_modules(aecoc_nb.__path__)
    if not module.name.startswith("_")
]
PUBLIC = {
    f"{module}.{name}": getattr(import_module(module), name)
    for module in MODULES
    for name in import_module(module).__all__
}


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([p.replace(annotation=p.empty) for p in parameters])


def surface():
    for name, item in PUBLIC.items():
        if name.count(".") == 2 and hasattr(aecoc_nb, item.__name__):
            yield name  # where saved models look for it; its signature stands at the top level
            continue
        yield f"{name}{signature(item)}"
        for member, method in (
            inspect.getmembers(item, inspect.isroutine) if inspect.isclass(item) else []
        ):
            if not member.startswith("_") and method.__module__.startswith("aecoc_nb"):
                yield f"{name}.{member}{signature(method)}"
    commands = next(a for a in make_parser()._actions if isinstance(a, argparse._SubParsersAction))
    for command, parser in commands.choices.items():
        yield from (
            f"aecoc {command} {flag}"
            for action in parser._actions
            for flag in action.option_strings
        )


RECORD = Path(__file__).with_name("public_api.txt")


def promises(lines):
    """Each name and flag, and each parameter with its default and any position."""
    for line in lines:
        name, has_signature, rest = line.partition("(")
        yield name, None
        if not has_signature:
            continue
        arguments = ast.parse(f"def f({rest}: pass").body[0].args
        defaults = [None] * (len(arguments.args) - len(arguments.defaults)) + arguments.defaults
        for position, (argument, default) in enumerate(zip(arguments.args, defaults, strict=True)):
            yield f"{name}.{argument.arg}", (position, default and ast.unparse(default))
        for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
            yield f"{name}.{argument.arg}", ("keyword", default and ast.unparse(default))


def broken(released, today):
    """The released promises that today's surface does not keep. It may add any."""
    kept = set(promises(today))
    return [name for name, terms in promises(released) if (name, terms) not in kept]


def test_only_a_change_that_could_stop_a_program_is_a_break():
    released = ["f(a, b=1, *, c=2, d=3)", "aecoc fit --seed"]
    assert broken(released, ["f(a, b=1, e=0, *, d=3, c=2)", "aecoc fit --seed", "g()"]) == []
    assert broken(released, ["f(b=1, *, c=5, d=3)"]) == ["f.a", "f.b", "f.c", "aecoc fit --seed"]


def test_every_break_is_in_the_changelog():
    newest = (RECORD.parents[1] / "CHANGELOG.md").read_text("utf-8").split("\n## ")[1]
    for name in broken(RECORD.read_text().splitlines(), surface()):
        owner, member = re.split(r"[. ]", name)[-2:]
        assert any(owner in line and member in line for line in newest.splitlines()), name


def documented():
    """Each public class and function, and each method of ours, once."""
    items = {item.__qualname__: item for item in PUBLIC.values()}
    for item in filter(inspect.isclass, PUBLIC.values()):
        for name, method in inspect.getmembers(item, inspect.isroutine):
            if not name.startswith("_") and method.__module__.startswith("aecoc_nb"):
                items[f"{item.__name__}.{name}"] = method
    return items


@pytest.mark.parametrize("name", documented())
def test_every_parameter_is_documented(name):
    item = documented()[name]
    entries = re.findall(r"^\**([\w, ]+?)(?: : .+)?\n {4}\S", inspect.getdoc(item), re.MULTILINE)
    entries = ", ".join(entries).split(", ")
    assert signature(item).parameters.keys() - {"self", *entries} == set()


@pytest.mark.parametrize("name", [name for name in documented() if "." not in name])
def test_every_name_has_an_example_that_runs(name):
    text = inspect.getdoc(documented()[name])
    examples = doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert result.attempted > 0
    assert result.failed == 0


if __name__ == "__main__":
    RECORD.write_text("\n".join(sorted(surface())) + "\n")
