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
        ({"clear_stack": "no"}, "clear_stack is .no.; use True, False or None"),
        ({"lanes": "2"}, "lanes is .2.; use a whole number"),
        ({"unroll": 1.5}, "unroll is 1.5; use a whole number"),
    ],
)
def test_a_value_of_the_wrong_type_is_bad_input(given, message):
    with pytest.raises(InputError, match=message):
        Options(**given)
