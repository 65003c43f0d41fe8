"""Words that agree with an entity's sex or grammatical person."""

# Form -> (male, female, neuter).
GENDERED = {
    "he": ("he", "she", "it"),
    "him": ("him", "her", "it"),
    "his": ("his", "her", "its"),
    "son": ("son", "daughter", "child"),
    "father": ("father", "mother", "parent"),
    "brother": ("brother", "sister", "sibling"),
    "husband": ("husband", "wife", "spouse"),
    "widower": ("widower", "widow", "spouse"),
    "uncle": ("uncle", "aunt", "relative"),
    "nephew": ("nephew", "niece", "relative"),
    "chairman": ("chairman", "[chairwoman|chair|chairperson]", "chair"),
    "alumnus": ("alumnus", "alumna", "graduate"),
    "mr": ("[Mr|Mr.|Dr.]", "[Ms|Ms.|Mrs.|Dr]", ""),
}
VOICED = {"we": {"he": "we", "him": "us", "his": "our"}, "I": {"he": "I", "him": "me", "his": "my"}}


def get_agreeing_form(form: str, sex: str, voice: str = "") -> str:
    return VOICED.get(voice, {}).get(form) or GENDERED[form][{"male": 0, "female": 1, "": 2}[sex]]
