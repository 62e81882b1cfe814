from helpers import write_study

import headscarp


def test_markup_in_names_stays_text(folder):
    write_study(folder, rest='[factors]\n"<script>地質" = { path = "dem.tif", kind = "number" }')
    page = (headscarp.run(folder, folder / "out").folder / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;地質" in page
    assert "<script>地質" not in page
