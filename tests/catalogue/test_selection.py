import pytest

from rmacheck.catalogue.pages import pages
from rmacheck.catalogue.selection import default_rules, rules_named, strict_rules
from rmacheck.model.errors import RmacheckError


@pytest.mark.parametrize("selector", ["1", "foMPI_ERROR_RMA_NO_SYNC", "FOMPI_ERROR_RMA_NO_SYNC"])
def test_a_fompi_code_names_every_rule_that_has_it(selector):
    assert rules_named([selector]) == {"no-sync", "epoch-not-closed"}


def test_a_name_names_one_rule():
    assert rules_named(["no-sync", "Window-Leak"]) == {"no-sync", "window-leak"}


@pytest.mark.parametrize(
    ("selector", "hint"),
    [
        ("nosync", "did you mean `no-sync`?"),
        ("foMPI_ERROR_NO_SYNC", "did you mean `foMPI_ERROR_RMA_NO_SYNC`?"),
        ("10", "`rmacheck rules` lists them"),
        ("zzz", "`rmacheck rules` lists them"),
    ],
)
def test_an_unknown_rule_gets_a_hint(selector, hint):
    with pytest.raises(RmacheckError) as raised:
        rules_named([selector])
    assert str(raised.value) == f"unknown rule `{selector}`; {hint}"


def test_strict_rules_are_off_by_default():
    assert strict_rules()
    assert pages().keys() - default_rules() == strict_rules()
