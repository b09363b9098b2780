"""Highlight Python and R code as HTML."""

from functools import cache, lru_cache
from html import escape

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, String

CODE_LANGUAGES = {"python": "Python", "r": "R"}  # display names by fence language
_CSS_CLASSES = {
    Comment: "comment",
    String: "string",
    Number: "number",
    Keyword: "keyword",
    Name.Builtin: "function",
    Name.Function: "function",
}


@lru_cache(maxsize=512)
def highlight_code(code: str, language: str) -> str:
    """Return HTML whose text is `code`. Only the languages in `CODE_LANGUAGES` get spans."""
    if language not in CODE_LANGUAGES:
        return escape(code, quote=False)
    parts = []
    for token_type, text in _get_lexer(language).get_tokens(code):
        ancestors = token_type.split()
        css_class = next((name for base, name in _CSS_CLASSES.items() if base in ancestors), None)
        html = escape(text, quote=False)
        parts.append(f'<span class="{css_class}">{html}</span>' if css_class else html)
    return "".join(parts)


@cache
def _get_lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, stripnl=False, ensurenl=False)
