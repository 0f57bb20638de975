import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohort.methods.registration import register
from cohort.model.tree import Tree


@st.composite
def edge_lists(draw):
    lengths = draw(st.lists(st.sampled_from([0, 0.1, 0.2, 0.3, 1, 1, 2, 7]), max_size=14))
    return [
        (f"n{draw(st.integers(-1, node - 1))}", f"n{node}", length)
        for node, length in enumerate([1, *lengths])
    ]


@given(edge_lists(), st.randoms())
def test_vector_depends_on_neither_names_nor_child_order(edges, random):
    names = [f"n{node}" for node in range(-1, len(edges))]
    renamed = dict(zip(names, random.sample(names, len(names)), strict=True))
    shuffled = [
        (renamed[p], renamed[c], length) for p, c, length in random.sample(edges, len(edges))
    ]
    assert register(Tree.from_edges(shuffled)) == register(Tree.from_edges(edges))


@given(edge_lists())
def test_vector_holds_each_edge_once_as_a_share(edges):
    lengths = sorted(length for *_, length in edges if length)
    shares = sorted(register(Tree.from_edges(edges)).values())
    assert shares == pytest.approx([length / sum(lengths) for length in lengths])


def test_deeper_subtrees_come_first_then_longer_ones():
    edges = [
        (None, "t", 4),
        ("t", "long", 3),
        ("t", "deep", 1),
        ("deep", "a", 0.5),
        ("deep", "b", 1.5),
    ]
    expected = {"0": 0.4, "00": 0.1, "000": 0.15, "001": 0.05, "01": 0.3}
    assert register(Tree.from_edges(edges)) == expected


def test_the_smallest_of_three_children_are_joined_and_ordered_again():
    edges = [(None, "t", 4), ("t", "a", 3), ("t", "empty", 0), ("empty", "b", 2), ("t", "c", 1)]
    assert register(Tree.from_edges(edges)) == {"0": 0.4, "000": 0.2, "001": 0.1, "01": 0.3}


def test_a_deep_tree_needs_no_recursion():
    chain = Tree.from_edges((str(node - 1), str(node), 1) for node in range(1500))
    assert len(register(chain)) == 1500
