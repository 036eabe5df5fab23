"""Random nested datatypes, compared with what the MPI libraries make of them."""

import json
import math
import random
from pathlib import Path

from rmacheck.model import datatypes
from rmacheck.model.basic_types import BASIC_TYPES, PAIR_MEMBERS
from rmacheck.model.datatypes import PREDEFINED, Distribution
from tests.model.test_footprint import written_out as bytes_of
from tests.model.test_signatures import written_out as elements_of
from tests.support.mpi import MPICH, OPEN_MPI, on_both

LEAVES = ["CHAR", "SHORT", "INT", "DOUBLE", "C_FLOAT_COMPLEX", "LONG", "2INT", "SHORT_INT", "DOUBLE_INT"]
CONSTRUCTORS = [
    *["contiguous", "vector", "hvector", "indexed", "hindexed", "indexed_block", "hindexed_block"],
    *["struct", "subarray", "darray", "resized", "dup"],
]


def random_recipe(rng, depth):
    if not depth:
        return rng.choice(LEAVES)
    constructor, count, old = rng.choice(CONSTRUCTORS), rng.randint(1, 3), random_recipe(rng, depth - 1)
    if not build(old).size:  # the standard leaves the bounds of a type without data open
        return old
    lengths = [rng.randint(0 if index else 1, 3) for index in range(count)]
    unit = 3 if constructor.startswith("h") or constructor == "resized" else 1
    places = [unit * rng.randint(-4, 9) for _ in range(count)]
    sizes = [rng.randint(1, 5) for _ in range(count)]
    match constructor:
        case "contiguous":
            arguments = [count]
        case "vector" | "hvector":
            arguments = [count, lengths[0], places[0]]
        case "indexed" | "hindexed":
            arguments = [lengths, places]
        case "indexed_block" | "hindexed_block":
            arguments = [lengths[0], places]
        case "struct":
            members = [old, *(random_recipe(rng, rng.randrange(depth)) for _ in range(count - 1))]
            return [constructor, lengths, [rng.randint(-20, 90) for _ in members], members]
        case "subarray":
            subsizes = [rng.randint(1, size) for size in sizes]
            starts = [rng.randint(0, size - subsize) for size, subsize in zip(sizes, subsizes, strict=True)]
            arguments = [sizes, subsizes, starts, rng.random() < 0.5]
        case "darray":
            distributions = [rng.choice(["BLOCK", "CYCLIC", "NONE"]) for _ in sizes]
            grid = [1 if name == "NONE" else rng.randint(1, 3) for name in distributions]
            lengths = [rng.choice([None, 2 if name == "CYCLIC" else 5]) for name in distributions]
            arguments = [rng.randrange(math.prod(grid)), sizes, distributions, lengths, grid, rng.random() < 0.5]
        case "resized":
            arguments = [places[0], unit * rng.randint(1, 6)]
        case "dup":
            arguments = []
    return [constructor, *arguments, old]


def build(recipe):
    match recipe:
        case str(name):
            return PREDEFINED[name]
        case ["struct", lengths, displacements, members]:
            return datatypes.struct(lengths, displacements, [build(member) for member in members])
        case ["dup", old]:
            return build(old)
        case ["resized", lower, extent, old]:
            return datatypes.resized(build(old), lower, extent)
        case ["indexed_block" | "hindexed_block" as constructor, length, places, old]:
            return build([constructor.removesuffix("_block"), [length] * len(places), places, old])
        case ["darray", rank, sizes, distributions, *rest, old]:
            return datatypes.darray(rank, sizes, [Distribution[name] for name in distributions], *rest, build(old))
        case [constructor, *arguments, old]:
            return getattr(datatypes, constructor)(*arguments, build(old))


def measured(mpi, recipes, folder):
    (folder / "recipes.json").write_text(json.dumps(recipes))
    program = mpi.build(Path(__file__).with_name("measure_datatypes.py"), folder)
    done = mpi.run([*program, "recipes.json"], folder, ranks=1)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def members_in_packing_order(datatype, offsets):
    """The signature that follows from the order in which MPI packed the bytes."""
    basic_at = {byte: piece.basic for piece in datatype.pieces for byte in bytes_of(piece.bytes)}
    members, packed = [], 0
    while packed < len(offsets):
        basic = basic_at[offsets[packed]]
        members += [BASIC_TYPES[name] for name in PAIR_MEMBERS.get(basic.name, [basic.name])]
        packed += basic.size
    return members


def test_random_types_have_the_size_bounds_and_packed_bytes_that_the_libraries_give_them(tmp_path):
    rng = random.Random(1)
    recipes = [random_recipe(rng, rng.randint(1, 3)) for _ in range(1000)]
    recipes = [recipe for recipe in recipes if 0 < build(recipe).size < 2000]
    # The two differ now and then: Open MPI pads a misaligned vector, and in a struct MPICH forgets a member's resizing.
    answers = zip(recipes, measured(MPICH, recipes, tmp_path), measured(OPEN_MPI, recipes, tmp_path), strict=True)
    agreed = [(recipe, real) for recipe, real, other in answers if real == other]
    assert len(agreed) > 0.75 * len(recipes)
    assert {recipe[0] for recipe, _ in agreed} == set(CONSTRUCTORS)
    for recipe, real in agreed:
        datatype = build(recipe)
        assert (datatype.size, datatype.lower, datatype.extent) == (real["size"], real["lower"], real["extent"]), recipe
        assert sorted(bytes_of(*datatype.runs).elements()) == sorted(real["offsets"]), recipe
        assert datatype.true_bounds == (min(real["offsets"]), max(real["offsets"]) + 1), recipe
        if len(set(real["offsets"])) == datatype.size:
            assert elements_of(datatype.signature) == members_in_packing_order(datatype, real["offsets"]), recipe


@on_both
def test_predefined_types_have_the_size_and_extent_that_the_libraries_give_them(mpi, tmp_path):
    optional = {"INTEGER16", "REAL2", "COMPLEX4", "LOGICAL1", "LOGICAL2", "LOGICAL4", "LOGICAL8"}
    unknown_to_mpi4py = {"2INTEGER", "2REAL", "2DOUBLE_PRECISION"}
    names = sorted(BASIC_TYPES.keys() - optional - unknown_to_mpi4py)
    real = {name: (it["size"], it["extent"]) for name, it in zip(names, measured(mpi, names, tmp_path), strict=True)}
    assert {name: (PREDEFINED[name].size, PREDEFINED[name].extent) for name in names} == real


def test_bound_markers_set_the_extent_of_a_struct_and_of_what_is_built_on_it():
    marked = datatypes.struct([1, 1, 1], [-3, 0, 6], [PREDEFINED[name] for name in ("LB", "INT", "UB")])
    twice = datatypes.contiguous(2, marked)
    assert (twice.lower, twice.upper, sorted(bytes_of(*twice.runs))) == (-3, 15, [0, 1, 2, 3, 9, 10, 11, 12])


def test_a_face_of_a_huge_array_stays_one_piece():
    side = 10**6
    face = datatypes.subarray([side] * 3, [side, side, 1], [0, 0, 0], False, PREDEFINED["DOUBLE"])
    assert (len(face.pieces), face.size, face.extent) == (1, 8 * side**2, 8 * side**3)


def test_a_resized_member_sets_the_bounds_of_its_struct():
    mixed = datatypes.struct([1, 1], [0, 64], [datatypes.resized(PREDEFINED["INT"], 0, 16), PREDEFINED["INT"]])
    assert (mixed.lower, mixed.extent, mixed.true_bounds) == (0, 16, (0, 68))
