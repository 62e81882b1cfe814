def test_a_result_shows_and_plots_itself(demo):
    assert "AUC" in demo[1]._repr_html_()
    assert demo[1].plot().images
