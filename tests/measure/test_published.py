from picosr.measure.published import published_scores, published_tables


def test_every_row_of_both_papers_is_there():
    counts = {table.citation: len(table.rows) for table in published_tables()}
    assert [counts[f"MuLUT supplement, Table {n}"] for n in (2, 3, 4)] == [6, 13, 13]
    assert [counts[f"AdderSR, Table {n}"] for n in (1, 2, 3, 4)] == [5, 12, 8, 4]


def test_a_method_in_two_tables_is_listed_once_with_its_ssim():
    [row] = [row for row in published_scores("Set5", 2) if row.model == "adder-vdsr"]
    assert (row.psnr["Set5"], row.ssim["Set5"]) == (37.37, 0.9583)
