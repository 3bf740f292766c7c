"""The real data that the book uses. Its sources and licences are in :doc:`/reference/data`."""

from pathlib import Path

import pandas as pd

__all__ = ["load_electricity", "load_irradiance", "load_pv", "load_stocks"]


def load_pv() -> pd.DataFrame:
    """Power of a photovoltaic array in Golden, Colorado, half-hourly in daylight, 2011 to 2013.

    Rows where the logger recorded nothing are left out; snow and outages are left in.

    Returns
    -------
    DataFrame
        The time `t` (local standard time, UTC-7); the inputs `ghi` (global horizontal irradiance
        seen by satellite, W/m²) and the sun's `elevation` and `azimuth` (degrees, south is 180);
        and the target `power` (AC, W).

    Examples
    --------
    >>> list(load_pv())
    ['t', 'ghi', 'elevation', 'azimuth', 'power']
    """
    daylight = load_irradiance().query("elevation > 0")
    return daylight[["t", "ghi", "elevation", "azimuth"]].merge(_read("power"), on="t")


def load_irradiance() -> pd.DataFrame:
    """Solar irradiance and weather at the site of `load_pv`, half-hourly, 2011 to 2013.

    Returns
    -------
    DataFrame
        The time `t` (local standard time, UTC-7); `ghi`, the global horizontal irradiance, and
        `ghi_clear`, `dni_clear` and `dhi_clear`, the global, direct and diffuse irradiance under
        a clear sky (all W/m²); the air `temperature` (°C, clipped at 0 in the source); and the
        sun's `elevation` and `azimuth` (degrees). Nights are included.

    Examples
    --------
    >>> load_irradiance().shape
    (52608, 8)
    """
    return _read("irradiance")


def load_electricity() -> pd.DataFrame:
    """Mean electricity load of 321 Portuguese clients, hourly, 2012 to 2014.

    Returns
    -------
    DataFrame
        The time `t` and the `load` (kW). The source has 24 rows on every day, so the hour that
        daylight saving skips reads near zero, and the hour that it repeats holds both.

    Examples
    --------
    >>> load_electricity().shape
    (26304, 2)
    """
    return _read("electricity")


def load_stocks() -> pd.DataFrame:
    """Daily adjusted closing prices of 20 S&P 500 stocks, 1990 to 2022, from skfolio.

    Only companies that survived the whole span are in it, which flatters returns.

    Returns
    -------
    DataFrame
        One column per stock (US dollars), indexed by the trading day `t`.

    Examples
    --------
    >>> load_stocks().shape
    (8313, 20)
    """
    try:
        from skfolio.datasets import load_sp500_dataset
    except ImportError as error:
        raise ImportError("the stock prices come with skfolio: pip install skfolio") from error
    return load_sp500_dataset().rename_axis("t")


def _read(name: str) -> pd.DataFrame:
    table = pd.read_csv(Path(__file__).with_name(f"{name}.csv.xz"), parse_dates=["t"])
    return table.astype(dict.fromkeys(table.columns[1:], float))
