package dataset

import (
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"gonum.org/v1/gonum/stat"

	ft "github.com/basin/basin/internal/filetest"
)

func load[T string | []byte](t *testing.T, content T, flags Flags) *Data {
	t.Helper()
	d, err := Load(t.Context(), ft.Write(t, "data", content), flags)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// rowsOf builds a table of n rows.
func rowsOf(header string, n int, row func(i int) string) string {
	var text strings.Builder
	text.WriteString(header + "\n")
	for i := range n {
		text.WriteString(row(i) + "\n")
	}
	return text.String()
}

func TestScalingKeepsCloseValuesApart(t *testing.T) {
	p := population(t, "same,near,y\n7,1000000,1000000001\n7,1000001,1000000000\n", Flags{Target: "y"})
	if !slices.Equal(p.X, []float64{0, 0, 1, 0, 1, 1}) || !slices.Equal(p.Y, []float64{1, -1}) {
		t.Errorf("got X = %v and Y = %v", p.X, p.Y)
	}
}

func TestTargetIsStandardised(t *testing.T) {
	p := population(t, cleanTable, Flags{Target: "crop"})
	raw := []float64{2.25, 4, 8.5, 1}
	mean, deviation := stat.PopMeanStdDev(raw, nil)
	for i, value := range raw {
		if want := (value - mean) / deviation; math.Abs(p.Y[i]-want) > 1e-14 {
			t.Errorf("Y[%d] = %v, want %v", i, p.Y[i], want)
		}
	}
}

// Saved runs hold fingerprints, and these numbers feed trajectories on every platform.
func TestFingerprintIsFrozen(t *testing.T) {
	text := rowsOf("a,b,y", 50, func(i int) string { return fmt.Sprintf("%d.7,0.%d,%d.%d", i*i%17, i*7, i%9, i*13) })
	if got, want := population(t, text, Flags{Target: "y"}).Fingerprint, "739868f1a6b20b9cfd724c52c3030c0c"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTwoClassesAreZeroAndOne(t *testing.T) {
	text, digits := population(t, "1,no\n2,yes\n3,no\n", Flags{Target: "2"}), population(t, "1,0\n2,1\n3,0\n", Flags{Target: "2"})
	if text.Fingerprint != digits.Fingerprint {
		t.Errorf("got %v, want %v", text.Y, digits.Y)
	}
	ft.WantText(t, strings.Join(text.Notes, "\n"), `0 for "no" and 1 for "yes"`)
}

func TestUselessColumnsAreLeftOutAloud(t *testing.T) {
	text := rowsOf(",name,id,void,x,y", 60, func(i int) string { return fmt.Sprintf("%d,n%d,%d,NA,%d,%d", i, i, 9000+7*i, i%5, i%3) })
	p := population(t, text, Flags{Target: "y"})
	if p.Rows != 60 || p.Inputs != 3 {
		t.Errorf("got %d rows of %d inputs, want 60 of id, x and the constant", p.Rows, p.Inputs)
	}
	ft.WantText(t, strings.Join(p.Notes, "\n"), "row numbers with no name: column 1", `keeps it): column 2 ("name")`,
		`leaves it out): column 3 ("id")`, `no values: column 4 ("void")`)
	if p := population(t, text, Flags{Target: "y", Categorical: []string{"name"}, Ignore: []string{"3-4"}}); p.Inputs != 62 {
		t.Errorf("got %d inputs, want 60 names, x and the constant", p.Inputs)
	}
}

func TestMissingMarks(t *testing.T) {
	const text = "land,x,y\nNA,1,1\nNone,2,2\nDE,-999.0,3\nDE,None,4\nDE,5,5\n"
	for want, flags := range map[int]Flags{3: {}, 4: {NotMissing: []string{"NA"}}, 2: {Missing: []string{"-999"}}} {
		flags.Target, flags.Gaps = "y", "drop"
		if got := load(t, text, flags).Len(); got != want {
			t.Errorf("%v: %d rows, want %d", flags.Args(), got, want)
		}
	}
}

func TestUnusableChoicesSayWhy(t *testing.T) {
	manyTexts := rowsOf("a,b", maxLevels+1, func(i int) string { return fmt.Sprintf("t%d,%d", i, i%2) })
	for _, c := range []struct {
		text  string
		flags Flags
		want  string
	}{
		{cleanTable, Flags{Target: "yield"}, `no such column; give a number from 1 to 4 or one of "town", "rain"`},
		{cleanRows, Flags{Target: "crop"}, "has no header"},
		{cleanTable, Flags{Target: "5"}, "no such column"},
		{cleanTable, Flags{Target: "2-3"}, "more than one column"},
		{cleanTable, Flags{Target: "crop", Ignore: []string{"snow"}}, `--ignore "snow"`},
		{cleanTable, Flags{Target: "crop", Ignore: []string{"4"}}, "both the target and left out"},
		{cleanTable, Flags{Target: "crop", Ignore: []string{"1-3"}}, "no column is left"},
		{"a,b,b\n1,2,3\n", Flags{Target: "b"}, "could be column 2 or 3"},
		{"a,b\n1,2\n3,2\n", Flags{Target: "b"}, "nothing to learn"},
		{"a,b,c\n1,,1\n,2,2\n", Flags{Target: "c", Gaps: "drop"}, "every row has a missing value"},
		{"a,b\n1e308,1\n-1e308,2\n", Flags{Target: "b"}, "cannot scale"},
		{"a,b\n1e308,1\n-1e308,2\n", Flags{Target: "a"}, "cannot scale"},
		{"a,\x1b[31m\n1,2\n", Flags{Target: "c"}, `"\x1b[31m"`},
		{manyTexts, Flags{Target: "a"}, "limit of 10000"},
		{manyTexts, Flags{Target: "b", Categorical: []string{"a"}}, "limit of 10000"},
		{rowsOf("a,b", 6*maxLevels, func(i int) string { return fmt.Sprintf("t%d,%d", i%maxLevels, i%2) }), Flags{Target: "b"}, "one-hot encoding gives"},
		{cleanTable, Flags{}, "--target COLUMN or --labels FILE"},
		{cleanTable, Flags{Target: "1", Labels: "y"}, "give one of them"},
		{cleanTable, Flags{Target: "1", Header: "2"}, "--header"},
		{cleanTable, Flags{Target: "1", Decimal: "dot"}, "--decimal"},
		{cleanTable, Flags{Target: "1", Dates: "us"}, "--dates"},
		{cleanTable, Flags{Target: "1", Delimiter: "::"}, "--delimiter"},
		{cleanTable, Flags{Target: "1", DropLines: []string{"3-1"}}, "--drop-lines"},
		{cleanTable, Flags{Target: "1", Encoding: "morse"}, "--encoding"},
	} {
		_, err := LoadPopulation(t.Context(), ft.Write(t, "data.csv", c.text), c.flags, Range)
		ft.WantError(t, err, c.want)
	}
}

func TestArgsParseBackToTheFlags(t *testing.T) {
	want := Flags{
		Target: "a b", Labels: "y.npy", Ignore: []string{"a,b", "3-5"}, Categorical: []string{"c"}, Missing: []string{"-999"},
		NotMissing: []string{"NA"}, DropLines: []string{"1", "4"}, Header: "no", Delimiter: "tab", Decimal: "comma", Encoding: "gbk",
		Numeric: []string{"d"}, AnyCase: []string{"e"}, Gaps: "fill", Dates: "dmy",
	}
	var got Flags
	if _, err := kong.Must(&got).Parse(want.Args()); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%q gave %+v, %v", want.Args(), got, err)
	}
}

func TestLooksLikeClasses(t *testing.T) {
	for name, c := range map[string]struct {
		target func(i int) string
		want   bool
	}{
		"text":           {func(i int) string { return string(rune('a' + i%3)) }, true},
		"few codes":      {func(i int) string { return fmt.Sprint(i % 3 * 10) }, true},
		"class numbers":  {func(i int) string { return fmt.Sprint(i % 26) }, true},
		"few fractions":  {func(i int) string { return fmt.Sprint(i%3, ".5") }, false},
		"ages":           {func(i int) string { return fmt.Sprint(20 + i%26) }, false},
		"running number": {func(i int) string { return fmt.Sprint(i) }, false},
	} {
		d := load(t, rowsOf("x,y", 200, func(i int) string { return fmt.Sprint(i%7, ",", c.target(i)) }), Flags{Target: "y"})
		if got, because := d.LooksLikeClasses(); got != c.want {
			t.Errorf("%s: got %v, because %s", name, got, because)
		}
	}
}

func TestTestFileGetsTheTrainingEncoding(t *testing.T) {
	train := load(t, "kind,x,class\na,0,9\nb,10,10\nc,5,2\n", Flags{Target: "class"})
	encoding, err := train.Fit(true, Range)
	if err != nil || !slices.Equal(encoding.Target.Classes, []string{"2", "9", "10"}) {
		t.Fatal(encoding, err)
	}
	encode := func(text string) (x, y []float64, notes string, err error) {
		test, err := train.LoadTest(t.Context(), TestFiles{Path: ft.Write(t, "test.csv", text)})
		if err != nil {
			return nil, nil, "", err
		}
		x, y, err = Encode[float64](encoding, test)
		return x, y, strings.Join(test.Notes, "\n"), err
	}
	for _, text := range []string{"CLASS;extra;X;kind\n10;?;20;c\n2;?;2,5;7\n", "c,20,10\n7,2.5,2\nc,,2\n"} {
		x, y, notes, err := encode(text)
		if err != nil || !slices.Equal(x, []float64{0, 0, 1, 2, 1, 0, 0, 0, 0.25, 1}) || !slices.Equal(y, []float64{2, 0}) {
			t.Errorf("%q: got %v, %v, %v", text, x, y, err)
		}
		ft.WantText(t, notes, `never has them: "7" in column`)
	}
	for text, want := range map[string]string{
		"kind,class\na,9\n":     `lacks 1 column of the training data: "x". It has "kind", "class"`,
		"a,1,9,9\n":             "4 columns where the training data has 3",
		"kind,x,class\na,1,3\n": `has no class "3"`,
	} {
		_, _, _, err := encode(text)
		ft.WantError(t, err, "test.csv", want)
	}
}

func TestSubsetIsScaledByItsOwnRows(t *testing.T) {
	d := load(t, "x,y\n0,a\n100,c\n4,b\n", Flags{Target: "y"})
	encoding, err := d.Subset([]int{2, 0}).Fit(true, Range)
	if err != nil {
		t.Fatal(err)
	}
	if x, y, err := Encode[float32](encoding, d.Subset([]int{1})); err != nil || x[0] != 25 || y[0] != 2 {
		t.Errorf("got %v, %v, %v", x, y, err)
	}
}

func TestMemoryIsProportionalToTheNumbers(t *testing.T) {
	const rows, columns = 50_000, 20
	text := rowsOf("", rows, func(i int) string { return strings.Repeat(fmt.Sprint(i%997, ".25,"), columns-1) + "name" })
	path, before := ft.Write(t, "long.csv", text), ft.Live()
	d, err := Load(t.Context(), path, Flags{Target: "1"})
	if taken := ft.Live() - before; err != nil || d.Len() != rows || taken > 10*rows*columns {
		t.Errorf("holds %d bytes for %d numbers: %v", taken, rows*columns, err)
	}
	runtime.KeepAlive(text)
}
