from analysis.labelling.progress import Forecast, MeanScore
from fleet.cli.labels import _print_means


def test_a_forecast_whose_interval_closes_sooner_keeps_its_column(capsys):
    search = MeanScore("search", None, -1, 1, (Forecast(50, 0.4), Forecast(100, 0.2), Forecast(300, 0)))
    home = MeanScore("home", None, -1, 1, (Forecast(50, 0.1), Forecast(300, 0)))
    _print_means(0, [search, home])
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[-3:]]
    assert rows == [["50", "0.40", "0.10"], ["100", "0.20", "0.00"], ["300", "0.00", "0.00"]]
