"""The `olslab init` command."""

import random
import re
from pathlib import Path

import click

from olslab.errors import ConfigError
from olslab.paths import WORKFLOW_DIRECTORY

# A student who guesses a class's seed can build its keys, and could try every 31-bit number.
SEED_RANGE = (10**14, 10**15)
_CLASS_SEED = re.compile(rb"^(#? +seed: )\d+", re.MULTILINE)


@click.command()
@click.argument("directory", metavar="[DIR]", type=Path, default=".")
@click.option("--course", "is_course", is_flag=True, help="A semester of lessons and homework.")
@click.option("--seed", type=int, help="Fixes the classes' seeds. Default: drawn at random.")
def init(directory: Path, is_course: bool, seed: int | None) -> None:
    """Write a starter config.yaml."""
    config_path = write_starter_config(directory, is_course, seed)
    command = "olslab run" if directory == Path() else f"olslab run {config_path}"
    print(f"Wrote {config_path}. Build it with: {command}")


def write_starter_config(directory: Path, is_course: bool = False, seed: int | None = None) -> Path:
    """Create `directory`/config.yaml. An existing file is never overwritten."""
    names = ["course_lessons.yaml", "course_homework.yaml"] if is_course else ["starter.yaml"]
    content = b"\n".join((WORKFLOW_DIRECTORY / "examples" / name).read_bytes() for name in names)
    generator = random.SystemRandom() if seed is None else random.Random(seed)
    content = _CLASS_SEED.sub(
        lambda match: b"%s%d" % (match[1], generator.randrange(*SEED_RANGE)), content
    )
    config_path = directory / "config.yaml"
    directory.mkdir(parents=True, exist_ok=True)
    try:
        with config_path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        raise ConfigError(f"{config_path} exists already, and was not modified.") from None
    return config_path
