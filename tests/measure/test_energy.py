from types import SimpleNamespace

import pytest

from picosr.measure.energy import estimate, published_picojoules, tables_as_published, word_picojoules
from picosr.measure.published import published_tables
from picosr.models.catalogue import load_counted
from picosr.models.cost import Cost, Reads

COST = Cost(
    additions={"int8": 10, "float32": 2},
    multiplications={"int32": 3},
    receptive_field=5,
    lookups=(Reads(2, 9, 1 << 20), Reads(1, 1, 256)),
    weight_reads=(Reads(4, 4, 32 << 10, "float32"),),
    table_bytes=77,
)
MODEL = SimpleNamespace(name="sketch", scale=2, cost=lambda: COST)


def test_a_worked_example():
    energy = estimate(MODEL, (40, 10))  # 100 input pixels
    assert (energy.additions, energy.multiplications, energy.lookups) == (1200, 300, 300)
    assert energy.additions_by_type == {"int8": 1000, "float32": 200}
    assert energy.picojoules == pytest.approx(1000 * 0.03 + 200 * 0.9 + 300 * 3.1)
    reads = 200 * 2 * 100 + 100 * 10 + 400 / 2 * 20
    assert energy.picojoules_with_reads == pytest.approx(energy.picojoules + reads)


def test_a_data_type_reprices_arithmetic_and_weights_but_not_tables():
    energy = estimate(MODEL, (40, 10), "int8")
    assert energy.additions_by_type == {"int8": 1200}
    assert energy.picojoules == pytest.approx(1200 * 0.03 + 300 * 0.2)
    reads = 200 * 2 * 100 + 100 * 10 + 400 / 8 * 10
    assert energy.picojoules_with_reads == pytest.approx(energy.picojoules + reads)


def test_reads_cost_what_is_quoted_and_never_less_from_a_larger_memory():
    assert [word_picojoules(kib << 10) for kib in (1, 8, 32, 1024)] == pytest.approx([10, 10, 20, 100])
    prices = [word_picojoules(1.5**power) for power in range(50)]
    assert prices == sorted(prices)


def test_the_prices_turn_the_published_counts_into_the_published_energies():
    tables = {table.citation: table.rows for table in published_tables()}
    counted = {row.method: row for row in tables["AdderSR, Table 2"] if row.scale == 2}
    assert len(tables["AdderSR, Table 4"]) == 4
    for row in tables["AdderSR, Table 4"]:
        assert published_picojoules(counted[row.method]) == pytest.approx(row.picojoules, rel=1e-3)


def test_counted_as_its_authors_code_works_mulut_is_within_3_percent_of_its_supplement():
    rows = [row for table in published_tables() for row in table.rows if row.picojoules and row.table_bytes]
    assert len(rows) == 6
    for row in rows:
        assert 0.97 < tables_as_published(load_counted(row.model, 4)) / row.picojoules < 1
