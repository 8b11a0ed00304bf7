package dataset

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// Each spelling must give the seconds since 1970 of the very times that were written.
func TestSpellingsOfDates(t *testing.T) {
	const day = 24 * time.Hour
	for step, layouts := range map[time.Duration][]string{
		3 * day: {
			"2006-01-02", "2006/1/2", "20060102", "02/01/2006", "1/2/2006", "02.01.2006", "1/2/06", "2 Jan 2006",
			"02-Jan-06", "January 2, 2006", "Monday, 2 January 2006", "Jan. 2 2006", "2006年1月2日",
			"02Jan06", "2006_01_02", "2. 1. 2006", "Jan/02/2006",
		},
		// Only after the sample does a 13th come.
		7 * time.Minute: {"02/01/2006 15:04", "1/2/2006 3:04 PM"},
		25*time.Hour + time.Second: {
			time.DateTime, time.RFC3339, time.RFC1123, time.ANSIC, "2006-01-02T15:04:05.000Z0700", "2.1.2006, 3:04:05pm",
			"20060102T150405", "20060102150405", "2006:01:02 15:04:05", "02/Jan/2006:15:04:05 -0700",
			"Mon Jan 02 2006 15:04:05 GMT-0700", "January 2, 2006 at 3:04:05 PM",
		},
	} {
		for _, layout := range layouts {
			rows, start := int(400*day/step)/15, time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC)
			at := func(i int) time.Time { return start.Add(time.Duration(i) * step) }
			d := load(t, rowsOf("when;y", rows, func(i int) string {
				if strings.Contains(layout, "Z07") {
					return fmt.Sprint(at(i).In(time.FixedZone("", i%3*19800)).Format(layout), ";", i)
				}
				return fmt.Sprint(at(i).Format(layout), ";", i)
			}), Flags{Target: "y"})
			for i, got := range d.cellsOf(d.columns[0]) {
				if got != float64(at(i).Unix()) || d.Len() != rows {
					t.Fatalf("%s: row %d is %v, want %v", layout, i, time.Unix(int64(got), 0).UTC(), at(i))
				}
			}
		}
	}
}

func TestOtherTimes(t *testing.T) {
	for cell, want := range map[string]float64{
		"01:02:03.5": 3723.5, "1:02 PM": 46920, "1970-02": 31 * 86400, "1970M02": 31 * 86400, "Sept 3rd, 1970": 245 * 86400,
		"1970Q2": 90 * 86400, "q3 1970": 181 * 86400, "1971-Q1": 365 * 86400,
	} {
		if got, ok := new(dateReader).read(cell); !ok || got != want {
			t.Errorf("%s: got %v, %v; want %v", cell, got, ok, want)
		}
	}
	for _, cell := range []string{"", "3-5", "1/2", "2021-13-01", "31/02/2021", "1234-05", "Market 2020", "10.0.0.1", "3:1", "Q1", "2021Q5", "7040W12"} {
		if isDate(cell) {
			t.Errorf("%q is taken for a date", cell)
		}
	}
}

func TestWeeksStartOnTheirMondays(t *testing.T) {
	const weeks = 400
	monday := func(i int) time.Time { return time.Date(2019, 1, 7+7*i, 0, 0, 0, 0, time.UTC) }
	d := load(t, rowsOf("when,y", weeks, func(i int) string {
		year, week := monday(i).ISOWeek()
		return fmt.Sprintf("%d-W%02d,%d", year, week, i)
	}), Flags{Target: "y"})
	cells := d.cellsOf(d.columns[0])
	for i := range weeks {
		if cells[i] != float64(monday(i).Unix()) {
			t.Fatalf("row %d is %v, want %v", i, time.Unix(int64(cells[i]), 0).UTC(), monday(i))
		}
	}
}
