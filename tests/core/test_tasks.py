import pytest

import headscarp
from headscarp.core.tasks import watched_by


@pytest.mark.usefixtures("without_report")
def test_long_work_reports_progress(folder):
    seen = []
    with watched_by(lambda *step: seen.append(step)):
        headscarp.run(folder, folder / "out", tile_size=50)
    assert [step[1:] for step in seen if step[0] == "Mapping"] == [(done, 4) for done in range(5)]
