"""Key files as people write them, and errors that never quote one."""

import pytest

from roundsmith import InputError
from roundsmith.gen.cli.main import main
from roundsmith.gen.driver.key_file import read_key

KEY = bytes.fromhex("0b9fe3d47ac05e61f8a2c6b4079d35ee")
HEX = KEY.hex()


@pytest.mark.parametrize(
    "content",
    [
        HEX.encode(),
        f"  0X{HEX.upper()}\r\n\r\n".encode(),
        KEY.hex(" ").encode("utf-8-sig"),
        KEY.hex(":").encode(),
        KEY.hex("\r", 4).encode(),
        f"{HEX[:15]}\n{HEX[15:]}\n".encode(),
        ", ".join(f"0x{byte:02X}" for byte in KEY).encode("utf-16"),
        ",\r\n".join(f"{byte:#x}" for byte in KEY).encode("utf-16-be"),
        "".join(f"0x{byte:02x}" for byte in KEY).encode("utf-16-le"),
    ],
)
def test_a_key_may_be_written_in_many_ways(content, tmp_path):
    (tmp_path / "key").write_bytes(content)
    assert read_key(str(tmp_path / "key")) == KEY


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b" \r\n", "is empty"),
        (HEX[1:].encode(), "odd number of digits, 31"),
        (f"{HEX[:16]}\r\n{HEX[16:20]}O{HEX[21:]}".encode(), "not hex, in line 2 at column 5"),
        (f"key = {HEX}".encode(), "not hex, in line 1 at column 1"),
        (f"{HEX} 0x".encode(), "not hex, in line 1 at column 35"),
        (KEY, "not hex"),
        (HEX.encode() * 4096, "has over 65536 bytes"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused_and_not_quoted(content, cause, tmp_path):
    (tmp_path / "key").write_bytes(content)
    with pytest.raises(InputError, match=cause) as refusal:
        read_key(str(tmp_path / "key"))
    assert HEX[4:10] not in str(refusal.value)


@pytest.mark.parametrize("words", [[HEX], KEY.hex(" ", 4).split(), [HEX * 20], ["."]])
def test_a_key_in_place_of_its_file_is_not_quoted(words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["emit", "hight", "--target", "avr", "--key", *words]) == 2
    output, error = capsys.readouterr()
    assert "cannot read the key file" in error
    assert not any(part in output + error for part in KEY.hex(" ", 4).split())
    assert not list(tmp_path.iterdir())
