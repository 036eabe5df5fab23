"""The operators that the shim performs, by their names in the syntax tree. shim/python_hooks.c has the same order."""

COMPARISONS = ("Lt", "LtE", "Eq", "NotEq", "Gt", "GtE")
_UNARY = ("USub", "UAdd", "Invert")
_BINARY = (
    "Pow",
    "Add",
    "Sub",
    "Mult",
    "MatMult",
    "Div",
    "FloorDiv",
    "Mod",
    "LShift",
    "RShift",
    "BitAnd",
    "BitOr",
    "BitXor",
)

OPERATORS = (*COMPARISONS, *_UNARY, *_BINARY, *(f"InPlace{name}" for name in _BINARY))
