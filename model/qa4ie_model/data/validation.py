"""Formats pydantic's validation errors for corpus rows, recipes and settings."""

from pydantic import ValidationError

_EXPECTED_TYPES = {
    "bool_type": "true or false",
    "dataclass_type": "a table",
    "float_type": "a number",
    "int_type": "an integer",
    "list_type": "a list",
    "model_type": "a JSON object",
    "string_type": "a string",
    "tuple_type": "a list",
}


def format_validation_error(error: ValidationError, root_name: str) -> str:
    """Describe the first error in one line that names the field and its value.

    Args:
        error: The error that pydantic raised.
        root_name: The name to use when the error concerns the whole input and not a field.

    Returns:
        A message such as `entities[0].kb_id must be a string, not 7`.
    """
    detail = error.errors()[0]
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in detail["loc"])
    field = path.removeprefix(".") or root_name
    match detail["type"]:
        case "missing":
            return f"the field {field!r} is missing"
        case "extra_forbidden" | "unexpected_keyword_argument":
            return f"the field {field!r} is unknown"
        case "value_error":
            return f"{field}: {detail['ctx']['error']}"
        case error_type:
            expected = _EXPECTED_TYPES.get(error_type) or detail["msg"].removeprefix("Input should be ")
            return f"{field} must be {expected}, not {detail['input']!r:.80}"
