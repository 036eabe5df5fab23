"""The numbers that libclang gives to kinds of nodes, types and operators."""

from enum import IntEnum


class Kind(IntEnum):
    UNEXPOSED_DECLARATION = 1  # also a structured binding, and each of its names
    STRUCT = 2
    UNION = 3
    CLASS = 4
    FIELD = 6
    ENUMERATOR = 7
    FUNCTION = 8
    VARIABLE = 9
    PARAMETER = 10
    TYPEDEF = 20
    METHOD = 21
    NAMESPACE = 22
    LINKAGE_BLOCK = 23
    CONSTRUCTOR = 24
    DESTRUCTOR = 25
    CONVERSION = 26
    TYPE_PARAMETER = 27
    VALUE_PARAMETER = 28
    TEMPLATE_PARAMETER = 29
    FUNCTION_TEMPLATE = 30
    CLASS_TEMPLATE = 31
    PARTIAL_SPECIALIZATION = 32
    TYPE_NAME = 43
    TEMPLATE_NAME = 45
    BASE = 44
    MEMBER_NAME = 47
    OVERLOADED_NAME = 49
    CAPTURE = 50

    UNEXPOSED = 100  # implicit conversions, temporaries, default arguments, what clang could not type, and more
    NAME = 101
    MEMBER = 102
    CALL = 103
    INTEGER = 106
    FLOAT = 107
    STRING = 109
    CHARACTER = 110
    PARENTHESES = 111
    UNARY = 112
    SUBSCRIPT = 113
    BINARY = 114
    COMPOUND_ASSIGNMENT = 115
    CONDITIONAL = 116
    C_CAST = 117
    COMPOUND_LITERAL = 118
    INITIALIZER_LIST = 119
    STATEMENT_EXPRESSION = 121
    GNU_NULL = 123
    STATIC_CAST = 124
    DYNAMIC_CAST = 125
    REINTERPRET_CAST = 126
    CONST_CAST = 127
    FUNCTIONAL_CAST = 128
    BOOLEAN = 130
    NULL_POINTER = 131
    THIS = 132
    THROW = 133
    NEW = 134
    DELETE = 135
    SIZEOF = 136
    LAMBDA = 144
    PARENTHESIZED_LIST = 155

    UNEXPOSED_STATEMENT = 200  # one with attributes
    LABEL = 201
    BLOCK = 202
    CASE = 203
    DEFAULT = 204
    IF = 205
    SWITCH = 206
    WHILE = 207
    DO = 208
    FOR = 209
    GOTO = 210
    CONTINUE = 212
    BREAK = 213
    RETURN = 214
    CATCH = 223
    TRY = 224
    RANGE_FOR = 225
    EMPTY = 230
    DECLARATIONS = 231

    UNEXPOSED_ATTRIBUTE = 400
    FRIEND = 603


INVALID_KINDS = range(70, 74)
EXPRESSIONS = range(100, 200)
METHODS = frozenset({Kind.METHOD, Kind.CONSTRUCTOR, Kind.DESTRUCTOR, Kind.CONVERSION})
FUNCTIONS = METHODS | {Kind.FUNCTION, Kind.FUNCTION_TEMPLATE}
CLASS_TEMPLATES = frozenset({Kind.CLASS_TEMPLATE, Kind.PARTIAL_SPECIALIZATION})
CLASSES = CLASS_TEMPLATES | {Kind.STRUCT, Kind.UNION, Kind.CLASS}
CASTS = frozenset({Kind.C_CAST, *range(Kind.STATIC_CAST, Kind.FUNCTIONAL_CAST + 1)})


class TypeKind(IntEnum):
    NONE = 0
    UNEXPOSED = 1
    VOID = 2
    BOOL = 3
    CHAR = 13
    NULL_POINTER = 24
    COMPLEX = 100
    POINTER = 101
    RVALUE_REFERENCE = 104
    RECORD = 105
    ENUM = 106
    FIXED_ARRAY = 112
    VARIABLE_ARRAY = 115
    MEMBER_POINTER = 117
    ATOMIC = 177


UNSIGNED_TYPES = range(3, 13)
SIGNED_TYPES = range(13, 21)
FLOATING_TYPES = (21, 22, 23, 30, 31, 32)
OTHER_ADDRESSES = (TypeKind.NULL_POINTER, TypeKind.MEMBER_POINTER)
REFERENCE_TYPES = (103, 104)
FUNCTION_TYPES = (110, 111)
ARRAY_TYPES = (112, 114, 115, 116)

BINARY_OPERATORS = "? .* ->* * / % + - << >> <=> < > <= >= == != & ^ | && || = *= /= %= += -= <<= >>= &= ^= |= ,"
UNARY_OPERATORS = "? x++ x-- ++ -- & * + - ~ ! __real __imag __extension__ co_await"
TEMPLATE_PARAMETERS = (Kind.TYPE_PARAMETER, Kind.VALUE_PARAMETER, Kind.TEMPLATE_PARAMETER)
