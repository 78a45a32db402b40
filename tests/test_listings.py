"""What the compiler merges, reorders and leaves out, as its listing shows."""

import re

import pytest


@pytest.fixture
def listing(warploom, tmp_path):
    def disassemble(parameters, body):
        (tmp_path / "k.cl").write_text(f"kernel void k({parameters}) {{ int l = get_local_id(0); {body} }}")
        return warploom("disasm", "k.cl").stdout

    return disassemble


def accesses(listing):
    return "".join(kind[0] for kind in re.findall(r"\b(load|store)\.", listing))


@pytest.mark.parametrize(("row", "loads"), [("4", 1), ("l / 32 * 4", 4)])
def test_only_local_words_at_a_fixed_place_are_merged(listing, row, loads):
    body = f"local int t[64]; t[l] = l; barrier(CLK_LOCAL_MEM_FENCE); local int *p = t + {row};"
    assert listing("global int *v", f"{body} v[l] = p[0] + p[1] + p[2] + p[3];").count("load.local") == loads


@pytest.mark.parametrize(("words", "between"), [(3, " "), (4, "\n")])
def test_a_word_beyond_its_array_or_on_another_line_is_not_merged(listing, words, between):
    body = f"local int t[{words}]; t[0] = l; t[1] = l; t[2] = l;{between}t[3] = l; barrier(CLK_LOCAL_MEM_FENCE);"
    stores = re.findall(r"store\.local\.(\S+)", listing("global int *v", f"{body} v[l] = t[l];"))
    assert stores == ["u32.x2", "u32", "u32"]


@pytest.mark.parametrize(
    ("qualifier", "last", "order"), [("", "", "lsls"), ("restrict", "", "llss"), ("restrict", "from[0] = 1;", "lslss")]
)
def test_loads_pass_stores_only_from_a_buffer_that_cannot_change(listing, qualifier, last, order):
    parameters = f"global int *{qualifier} to, global int *{qualifier} from"
    assert accesses(listing(parameters, f"to[l] = from[l]; to[l + 64] = from[l + 64]; {last}")) == order


def test_local_loads_do_not_pass_stores_to_another_array(listing):
    assert accesses(listing("local int *to, local int *from", "to[l] = from[l]; to[l + 64] = from[l + 64];")) == "lsls"


@pytest.mark.parametrize(("last", "masks"), [("sum", 0), ("sum >> 1", 1)])
def test_a_narrow_sum_is_cut_only_where_its_high_bits_would_show(listing, last, masks):
    body = f"uchar sum = v[l]; for (int i = 1; i < 4; i++) sum += v[l + 64 * i]; v[l] = {last};"
    assert listing("global uchar *v", body).count("and.u32") == masks
