"""A message is data first: a cause that names no option, and the option that would settle it."""

import pickle

import pytest

from diamond_pricer.cli.display import show_columns
from diamond_pricer.errors import StockFileError, remedy, unread_columns
from diamond_pricer.stock.options import ReadingOptions


@pytest.mark.parametrize(
    ("fix", "words"),
    [
        (None, "Why."),
        (remedy("origin", ["natural", "lab-grown"]), "Why. Give --origin natural or --origin lab-grown."),
        (remedy("column", {"#2": "Peso"}, "carat"), "Why. Give --column carat=#2."),
        (remedy("column", field="carat"), "Why. Give --column carat=HEADER."),
        (remedy("sheet", ["Lab Grown"]), "Why. Give --sheet 'Lab Grown'."),
        (remedy("sheet", "ABCDEF"), "Why. Give --sheet NAME."),
    ],
)
def test_the_terminal_names_the_option(fix, words):
    assert str(StockFileError("Why.", fix)) == words


def test_an_error_keeps_its_data_between_processes():
    error = StockFileError("Why.", remedy("sheet", ["A"]), unread_columns(["Peso", None]))
    assert vars(pickle.loads(pickle.dumps(error))) == vars(error)


@pytest.mark.parametrize("option", ["price_basis", "currency", "origin", "encoding"])
def test_a_bad_option_is_named_as_data(option):
    with pytest.raises(StockFileError) as raised:
        ReadingOptions.parse(**{option: "base64"})
    assert raised.value.remedy["option"] == option
    assert "'base64'" in raised.value.cause


def test_an_encoding_goes_by_any_of_its_names():
    assert ReadingOptions.parse(encoding="Windows-1255").encoding == "cp1255"


def test_unused_columns_with_no_name_are_only_counted(capsys):
    show_columns(unread_columns(["Video", *[""] * 40]))
    assert "Not used: Video, and 40 more\n" in capsys.readouterr().err
