"""One suite for each port. An implementation joins it by adding itself to a fixture's parameters."""

import numpy as np
import pytest

from famulus_search.ports import Cursor, Embedding, Entry, Key
from famulus_search.sqlite_keywords import SqliteKeywords
from famulus_search.sqlite_vectors import SqliteVectors

SOMEWHERE = Cursor("record", 7, 1)


@pytest.fixture
def reopen(tmp_path):
    """Opens an implementation on the test's store, closing the last one."""
    opened = []

    def open_index(kind):
        if opened:
            opened.pop().close()
        opened.append(kind(tmp_path / "index.db"))
        return opened[0]

    yield open_index
    opened.pop().close()


@pytest.fixture(params=[SqliteKeywords])
def keywords(request, reopen):
    return reopen(request.param)


@pytest.fixture(params=[SqliteVectors])
def vectors(request, reopen):
    return reopen(request.param)


def holding(index, space, *terms):
    return [ids.tolist() for ids in index.postings(space, terms)]


def at(degrees):
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], np.float32)


def fan(space, ids):
    return [Entry(Key(space, id_), Embedding(at(id_), f"s{id_}".encode())) for id_ in ids]


class TestKeywordIndex:
    def test_postings_are_exact_ascending_and_within_the_space(self, keywords):
        entries = [(1, 9, ["tea", "tea"]), (1, 2, ["tea", "दिल"]), (2, 3, ["tea"]), (1, 4, ["team", "and"])]
        keywords.apply([Entry(Key(space, id_), terms) for space, id_, terms in entries], [], SOMEWHERE)
        assert holding(keywords, 1, "tea", "दिल", "दाल", "and", "te") == [[2, 9], [2], [], [4], []]

    def test_a_common_term_is_not_cut_short(self, keywords):
        keywords.apply([Entry(Key(1, id_), ["tea"]) for id_ in range(1, 3001)], [], SOMEWHERE)
        assert holding(keywords, 1, "tea") == [list(range(1, 3001))]

    def test_a_change_can_be_applied_twice(self, keywords):
        for _ in range(2):
            keywords.apply([Entry(Key(1, 1), ["tea"]), Entry(Key(1, 2), ["tea"])], [Key(1, 1)], SOMEWHERE)
        assert holding(keywords, 1, "tea") == [[2]]

    def test_entries_and_cursor_outlive_a_restart_but_not_a_clearing(self, keywords, reopen):
        assert keywords.cursor() == Cursor()
        keywords.apply([Entry(Key(1, 1), ["tea"])], [], SOMEWHERE)
        keywords = reopen(type(keywords))
        assert (keywords.cursor(), holding(keywords, 1, "tea")) == (SOMEWHERE, [[1]])
        keywords.clear()
        assert (keywords.cursor(), holding(keywords, 1, "tea")) == (Cursor(), [[]])


class TestVectorIndex:
    def test_the_nearest_come_first_and_from_their_own_space(self, vectors):
        vectors.apply(fan(1, [20, 40, 80]) + fan(2, [45]), [], SOMEWHERE)
        ids, cosines = vectors.nearest(1, at(45), 2)
        assert ids.tolist() == [40, 20]
        assert cosines[0] == pytest.approx(np.cos(np.radians(5)), abs=1e-3)
        assert vectors.nearest(3, at(45), 2)[0].tolist() == []

    @pytest.mark.parametrize("among", [[5, 70], list(range(60, 200))])
    def test_a_search_can_be_narrowed(self, vectors, among):
        vectors.apply(fan(1, range(1, 81)), [], SOMEWHERE)
        assert vectors.nearest(1, at(2), 1, np.array(among))[0].tolist() == among[:1]

    def test_changes_after_a_search_are_seen_by_the_next(self, vectors):
        vectors.apply(fan(1, [20, 50]), [], SOMEWHERE)
        for added, removed, nearest in [([60], [], 60), ([], [60], 50), ([50, 58], [], 58), ([], [58], 50)]:
            vectors.nearest(1, at(0), 1)
            vectors.apply(fan(1, added), [Key(1, id_) for id_ in removed], SOMEWHERE)
            assert vectors.nearest(1, at(60), 1)[0].tolist() == [nearest]
        assert vectors.nearest(1, at(60), 9)[0].tolist() == [50, 20]

    def test_vectors_and_sketches_come_back_by_id(self, vectors):
        vectors.apply(fan(1, [10, 40]) + fan(2, [25]), [], SOMEWHERE)
        ids, rows = vectors.vectors(1, np.array([40, 25, 10]))
        assert ids.tolist() == [40, 10]
        np.testing.assert_allclose(rows, [at(40), at(10)], atol=1e-3)
        assert vectors.sketches(1, np.array([40, 25, 10])) == [b"s40", b"", b"s10"]

    def test_entries_and_cursor_outlive_a_restart_but_not_a_clearing(self, vectors, reopen):
        vectors.apply(fan(1, [10]), [], SOMEWHERE)
        vectors = reopen(type(vectors))
        assert (vectors.cursor(), vectors.nearest(1, at(0), 5)[0].tolist()) == (SOMEWHERE, [10])
        vectors.clear()
        assert (vectors.cursor(), vectors.nearest(1, at(0), 5)[0].tolist()) == (Cursor(), [])
        longer = np.array([0, 0, 1], np.float32)
        vectors.apply([Entry(Key(1, 3), Embedding(longer, b""))], [], SOMEWHERE)
        assert vectors.nearest(1, longer, 5)[0].tolist() == [3]


def test_a_damaged_index_file_starts_anew(tmp_path, reopen):
    (tmp_path / "index.db").write_bytes(b"not a database" * 100)
    assert reopen(SqliteKeywords).cursor() == Cursor()
