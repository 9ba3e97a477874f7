"""Builds the manual as a site. A broken link or anchor fails, as does an undocumented public name.

`make docs` runs it, and zensical.toml has the navigation.
"""

import ast
import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe

ROOT = Path(__file__).resolve().parents[1]
MANUAL, LINKS = ROOT / "build/manual", ROOT / "build/packages"
LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#]+")  # the file of a link
UNSEARCHED = "---\nsearch:\n  exclude: true\n---\n"


class Docstrings(griffe.Extension):
    """A method that overrides one of ours takes its docstring, and a setting takes its help."""

    def on_attribute_instance(self, *, attr: griffe.Attribute, **_: Any) -> None:
        if isinstance(attr.value, griffe.ExprCall) and str(attr.value.function) == "setting":
            attr.value, _values, help_text = attr.value.arguments[:3]
            attr.docstring = griffe.Docstring(ast.literal_eval(str(help_text)), parent=attr)

    def on_class(self, *, cls: griffe.Class, **_: Any) -> None:
        for name, member in cls.members.items():
            for base in cls.mro():
                if not member.docstring and name in base.members:
                    member.docstring = base.members[name].docstring


def undocumented(module: griffe.Module) -> Iterator[str]:
    """Among its exports, and their public methods and properties."""
    sections = module.docstring.parse("google") if module.docstring else []
    constants = {each.name for s in sections if s.kind == "attributes" for each in s.value}
    for name in sorted(set(module.exports) - constants):
        exported = module[name]
        members = exported.all_members.values() if exported.is_class else []
        methods = [m for m in members if m.is_function or "property" in m.labels]
        for each in exported, *methods:
            if not each.name.startswith("_") and not each.docstring:
                yield each.path


def check_reference() -> None:
    loader = griffe.GriffeLoader(
        search_paths=[LINKS, ROOT], extensions=griffe.load_extensions(Docstrings)
    )
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    packages = [loader.load(name) for name in project["tool"]["setuptools"]["package-dir"]]
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    listed = re.findall(r"^::: (\S+)", reference, re.M)
    faults = [f"docs/reference.md lacks {p.name}" for p in packages if p.name not in listed]
    for name in listed:
        module = loader.modules_collection[name]
        faults += [f"{path} has no docstring" for path in undocumented(module)]
    if faults:
        sys.exit("\n".join(faults))


def gather(file: Path) -> None:
    """Copy a page and all that it links to, in their places. Python files become pages."""
    name = file.relative_to(ROOT)
    copy = MANUAL / as_page(name.as_posix())
    if copy.exists():
        return
    copy.parent.mkdir(parents=True, exist_ok=True)
    if file.suffix == ".md":
        text = file.read_text(encoding="utf-8")
        copy.write_text(LINK.sub(lambda link: as_page(link[0]), text), encoding="utf-8")
        for link in LINK.findall(text):
            if not (target := (file.parent / link).resolve()).is_file():
                sys.exit(f"{name} links to {link}, which is no file")
            gather(target)
    elif file.suffix == ".py":
        code = file.read_text(encoding="utf-8")
        copy.write_text(f"{UNSEARCHED}# `{name}`\n\n````python\n{code}````\n", encoding="utf-8")
    else:
        shutil.copy(file, copy)


def as_page(path: str) -> str:
    return f"{path}.md" if path.endswith(".py") else path


if __name__ == "__main__":
    check_reference()
    shutil.rmtree(MANUAL, ignore_errors=True)
    for page in ROOT / "README.md", *ROOT.glob("docs/*.md"):
        gather(page)
    build = [sys.executable, "-m", "zensical", "build", "--clean", "--strict"]
    sys.exit(subprocess.call(build, cwd=ROOT))
