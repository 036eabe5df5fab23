"""libclang's C interface.

The wheel's own Python binding lacks operator codes and constant evaluation, raises on kinds that it does not know,
and checks every result with further native calls, so only its library is used.
"""

from __future__ import annotations

import platform
from ctypes import (
    CDLL,
    CFUNCTYPE,
    POINTER,
    PyDLL,
    Structure,
    c_char_p,
    c_double,
    c_int,
    c_longlong,
    c_uint,
    c_ulong,
    c_void_p,
    py_object,
)
from typing import Any

from clang.cindex import conf

from rmacheck.frontends.sources import UnreadableError


class Cursor(Structure):
    _fields_ = (("kind", c_int), ("extra", c_int), ("declaration", c_void_p), ("item", c_void_p), ("unit", c_void_p))


class Type(Structure):
    _fields_ = (("kind", c_int), ("identity", c_void_p), ("unit", c_void_p))


class Place(Structure):
    _fields_ = (("sources", c_void_p), ("options", c_void_p), ("position", c_uint))


class Range(Structure):
    _fields_ = (("sources", c_void_p), ("options", c_void_p), ("start", c_uint), ("end", c_uint))


class String(Structure):
    _fields_ = (("data", c_void_p), ("flags", c_uint))


class Token(Structure):
    _fields_ = (("numbers", c_uint * 4), ("data", c_void_p))


class RangeList(Structure):
    _fields_ = (("count", c_uint), ("ranges", POINTER(Range)))


class UnsavedFile(Structure):
    _fields_ = (("name", c_char_p), ("contents", c_char_p), ("length", c_ulong))


ChildVisitor = CFUNCTYPE(c_int, Cursor, Cursor, py_object)
FieldVisitor = CFUNCTYPE(c_int, Cursor, py_object)

_OUT = c_void_p
# The result type and the parameter types of the functions that have them.
_PROTOTYPES: dict[tuple[Any, ...], str] = {
    (c_int, Cursor): "Cursor_getNumArguments Cursor_hasVarDeclGlobalStorage Cursor_hasVarDeclExternalStorage "
    "Cursor_isBitField Cursor_isDynamicCall Cursor_isAnonymousRecordDecl CXXMethod_isStatic CXXMethod_isVirtual "
    "CXXMethod_isConst CXXMethod_isDefaulted CXXMethod_isDeleted CXXConstructor_isCopyConstructor "
    "CXXConstructor_isMoveConstructor CXXConstructor_isDefaultConstructor getCursorBinaryOperatorKind "
    "getCursorUnaryOperatorKind getCursorLinkage isCursorDefinition isInvalidDeclaration isVirtualBase "
    "getCursorTLSKind getCXXAccessSpecifier getFieldDeclBitWidth Cursor_getNumTemplateArguments",
    (c_longlong, Cursor): "Cursor_getOffsetOfField getEnumConstantDeclValue",
    (c_void_p, Cursor): "Cursor_Evaluate",
    (Cursor, Cursor): "Cursor_getVarDeclInitializer getCanonicalCursor getCursorDefinition getCursorReferenced "
    "getCursorSemanticParent getSpecializedCursorTemplate",
    (Cursor, Cursor, c_uint): "Cursor_getArgument getOverloadedDecl",
    (c_uint, Cursor): "getNumOverloadedDecls",
    (String, Cursor): "getCursorSpelling getCursorUSR",
    (Type, Cursor): "getCursorType getEnumDeclIntegerType",
    (Type, Cursor, c_uint): "Cursor_getTemplateArgumentType",
    (Range, Cursor): "getCursorExtent",
    (Place, Cursor): "getCursorLocation",
    (c_uint, Cursor, ChildVisitor, py_object): "visitChildren",
    (c_int, Type): "getNumArgTypes isConstQualifiedType isPODType Type_getNumTemplateArguments",
    (c_longlong, Type): "Type_getSizeOf Type_getAlignOf getArraySize",
    (Type, Type): "getCanonicalType getUnqualifiedType getPointeeType getElementType getResultType Type_getValueType",
    (Type, Type, c_uint): "getArgType Type_getTemplateArgumentAsType",
    (Cursor, Type): "getTypeDeclaration",
    (String, Type): "getTypeSpelling",
    (c_uint, Type, FieldVisitor, py_object): "Type_visitFields",
    (Place, Range): "getRangeStart getRangeEnd",
    (Range, Place, Place): "getRange",
    (None, Place, _OUT, _OUT, _OUT, _OUT): "getFileLocation getExpansionLocation",
    (c_char_p, String): "getCString",
    (None, String): "disposeString",
    (c_int, c_void_p): "EvalResult_getKind EvalResult_isUnsignedInt getNumDiagnostics getDiagnosticSeverity",
    (c_longlong, c_void_p): "EvalResult_getAsLongLong",
    (c_double, c_void_p): "EvalResult_getAsDouble",
    (None, c_void_p): "EvalResult_dispose disposeDiagnostic disposeTranslationUnit disposeSourceRangeList",
    (String, c_void_p): "getFileName getDiagnosticSpelling",
    (Place, c_void_p): "getDiagnosticLocation",
    (Cursor, c_void_p): "getTranslationUnitCursor",
    (POINTER(RangeList), c_void_p): "getAllSkippedRanges",
    (c_void_p, c_void_p, c_uint): "getDiagnostic",
    (None, c_void_p, Range, _OUT, _OUT): "tokenize",
    (Place, c_void_p, Token): "getTokenLocation",
    (None, c_void_p, POINTER(Token), c_uint): "disposeTokens",
    (c_void_p, c_void_p, c_char_p): "getFile",
    (Place, c_void_p, c_void_p, c_uint): "getLocationForOffset",
    (c_void_p, c_int, c_int): "createIndex",
    (c_int, c_void_p, c_char_p, POINTER(c_char_p), c_int, POINTER(UnsavedFile), c_uint, c_uint, _OUT): (
        "parseTranslationUnit2"
    ),
}


class _Library:
    """Its attributes are libclang's functions, without their `clang_` prefix."""

    def __init__(self) -> None:
        # Only a parse is long enough to be worth releasing Python's lock.
        try:
            quick, slow = PyDLL(conf.get_filename()), CDLL(conf.get_filename())
        except OSError as error:
            raise UnreadableError(
                f"C and C++ need libclang 18, which cannot be loaded on this {platform.machine()} machine ({error}); "
                "if pip has no wheel for it, install LLVM 18 and set LIBCLANG_LIBRARY_PATH to the folder of libclang.so"
            ) from None
        for (result, *parameters), names in _PROTOTYPES.items():
            for name in names.split():
                function = (slow if name.startswith("parse") else quick)[f"clang_{name}"]
                function.restype, function.argtypes = result, parameters
                setattr(self, name, function)


clang: Any = _Library()


def take_text(string: String) -> str:
    """The text of a string that libclang returned, which is then released."""
    data: bytes = clang.getCString(string) or b""
    clang.disposeString(string)
    return data.decode(errors="surrogateescape")


def collect(cursor: Cursor, *rest: list[Cursor]) -> int:
    rest[-1].append(cursor)
    return 1  # go on with the next sibling
