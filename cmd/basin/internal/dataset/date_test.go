package dataset

import (
	"fmt"
	"strings"
	"testing"
	"time"

	ft "github.com/basin/basin/internal/filetest"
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
			"02.01.2006 15.04.05", "2006-01-02_15-04-05", "20060102T150405", "20060102150405", "2006:01:02 15:04:05", "02/Jan/2006:15:04:05 -0700",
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
		"May. 1, 1970": 120 * 86400, "1970m2": 31 * 86400, "1:02 p.m.": 46920, "1970-01-01 24:00": 86400, "24:00:00": 86400,
		"02JAN1970:00:01:00": 86460, "02-JAN-70 12.01.00.000000 AM": 86460, "1970/01/01 2:01:00 AM GMT+2": 60,
		"Thu Jan 01 1970 01:01:00 GMT+0100 (Central European Standard Time)": 60, "1-Jan-68": -731 * 86400,
		"01:01:00-01:00": 7260, "1970Q2": 90 * 86400, "q3 1970": 181 * 86400, "1971-Q1": 365 * 86400,
	} {
		if got, ok := new(dateReader).read(cell); !ok || got != want {
			t.Errorf("%s: got %v, %v; want %v", cell, got, ok, want)
		}
	}
	for _, cell := range []string{"", "3-5", "1/2", "2021-13-01", "31/02/2021", "1234-05", "Market 2020", "10.0.0.1", "3:1", "Q1", "2021Q5", "7040W12",
		"06:00-14:00", "6:00-1400", "24:01"} {
		if isDate(cell) {
			t.Errorf("%q is taken for a date", cell)
		}
	}
}

func TestDatesAreKeptInAnIndexAndAmongManyMarks(t *testing.T) {
	const rows = 90
	day := func(i int) string { return time.Date(2021, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) }
	marked := func(header, mark string) string {
		return rowsOf(header, rows, func(i int) string { return fmt.Sprint([]string{day(i), day(i), mark}[i%3], ",", i%7, ",", i) })
	}
	want := population(t, marked("when,x,y", "NA"), Flags{Target: "y"})
	for _, text := range []string{marked(",x,y", "NaT"), marked("when,x,y", "0000-00-00")} {
		if got := population(t, text, Flags{Target: "y"}); got.Fingerprint != want.Fingerprint || got.Inputs != 4 {
			t.Errorf("%.50q: got %d inputs, with the notes %q", text, got.Inputs, got.Notes)
		}
	}
	_, err := Load(t.Context(), ft.Write(t, "data", marked("when,x,y", "never")), Flags{Target: "y"})
	ft.WantError(t, err, "line 4", "--missing 1=never")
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
