import pytest

from roundsmith import InputError, Options


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"only": "ctr"}, r"only is 'ctr'; use a tuple of names, such as \('encrypt',\)"),
        ({"only": ["ctr"]}, "use a tuple of names"),
        ({"only": (1,)}, "use a tuple of names"),
        ({"only": ()}, "names no function"),
        ({"reserve": "r9"}, r"use a tuple of names, such as \('r9',\)"),
        ({"mode": ("cbc",)}, "use the name of a mode"),
    ],
)
def test_a_value_of_the_wrong_type_is_bad_input(given, message):
    with pytest.raises(InputError, match=message):
        Options(**given)
