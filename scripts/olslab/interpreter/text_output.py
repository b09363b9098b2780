"""The text that consecutive calls of cat() print."""

import re
from dataclasses import dataclass

from olslab.errors import OlslabError
from olslab.r.output.numbers import format_numbers
from olslab.r.output.printout import PrintedNumber, PrintedText, Printout, PrintoutCell

MAX_TEXT_ITEM_COUNT = 200_000
MAX_TEXT_LENGTH = 10_000_000


@dataclass
class ConcatenatedText:
    """A print method for strings and numbers that follow each other with no separator."""

    items: list[str | float]
    appended_length: int = 0

    @property
    def ends_in_word(self) -> bool:
        last_item = next((item for item in reversed(self.items) if item != ""), "")
        return not isinstance(last_item, str) or last_item[-1:].isalnum()

    def extend_text(self, following: ConcatenatedText) -> None:
        self.items += following.items
        self.appended_length += sum(len(str(item)) for item in following.items)
        if len(self.items) > MAX_TEXT_ITEM_COUNT or self.appended_length > MAX_TEXT_LENGTH:
            raise OlslabError(
                f"the limit for printed text is {MAX_TEXT_ITEM_COUNT} items "
                f"and {MAX_TEXT_LENGTH} characters"
            )

    def __call__(self, digits: int) -> Printout:
        items = [item for item in self.items if item != ""]
        cells: list[PrintoutCell] = []
        text = ""
        for index, item in enumerate(items):
            next_text = "".join(map(str, items[index + 1 : index + 3]))
            if isinstance(item, str):
                text += item
            elif re.search(r"[-<\w.]\Z|< \Z", text[-2:]) or re.match(r"[-.,]?\d", next_text):
                text += format_numbers([item], digits)[0]  # it merges with an adjacent token
            else:
                cells += [text, PrintedNumber(item, digits)]
                text = ""
        return [PrintedText([*cells, text])]
