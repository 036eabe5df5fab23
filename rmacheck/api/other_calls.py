"""The calls of MPI 5.0 that have no row in the table, though it is known what they leave alone.

Any other name may order ranks, complete requests and use what it is given.
"""

from __future__ import annotations


def _names(prefix: str, endings: str) -> set[str]:
    return {f"{prefix}_{ending}" if prefix else ending for ending in endings.split()}


_ATTRIBUTES = "create_keyval free_keyval get_attr set_attr delete_attr get_name set_name"
_HANDLERS = "create_errhandler get_errhandler set_errhandler call_errhandler"
_BUFFERING = "attach_buffer detach_buffer"

# They involve no other rank, and no request. Names are in lower case, without the prefix.
LOCAL_CALLS = frozenset().union(
    _names("", "is_thread_main pcontrol wtick sizeof test_cancelled topo_test register_datarep f_sync_reg"),
    _names("", "lookup_name publish_name unpublish_name open_port close_port pack_size pack_external_size"),
    _names("abi", "get_version get_info get_fortran_info set_fortran_info get_fortran_booleans set_fortran_booleans"),
    _names("add", "error_class error_code error_string"),
    _names("remove", "error_class error_code error_string"),
    _names("attr", "get put delete"),
    _names("buffer", "attach detach"),
    _names("cart", "map"),
    _names("cartdim", "get"),
    _names("comm", f"{_ATTRIBUTES} {_HANDLERS} {_BUFFERING} get_info get_parent remote_group remote_size"),
    _names("dist_graph", "neighbors neighbors_count"),
    _names("errhandler", "create free get"),
    _names("error", "class string"),
    _names("file", f"{_HANDLERS} delete seek get_amode get_atomicity get_byte_offset get_group get_info"),
    _names("file", "get_position get_position_shared get_size get_type_extent get_view"),
    _names("get", "count elements elements_x hw_resource_info library_version processor_name version"),
    _names("graph", "get map neighbors neighbors_count"),
    _names("graphdims", "get"),
    _names("group", "compare"),
    _names("info", "create_env get get_nkeys get_nthkey get_string get_valuelen"),
    _names("keyval", "create free"),
    _names("op", "commutative"),
    _names("session", f"{_HANDLERS} {_BUFFERING} init get_info get_nth_pset get_num_psets get_pset_info"),
    _names("status", "c2f f2c c2f08 f082c f2f08 f082f set_cancelled set_elements set_elements_x"),
    _names("status", "get_error get_source get_tag set_error set_source set_tag"),
    _names("type", f"{_ATTRIBUTES} get_contents get_envelope get_value_index match_size"),
    _names("type", "create_f90_complex create_f90_integer create_f90_real"),
    _names("win", "create_errhandler"),
)


def is_local(name: str) -> bool:
    """For a name such as `MPI_Get_count_c`. The tool interface, `MPI_T_`, is local as a whole."""
    bare = name.lower().partition("_")[2].removesuffix("_c")
    return bare in LOCAL_CALLS or bare.startswith("t_")
