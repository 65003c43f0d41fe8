import pytest

from qa4ie_model.errors import ModelError
from qa4ie_model.training.recipe import SHIPPED_RECIPE, read_recipe


@pytest.mark.parametrize("name", ["recipe.toml", "recipe-gpu.toml"])
def test_shipped_recipe_keys_map_to_fields(name, tmp_path):
    recipe = read_recipe(SHIPPED_RECIPE.with_name(name), tmp_path)
    source = recipe.stages[0].sources[8]
    assert (source.max_rows_per_relation, source.pseudo_label_threshold, source.score_bias) == (330, 0.9, 0.5)
    assert source.path == str(tmp_path / "sentences/fewrel-train.jsonl.gz")
    assert recipe.questions.zero_shot_rows == str(tmp_path / "sentences/fewrel-train.jsonl.gz")
    assert recipe.validation_size == 80


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("passes", "pases", "pases' is unknown"),
        ("lift =", "score_bias =", "score_bias' is unknown"),
        ("sparse = true", 'sparse = "false"', r"stages\[0\].sources\[1\].sparse must be true or false, not 'false'"),
        ("join = 3", "join = 0", "join must be greater than or equal to 1, not 0"),
        ('\nvalidation = "', '\n# "', "'validation' is missing"),
        ("[questions]", "[questions", "Cannot use the recipe"),
    ],
)
def test_invalid_recipe_error_names_key(old, new, message, tmp_path):
    (tmp_path / "recipe.toml").write_text(SHIPPED_RECIPE.read_text().replace(old, new))
    with pytest.raises(ModelError, match=message):
        read_recipe(tmp_path / "recipe.toml", tmp_path)
