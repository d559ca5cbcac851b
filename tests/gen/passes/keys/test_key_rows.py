from roundsmith.gen.passes.keys.key_rows import in_rows

TURNING = [tuple((3 * trip + at) % 8 for trip in range(20)) for at in range(3)]


def test_each_trip_finds_its_words_in_a_row():
    sequence, positions = in_rows(TURNING)
    assert len(sequence) == 10
    for at, column in enumerate(TURNING):
        assert tuple(sequence[place] for place in positions[column]) == column
        assert positions[column] == tuple(place + at for place in positions[TURNING[0]])


def test_the_opposite_direction_gets_the_same_sequence():
    assert in_rows([column[::-1] for column in reversed(TURNING)])[0] == in_rows(TURNING)[0]


def test_rows_that_hardly_overlap_are_left_alone():
    assert in_rows([tuple(range(4)) * 4, tuple(trip // 4 for trip in range(16))]) is None
