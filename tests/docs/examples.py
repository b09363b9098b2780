"""Running a page of the manual from an empty directory, as its reader would.

| Fence                        | Is                                                  |
| ---------------------------- | --------------------------------------------------- |
| any, with `title="FILE"`     | Written to FILE                                     |
| `console`                    | Commands after `$ `, each followed by its output    |
| `pycon`                      | A doctest. A page's blocks share their variables    |
| either, with `fails`         | The commands must exit with a status other than 0   |
| either, with `tools`         | Run only by the tests that have R                   |
"""

import doctest
import re
import shlex
import subprocess
from contextlib import chdir

from markdown_it import MarkdownIt

from tests.support.workspace import REPOSITORY, Workspace

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]
OPTION_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def list_fences(page):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [token for token in tokens if token.type == "fence"]


def split_commands(fence):
    """Return each command of a `console` fence with its documented output."""
    entries = re.split(r"^\$ ", fence.content, flags=re.MULTILINE)[1:]
    return [entry.partition("\n")[::2] for entry in entries]


class PageRunner:
    def __init__(self, directory):
        self.directory = directory
        self.variables = {"__name__": "__main__"}

    def run_fence(self, fence):
        language, *attributes = shlex.split(fence.info) or [""]
        if title := re.search(r'title="(.+?)"', fence.info):
            Workspace(self.directory).write_file(title[1], fence.content)
        elif language == "console":
            for command, expected in split_commands(fence):
                output = self.run_command(command, fails="fails" in attributes)
                is_match = doctest.OutputChecker().check_output(expected, output, OPTION_FLAGS)
                assert is_match, f"$ {command}\n{output}"
        elif language == "pycon":
            self.run_doctest(fence)

    def run_command(self, command, fails):
        program, *arguments = shlex.split(command, comments=True)
        if program == "olslab":
            return Workspace(self.directory).run_olslab(*arguments, fails=fails)
        if program == "cd":
            self.directory = (self.directory / arguments[0]).resolve()
            return ""
        return subprocess.check_output(command, shell=True, cwd=self.directory, encoding="utf-8")

    def run_doctest(self, fence):
        # A blank line in Markdown is part of the output, not its end.
        source = re.sub(r"\n(?=\n+(?!>>>)[^\n])", "\n<BLANKLINE>", fence.content)
        test = doctest.DocTestParser().get_doctest(source, self.variables, "page", "", fence.map[0])
        report = []
        with chdir(self.directory):
            runner = doctest.DocTestRunner(optionflags=OPTION_FLAGS, verbose=False)
            result = runner.run(test, out=report.append, clear_globs=False)
        self.variables = test.globs
        assert not result.failed, "".join(report)
