package dataset

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// DateUnit is the unit of a column of dates or times, which are seconds since 1970 or since midnight.
// No number has it, so a basin that does not know dates refuses the column, and never misreads it.
const DateUnit = "(date)"

// dateOrders are the values of --dates.
var dateOrders = []string{"dmy", "mdy", "ymd"}

// dayLayouts are by the order that they need.
var dayLayouts = map[string][]string{
	"": {
		"", "2006-1-2", "2006/1/2", "2006.1.2", "2006_01_02", "2006:01:02", "2006年1月2日",
		"20060102", "20060102150405", "20060102T150405", "20060102T150405Z0700",
		"2 Jan 2006", "2. Jan 2006", "2 Jan, 2006", "2-Jan-2006", "2/Jan/2006", "2Jan2006",
		"2 Jan 06", "2-Jan-06", "2/Jan/06", "2Jan06",
		"Jan 2, 2006", "Jan 2 2006", "Jan-2-2006", "Jan/2/2006", "2006-Jan-2", "2006 Jan 2",
		"2006-01", "2006/01", "2006M1", "01/2006", "01-2006", "Jan 2006", "Jan-2006", "Jan-06", "2006 Jan", "2006-Jan",
		"2/Jan/2006:15:04:05 -0700", "2Jan2006:15:04:05", "2Jan06:15:04:05",
		"Jan 2 15:04:05 2006", "Jan 2 15:04:05 -0700 2006", "Jan 2 15:04:05 MST 2006",
	},
	"dmy": {"2/1/2006", "2-1-2006", "2.1.2006", "2. 1. 2006", "2/1/06", "02-01-06", "02.01.06"},
	"mdy": {"1/2/2006", "1-2-2006", "1.2.2006", "1/2/06", "01-02-06", "01.02.06"},
	"ymd": {"06-01-02", "06/01/02", "06.01.02"},
}

var (
	clockLayouts = func() (layouts []string) {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " GMT-0700", " MST", " Z0700 MST"} {
			for _, clock := range []string{"15:04", "15:04:05", "3:04 PM", "3:04:05 PM", "3:04PM", "3:04:05PM"} {
				layouts = append(layouts, clock+zone)
			}
		}
		return layouts
	}()
	// dateStart spares most other cells the search for a layout.
	dateStart = regexp.MustCompile(`^(?:\d{1,4}(?:[^\d.]|\.\d+\.|\. )|(?:19|20)\d{6}|` +
		`(?i:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun|q[1-4]))`)
	clockStart = regexp.MustCompile(`(^|T|,? +| AT )\d\d?:\d\d`)
	otherClock = regexp.MustCompile(`(\d)[ _T](\d\d?)[.-](\d\d)[.-](\d\d)\b`) // 09.30.00, or 09-30-00 as in files' names
	endOfDay   = regexp.MustCompile(`^(.*[ T]|)24(:00(?::00)?)$`)
	quarter    = regexp.MustCompile(`^(?:(\d{4})[ /-]?Q([1-4])|Q([1-4])[ /-]?(\d{4}))$`)
	week       = regexp.MustCompile(`^(\d{4})-?W([0-5]\d)$`)
	// dateWords are a weekday, the end of a month's name, the "th" of a day, the points of "a.m.", and a zone's long name.
	dateWords = regexp.MustCompile(`^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? |(\d)(?:ST|ND|RD|TH)\b|` +
		`(JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)(?:R?UARY|CH|IL|E|Y|UST|T|OBER|T?EMBER)?\b\.?|` +
		`([AP])\.(M)\.| \([A-Z ]+ TIME\)$`)
)

// parseDate gives the seconds of a text in a layout. The machine's own time zone plays no part.
func parseDate(layout, text string) (float64, bool) {
	const firstYear, lastYear, firstShortYear = 1500, 2500, 1940
	t, err := time.ParseInLocation(layout, text, time.UTC)
	if err != nil {
		return 0, false
	}
	switch {
	case !strings.Contains(layout, "06"):
		t = t.AddDate(1970, 0, 0)
	case !strings.Contains(layout, "2006") && t.Year() >= firstShortYear+100:
		t = t.AddDate(-100, 0, 0)
	}
	// Package time takes GMT+2 for the zone's name, and leaves the instant as if it were UTC.
	if _, offset := t.Zone(); offset != 0 && !strings.Contains(layout, "07") {
		t = t.Add(-time.Duration(offset) * time.Second)
	}
	return float64(t.Unix()) + float64(t.Nanosecond())/1e9, firstYear <= t.Year() && t.Year() <= lastYear
}

