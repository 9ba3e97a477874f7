"""A job with the user's files that it needs, for a machine that has none of them."""

import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from easthaven_agents.internal import Option
from easthaven_env.internal import InputError, write_atomically
from easthaven_evaluation.referee import Job

MOST_BYTES = 1_000_000_000


@dataclass(frozen=True)
class Bundle:
    """Files keep their places relative to each other, to the working folder and to `sys.path`."""

    job: Job
    files: dict[Path, bytes]
    working_folder: Path
    search_path: list[Path]

    @classmethod
    def pack(cls, job: Job, files: list[Path]) -> "Bundle":
        if sum(file.stat().st_size for file in files) > MOST_BYTES:
            raise InputError(f"the agents' files are past the limit of {MOST_BYTES / 1e9:g} GB")
        folders = [Path.cwd(), *(_normal(Path(entry)) for entry in sys.path)]
        return cls(
            job,
            {file: file.read_bytes() for file in files},
            Path.cwd(),
            [folder for folder in folders if any(file.is_relative_to(folder) for file in files)],
        )

    def unpack(self, root: Path) -> tuple[Job, Path, list[Path]]:
        """Write the files under `root`. Gives the job, working folder and search path there."""

        def copy_of(path: Path) -> Path:
            return root.joinpath(*_normal(path).parts[1:])

        def moved(value: Option) -> Option:
            named = isinstance(value, str) and Path(value).is_absolute()
            return str(copy) if named and (copy := copy_of(Path(str(value)))).exists() else value

        copy_of(self.working_folder).mkdir(parents=True, exist_ok=True)
        for path, content in self.files.items():
            copy_of(path).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(copy_of(path), content)  # another worker may be reading it
        players = tuple(
            replace(
                spec,
                path=spec.path and copy_of(spec.path),
                options={key: moved(value) for key, value in spec.options.items()},
            )
            for spec in self.job.specs
        )
        job = replace(self.job, players=players)
        return job, copy_of(self.working_folder), [*map(copy_of, self.search_path)]


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))
