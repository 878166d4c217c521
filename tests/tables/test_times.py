"""Dates and durations written as text: the order of day and month, the century and the zone."""

from datetime import timedelta

import pytest

from aecoc_nb._tables.times import (
    choose_century_start,
    days_since_1970,
    infer_date_order,
    infer_time_zone,
    is_ambiguous_date,
    parse_date,
    parse_duration,
)


@pytest.mark.parametrize("text", ["19 Mar 2024", "19/03/24", "March 19, 2024", "2024-03-19T10:00Z"])
def test_a_complete_date_is_parsed(text):
    assert parse_date(text, first_year=1960).timetuple()[:3] == (2024, 3, 19)
    assert parse_date(text) is not None


@pytest.mark.parametrize("text", ["10-19", "12.50 m", "March", "1,200.5"])
def test_other_text_is_not_a_date(text):
    assert parse_date(text) is None


def test_day_first_order_does_not_apply_when_the_year_comes_first():
    assert parse_date("03/04/2024", "day-first") == parse_date("2024/04/03", "day-first")


def test_an_offset_from_gmt_keeps_its_sign():
    assert parse_date("19 Mar 2024 10:00 GMT-0500") == parse_date("2024-03-19T15:00Z")


def test_the_order_of_day_and_month():
    assert infer_date_order(["03/04/2024", "19/03/2024"]) == "day-first"
    assert is_ambiguous_date("03/04/2024")
    assert not is_ambiguous_date("04/04/2024")


@pytest.mark.parametrize(
    ("years", "first_year"), [([68, 74], 1920), ([98, 12, 31], 1960), (range(100), 1927)]
)
def test_the_century_is_centred_on_two_digit_years(years, first_year):
    assert choose_century_start(years, 2026) == first_year


@pytest.mark.parametrize("in_utc", ["2025-01-20T15:00Z", "2025-07-20T14:00Z"])
def test_a_zone_is_inferred_from_winter_and_summer_offsets(in_utc):
    zone = infer_time_zone(map(parse_date, ["2024-01-10T09:00-06:00", "2024-07-10T09:00-05:00"]))
    assert days_since_1970(parse_date(in_utc), zone) % 1 == 9 / 24


@pytest.mark.parametrize("text", ["1 days 02:30:00", "1 day, 2:30:00", "26:30", "P1DT2H30M0S"])
def test_durations(text):
    assert parse_duration(text) == timedelta(hours=26.5).total_seconds()


def test_a_time_of_day_is_the_duration_since_midnight():
    assert parse_duration("2:30 PM") == parse_duration("14:30:00") == 14.5 * 3600
