"""The plural of the noun that names a row. No rule of spelling holds for every noun."""

_REGULAR_NOUNS = """adult animal athlete bank bird book car case cat cell chick client course cow
    customer day department district doctor dog driver employee eruption experiment farm field
    film firm flight flower game home hospital hour house household individual infant island item
    job lake loom machine measurement month mother observation order pair participant patient
    penguin pig plant player plot product professor province pupil quarter rat record region
    respondent river row run sample school season shop site song specimen state station store
    student subject teacher team town tree trial unit user village visit volunteer voter week
    wine worker year"""
_OTHER_PAIRS = """baby/babies batch/batches box/boxes business/businesses child/children city/cities
    class/classes company/companies country/countries county/counties family/families fish/fish
    leaf/leaves lorry/lorries man/men match/matches mouse/mice person/people sheep/sheep
    species/species study/studies university/universities woman/women"""
_PLURAL_BY_SINGULAR = {noun: f"{noun}s" for noun in _REGULAR_NOUNS.split()} | {
    pair.partition("/")[0]: pair.partition("/")[2] for pair in _OTHER_PAIRS.split()
}


def get_plural(singular: str) -> str:
    """Return the listed plural of the last word, or else a phrase such as "cactus cases"."""
    modifiers, separator, noun = singular.rpartition(" ")
    return modifiers + separator + _PLURAL_BY_SINGULAR.get(noun, f"{noun} cases")