// findLayout gives the layout of a date that starts with one of days, or none.
func findLayout(text string, days []string) string {
	find := func(layouts []string, text string) (string, bool) {
		i := slices.IndexFunc(layouts, func(layout string) bool { _, ok := parseDate(layout, text); return ok })
		return layouts[max(i, 0)], i >= 0
	}
	if whole, ok := find(days, text); ok {
		return whole
	}
	at := clockStart.FindStringSubmatchIndex(text)
	if at == nil {
		return ""
	}
	day, hasDay := find(days, text[:at[0]])
	clock, hasClock := find(clockLayouts, text[at[3]:])
	isRange := day == "" && strings.HasPrefix(clock, "15:04Z") && strings.Contains(text, "-") // as in 06:00-14:00
	if !hasDay || !hasClock || isRange {
		return ""
	}
	return day + text[at[0]:at[3]] + clock
}

// dateReader reads the dates of a column, of which most have the layout of the one before.
type dateReader struct{ order, layout string }

func (d *dateReader) read(cell string) (seconds float64, ok bool) {
	const longest = 100
	if seconds, ok = parseDate(d.layout, cell); ok || len(cell) > longest || !dateStart.MatchString(cell) {
		return seconds, ok && cell != ""
	}
	text := dateWords.ReplaceAllString(typography.Replace(strings.ToUpper(cell)), "$1$2$3$4")
	if seconds, ok = parseDate(d.layout, text); ok {
		return seconds, true
	}
	// The rarer spellings come last, since each search takes longer than a date.
	text = firstDayOf(otherClock.ReplaceAllString(text, "$1 $2:$3:$4"))
	if parts := endOfDay.FindStringSubmatch(text); parts != nil {
		seconds, ok = d.read(parts[1] + "00" + parts[2])
		return seconds + 24*60*60, ok
	}
	if seconds, ok = parseDate(d.layout, text); ok {
		return seconds, true
	}
	d.layout = findLayout(text, slices.Concat(dayLayouts[""], dayLayouts[d.order]))
	return parseDate(d.layout, text)
}

// firstDayOf writes a quarter or a week of ISO 8601 as its first day, since package time has no layout for them.
func firstDayOf(text string) string {
	number := func(digits string) int { n, _ := strconv.Atoi(digits); return n }
	if parts := quarter.FindStringSubmatch(text); parts != nil {
		return fmt.Sprintf("%s-%02d-01", parts[1]+parts[4], 3*number(parts[2]+parts[3])-2)
	}
	if parts := week.FindStringSubmatch(text); parts != nil {
		inFirstWeek := time.Date(number(parts[1]), time.January, 4, 0, 0, 0, 0, time.UTC)
		sinceMonday := (int(inFirstWeek.Weekday()) + 6) % 7
		return inFirstWeek.AddDate(0, 0, 7*(number(parts[2])-1)-sinceMonday).Format(time.DateOnly)
	}
	return text
}

// readings gives a cell's value in each order in which it is a date.
func readings(cell string) map[string]float64 {
	values := map[string]float64{}
	for _, order := range dateOrders {
		if seconds, ok := (&dateReader{order: order}).read(cell); ok {
			values[order] = seconds
		}
	}
	if len(values) > 1 && !strings.Contains(cell, "-") { // few put a year of two digits first, except with dashes
		delete(values, "ymd")
	}
	return values
}

func isDate(cell string) bool {
	return hasDigit(cell) && dateStart.MatchString(cell) && len(readings(cell)) > 0
}

// needsOrder holds for a date such as 1/2/2021.
func needsOrder(cell string) bool {
	_, ok := new(dateReader).read(cell)
	return !ok && isDate(cell)
}

// orderShown gives the one order in which the cells are dates, if there is one.
func orderShown(cells []string) string {
	first := slices.IndexFunc(cells, needsOrder)
	if first < 0 {
		return ""
	}
	orders := slices.Sorted(maps.Keys(readings(cells[first])))
	left := mapped(orders, func(order string) *dateReader { return &dateReader{order: order} })
	for _, cell := range cells[first:] {
		fitting := filter(left, func(d *dateReader) bool { _, ok := d.read(cell); return ok })
		if len(fitting) == 1 {
			return fitting[0].order
		} else if len(fitting) > 1 {
			left = fitting
		}
	}
	return ""
}
