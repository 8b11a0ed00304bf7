package dataset

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	ft "github.com/basin/basin/internal/filetest"
)

const someRows = 40

// formatted gives rows in a format that takes a, b, y, the row from 0, and that modulo 20.
func formatted(header, format string) string {
	return rowsOf(header, someRows, func(i int) string { return fmt.Sprintf(format, float64(i*7%23)+0.5, i*5%17, i*i%31, i, i%20) })
}

// Each of these is how some program saves the same table.
func TestExportsGiveThePlainTable(t *testing.T) {
	want := population(t, formatted("a,b,y", "%[1]v,%[2]v,%[3]v"), Flags{Target: "y"})
	for name, c := range map[string]struct{ text, target, note string }{
		"write.table":               {formatted(`"a" "b" "y"`, `"%[4]v" %[1]v %[2]v %[3]v`), "y", "no cell over the rows' names"},
		"write.table, by number":    {formatted("a\tb\ty", "row%[4]v\t%[1]v\t%[2]v\t%[3]v"), "4", "column 1"},
		"write.table, final tabs":   {formatted("a\tb\ty\t", "%[4]v\t%[1]v\t%[2]v\t%[3]v\t"), "y", "no cell over"},
		"write.table with commas":   {formatted(`"name" "a" "b" "y"`, `"%[4]v" "Doe, J%[4]v" %[1]v %[2]v %[3]v`), "y", "space-separated"},
		"write.table with escapes":  {formatted(`"name" "a" "b" "y"`, `"%[4]v" "J \"%[4]v x\" Doe" %[1]v %[2]v %[3]v`), "y", ""},
		"JSON in CSV":               {formatted("note,a,b,y", `"{""k"": ""\""%[4]v""}",%[1]v,%[2]v,%[3]v`), "y", ""},
		"blanks, then a tab":        {formatted("", "%[1]v   %[2]v  %[3]v\t\"car %[4]v\""), "3", "space-separated"},
		"blanks and tabs":           {formatted("", "%[1]v\t%[2]v %[3]v"), "3", "space-separated"},
		"a doubled tab":             {strings.Replace(formatted("", "%[1]v\t%[2]v\t%[3]v"), "\t", "\t\t", 1), "3", ""},
		"tabs, with names":          {formatted("", "car %[4]v\t%[1]v\t%[2]v\t%[3]v"), "4", "tab-separated"},
		"blanks, decimal commas":    {replace(formatted("", "%[1]v %[2]v %[3]v,0"), ".", ","), "3", "space-separated"},
		"units with dashes":         {formatted("a,b,y\n-,$,-", "%[1]v,%[2]v,%[3]v"), "y", `line 2 ("- $ -")`},
		"one unit":                  {formatted("a,b,y\nkg,,", "%[1]v,%[2]v,%[3]v"), "y", `line 2 ("kg")`},
		"an index that restarts":    {formatted(",a,b,y", "%[5]v,%[1]v,%[2]v,%[3]v"), "y", "row numbers"},
		"that index, read again":    {formatted("Unnamed: 0,a,b,y", "%[5]v,%[1]v,%[2]v,%[3]v"), "y", "row numbers"},
		"tickets":                   {replace(formatted("ticket,a,b,y", "31%[4]v0,%[1]v,%[2]v,%[3]v"), "\n313", "\nPC 3"), "y", "differs in most rows"},
		"an index of exploded rows": {regexp.MustCompile(`\d;`).ReplaceAllString(formatted(",a,b,y", "%02[4]v;,%[1]v,%[2]v,%[3]v"), ""), "y", "row numbers"},
		"an index of two levels":    {formatted(",,a,b,y", "%[4]v,%[5]v,%[1]v,%[2]v,%[3]v"), "y", "column 1, column 2"},
		"years beside an index":     {formatted(",2019,2020,2021", "%[4]v,%[1]v,%[2]v,%[3]v"), "4", "header on line 1"},
		"a logger's export":         {formatted("TOA5,site,CR1000,1234\ntime,a,b,y\nTS,m,s,kg\n,Avg,Smp,Avg", "t%[4]v,%[1]v,%[2]v,%[3]v"), "y", "line 4"},
		"ARFF with comments":        {formatted("# r\n@relation r\n@attribute a real\n@attribute b real\n@attribute y real\n@data", "%[1]v,%[2]v,%[3]v %% row, %[4]v"), "y", "ARFF"},
		"LIBSVM":                    {replace(formatted("# made by hand", "%[3]v qid:1 1:%[1]v 2:%[2]v # x"), " 2:0 ", " "), "1", "LIBSVM"},
		"LIBSVM with comments":      {formatted("", `%[3]v 1:%[1]v 2:%[2]v#doc "%[4]v`), "1", "LIBSVM"},
		"names in Windows-1252":     {formatted("name,a,b,y", "n\xe9e%[4]v,%[1]v,%[2]v,%[3]v"), "y", "differs in most rows"},
		"LIBSVM from 0":             {formatted("", "%[3]v 0:%[1]v 1:%[2]v"), "label", "f0 to f1"},
		"ARFF": {formatted("% a, b\n@RELATION r\n@attribute 'a, a' REAL\n@attribute b integer\n@attribute name string\n@attribute y numeric\n@data",
			`%[1]v, %[2]v,'O\'Neil, %[4]v',%[3]v`) + "% the end\n", "y", "ARFF"},
	} {
		t.Run(name, func(t *testing.T) {
			got := population(t, c.text, Flags{Target: c.target})
			if got.Fingerprint != want.Fingerprint {
				t.Errorf("got %d rows of %d inputs, with the notes %q", got.Rows, got.Inputs, got.Notes)
			}
			ft.WantText(t, strings.Join(got.Notes, "\n"), c.note)
		})
	}
}

// A header that is one cell short may lack its first name or its last, unless the first column plainly has names.
func TestShortHeaderIsSettledByAFlag(t *testing.T) {
	want := population(t, formatted("a,b,y", "%[1]v,%[2]v,%[3]v"), Flags{Target: "y"})
	for _, text := range []string{
		formatted("a,b,y", "%[5]v,%[1]v,%[2]v,%[3]v"), formatted("a b y", `"%[4]v.25" %[1]v %[2]v %[3]v`), formatted("1940 1945 1950", "r%[4]v %[1]v %[2]v %[3]v"),
	} {
		_, err := Load(t.Context(), ft.Write(t, "data", text), Flags{Target: "4"})
		ft.WantError(t, err, "--header yes")
		if got := population(t, text, Flags{Target: "4", Header: "yes"}); got.Fingerprint != want.Fingerprint {
			t.Errorf("%.30q: %q", text, got.Notes)
		}
	}
}

func TestAnIndexCanBeKept(t *testing.T) {
	if p := population(t, formatted(",a,y", "%[5]v,%[1]v,%[3]v"), Flags{Target: "y", Numeric: []string{"1"}}); p.Inputs != 3 {
		t.Error(p.Notes)
	}
}

func TestLIBSVMIsToldFromTimesOfDay(t *testing.T) {
	for text, want := range map[string]string{"1 1:35 2:47\n0 1:20 2:11\n": "LIBSVM", "1 9:35 12:47\n0 10:05 12:11\n": "space-separated"} {
		ft.WantText(t, load(t, text, Flags{Target: "1"}).Notes[0], want)
	}
}

func TestWholeCategoriesMayGainDecimals(t *testing.T) {
	d := load(t, "deck,y\n1,5\n2,6\n", Flags{Target: "y", Categorical: []string{"deck"}})
	e, err := d.Fit(false, Range)
	if err != nil {
		t.Fatal(err)
	}
	test, err := d.LoadTest(t.Context(), TestFiles{Path: ft.Write(t, "test", "deck,y\n2.0,5\n1.5,6\n")})
	if err != nil {
		t.Fatal(err)
	}
	if x, _, err := Encode[float64](e, test); err != nil || !slices.Equal(x, []float64{0, 1, 1, 0, 0, 1}) {
		t.Errorf("got %v, %v", x, err)
	}
}

func TestTextUnderAnIndex(t *testing.T) {
	row := func(i int) string { return []string{"red,yes", "blue,no", "red,no"}[i%3] }
	want := population(t, rowsOf("colour,y", 9, row), Flags{Target: "y"})
	for _, header := range []string{",colour,y", "colour,y"} {
		for _, target := range []string{"y", "3"} {
			got := population(t, rowsOf(header, 9, func(i int) string { return fmt.Sprint(i+1, ",", row(i)) }), Flags{Target: target})
			if got.Fingerprint != want.Fingerprint {
				t.Errorf("%q, target %s: %q", header, target, got.Notes)
			}
		}
	}
}

// featureOf trains on a column that has the cells over and over.
func featureOf(t *testing.T, flags Flags, cells ...string) (Feature, error) {
	t.Helper()
	flags.Target = "y"
	d, err := Load(t.Context(), ft.Write(t, "data", rowsOf("x,y", 3*len(cells), func(i int) string { return fmt.Sprint(cells[i%len(cells)], ",", i, ".5") })), flags)
	if err != nil {
		return Feature{}, err
	}
	e, err := d.Fit(false, Range)
	if err != nil {
		t.Fatal(err)
	}
	return e.Features[0], nil
}

func TestWhatAColumnHolds(t *testing.T) {
	const many = "1 2 3 4 5 6 7 8 9 10 11 12 13 "
	for _, c := range []struct {
		cells string
		flags Flags
		want  string // the categories, the range or a part of the error
	}{
		{"1D1 2E2 3E1", Flags{}, "[3E1 2E2 1D1]"},
		{"1D1 2E2 3E1", Flags{Numeric: []string{"x"}}, "10 200"},
		{"1D1 2E2 0.5", Flags{}, "0.5 200"},
		{"1e1 2e2 3E+1", Flags{}, "10 200"},
		{many + "2E2", Flags{}, "1 200"},
		{many + "2D2", Flags{}, "a number or a code"},
		{"1 2 3 3-", Flags{}, "[1 2 3 3-]"},
		{many + "3-", Flags{}, "-3 13"},
		{many + "-4 3-", Flags{}, "--numeric 1"},
		{"2 3 4 5more", Flags{}, "[2 3 4 5more]"},
		{many + "1* 2* 3* 4* 5*", Flags{}, "is not a number"},
		{many + "<1 <2 <3", Flags{}, "is not a number"},
		{"1A 2A 3A 30A", Flags{}, "[1A 2A 30A 3A]"},
		{"1A 2A 3A 30A", Flags{Numeric: []string{"x"}}, "1 30"},
		{"12V 24V 230V", Flags{}, "12 230"},
		{replace(many, " ", "win ") + replace("1 2 3 ", " ", "loss "), Flags{}, "[10win 11win 12win 13win 1loss 1win 2loss 2win 3loss 3win 4win 5win 6win 7win 8win 9win]"},
		{replace(many, " ", "K ") + "2M 3M 4B", Flags{}, "another unit"},
		{many + "14+", Flags{}, "[" + many + "14+]"},
		{"yes no Yes No", Flags{}, "[no yes]"},
		{"ja Ja nein Nein", Flags{}, "[ja nein]"},
		{"AABB aabb AaBb", Flags{}, "[AABB AaBb aabb]"},
		{"1.2.10 1.3.11", Flags{}, "[1.2.10 1.3.11]"},
		{"AA Aa aa", Flags{}, "[AA Aa aa]"},
		{"AA Aa aa", Flags{AnyCase: []string{"x"}}, "[AA]"},
		{"no no. no no. yes", Flags{}, "[no yes]"},
		{strings.Repeat("yes ", 9) + "Yes no", Flags{}, "[no yes]"},
		{"0.3 0.30000000000000004", Flags{}, "0.3 0.3"},
		{"0.3 0.30000001192092896", Flags{}, "0.3 0.3"},
		{"1e-20 2e-20", Flags{}, "1e-20 2e-20"},
		{"1e15 1000000000000001", Flags{}, "1e+15 1.000000000000001e+15"},
		{"47.1234561 47.1234562", Flags{}, "47.1234561 47.1234562"},
	} {
		f, err := featureOf(t, c.flags, strings.Fields(c.cells)...)
		got := fmt.Sprint(f.Categories)
		if f.Min != nil {
			got = fmt.Sprint(*f.Min, *f.Max)
		}
		if got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s with %v: got %s, %v; want %s", c.cells, c.flags.Args(), got, err, c.want)
		}
	}
}

func TestGapsAreFilledAndMarked(t *testing.T) {
	p := population(t, "x,deck,z,y\n0,A,0,1.5\n,,1,2.5\n4,,2,3.5\n8,B,,\n2,,4,1\n", Flags{Target: "y"})
	want := []float64{ // x and its mark, A and its mark, z, 1
		0, 0, 1, 0, 0, 1,
		0.5, 1, 0, 1, 0.25, 1,
		1, 0, 0, 1, 0.5, 1,
		0.5, 0, 0, 1, 1, 1,
	}
	if !slices.Equal(p.X, want) {
		t.Errorf("got %v, want %v", p.X, want)
	}
	ft.WantText(t, strings.Join(p.Notes, "\n"), "filled gaps", "dropped 1 row")
}

func TestAFewNamesAreLeftOut(t *testing.T) {
	text := rowsOf("name,x,y", 8, func(i int) string { return fmt.Sprint("n", i, ",", i%3, ",", i) })
	if p := population(t, text, Flags{Target: "y"}); p.Inputs != 2 {
		t.Error(p.Notes)
	}
}

func TestLongNumbersAreClassesAsWritten(t *testing.T) {
	want := []string{"9007199254740992", "9007199254740993", "19007199254740993"}
	text := rowsOf("x,y", 9, func(i int) string { return fmt.Sprint(i, ",", want[i%3]) })
	if p := population(t, text, Flags{Target: "y"}); !slices.Equal(p.Classes, want) {
		t.Errorf("got %v", p.Classes)
	}
}

func TestJoinedCasesKeepTheirOrder(t *testing.T) {
	got, want := "1,Yes\n2,no\n3,yes\n4,No\n5,Yes\n6,no\n7,yes\n8,No\n", "1,1\n2,0\n3,1\n4,0\n5,1\n6,0\n7,1\n8,0\n"
	if p := population(t, got, Flags{Target: "2"}); p.Fingerprint != population(t, want, Flags{Target: "2"}).Fingerprint {
		t.Errorf("got %v", p.Classes)
	}
}

func TestMarksByColumn(t *testing.T) {
	const text = "garage,front,y\nNA,1,1\nwood,NA,2\nNA,0,0\nwood,3,4\nwood,5,3\n"
	for _, c := range []struct {
		flags Flags
		rows  int
	}{
		{Flags{}, 2}, {Flags{NotMissing: []string{"garage=NA"}}, 4}, {Flags{NotMissing: []string{"NA"}, Missing: []string{"2=NA"}}, 4},
		{Flags{NotMissing: []string{"1=NA"}, Missing: []string{"front=0.0"}}, 3},
	} {
		c.flags.Target, c.flags.Gaps = "y", "drop"
		d := load(t, text, c.flags)
		test, err := d.LoadTest(t.Context(), TestFiles{Path: ft.Write(t, "test", "y,front,garage\n1,1,NA\n2,NA,wood\n0,0,NA\n4,3,wood\n3,5,wood\n")})
		if err != nil || d.Len() != c.rows || test.Len() != c.rows {
			t.Errorf("%v: %d rows, want %d; the test file: %v", c.flags.Args(), d.Len(), c.rows, err)
		}
	}
	ft.WantText(t, strings.Join(load(t, text, Flags{Target: "y", NotMissing: []string{"garrage=NA"}}).Notes, "\n"), `"garrage": no such column`)
	const arff = "@relation r\n@attribute garage {NA, 'wood'}\n@attribute y {0,1}\n@data\nNA,0\nwood,1\n?,1\n"
	if got := load(t, arff, Flags{Target: "y", Gaps: "drop"}).Len(); got != 2 {
		t.Errorf("the ARFF file has %d rows, want 2", got)
	}
}

func TestAdviceLosesNoGoodRows(t *testing.T) {
	const rows = "1,5\n2,6\n4,9\n"
	text := "a,b\n" + rows + "3\n1\n" + rows + "1,2,3\n"
	d := load(t, text, Flags{Target: "a", DropLines: []string{"5-6", "10"}})
	_, err := d.LoadTest(t.Context(), TestFiles{Path: ft.Write(t, "test", text)})
	ft.WantError(t, err, "line 5", "first of 3", "--test-drop-lines 5-6,10")

	for want, text := range map[string]string{
		"not a table":          rowsOf("", 30, func(i int) string { return strings.Repeat("some words ", 1+i%7) }),
		"first of 20":          "a,b\n" + strings.Repeat(rows+"3\n", 20),
		"sparse ARFF":          "@relation r\n@attribute a real\n@data\n{0 1}\n",
		"weights for its rows": "@relation r\n@attribute a real\n@data\n1\n2,{5}\n",
		"relational":           "@relation r\n@attribute a relational\n@data\n1\n",
		"several labels":       strings.Repeat("1,2 1:3 2:4\n", 3),
		"first of 6":           "a,b,c\n" + strings.Repeat("1,2,3\n", 20) + strings.Repeat("4,5\n", 6),
		"another unit":         "a,b\n$1.5M,1\n$700K,2\n$2.5M,3\n$3M,4\n",
		"JSON":                 `[{"a": 1}]`,
	} {
		_, err := Load(t.Context(), ft.Write(t, "data", text), Flags{Target: "1"})
		if ft.WantError(t, err, want); len(Remedies(err)) > 0 {
			t.Errorf("no flag can help: %v", err)
		}
	}
}

func TestLIBSVMTestFileHasTheTrainingWidth(t *testing.T) {
	d := load(t, "+1 1:2 3:4\n-1 2:1\n", Flags{Target: "1"})
	e, err := d.Fit(true, Range)
	if err != nil {
		t.Fatal(err)
	}
	test, err := d.LoadTest(t.Context(), TestFiles{Path: ft.Write(t, "test", "1 1:1\n-1 3:40 9:1\n")})
	if err != nil {
		t.Fatal(err)
	}
	if x, y, err := Encode[float64](e, test); err != nil || !slices.Equal(x, []float64{0.5, 0, 0, 1, 0, 0, 10, 1}) || !slices.Equal(y, []float64{1, 0}) {
		t.Errorf("got %v, %v, %v", x, y, err)
	}
	ft.WantText(t, strings.Join(append(test.Notes, e.Outliers(test)...), "\n"), "never has", `1 in "f3" (40 against 0 to 4)`)
	if warnings := e.Outliers(d); len(warnings) > 0 {
		t.Error(warnings)
	}
}

func TestStreamingHoldsNoRows(t *testing.T) {
	d := load(t, "kind,x,y\na,0,1\nb,1,2\n", Flags{Target: "y"})
	e, err := d.Fit(false, Range)
	if err != nil {
		t.Fatal(err)
	}
	const few, more = 2 * maxLevels, 100_000
	for name, file := range map[string]func(rows int) string{
		"text": func(rows int) string {
			return rowsOf("x,kind", rows, func(i int) string { return fmt.Sprint(i%2, ",new", i) })
		},
		"npy": func(rows int) string {
			return string(ft.NPY("<f8", fmt.Sprintf("(%d, 2)", rows), make([]byte, 16*rows)))
		},
	} {
		path := ft.Write(t, name, file(few+more))
		var seen, early, late int
		_, err := Stream(t.Context(), path, Flags{Target: "y"}, e, d.Schema(), func(example Example) error {
			switch seen++; seen {
			case few:
				early = ft.Live()
			case few + more:
				late = ft.Live()
			}
			if !math.IsNaN(example.Target) {
				t.Fatal("a target from nowhere")
			}
			return example.Fault
		})
		if err != nil || seen != few+more || late-early > more {
			t.Errorf("%s: %d rows, and memory grew by %d bytes: %v", name, seen, late-early, err)
		}
	}
}

func TestClassesThatAreOneNumberAreRefused(t *testing.T) {
	sections := []string{"1.1", "1.2", "1.10"}
	text := rowsOf("x,y", 3000, func(i int) string { return fmt.Sprint(i%7, ",", sections[i/1000]) })
	d := load(t, text, Flags{Target: "y"})
	_, err := d.Fit(true, Range)
	ft.WantError(t, err, `line 2002, column 2 ("y"): "1.10"`, "--categorical 2 or --numeric 2")
	ft.WantError(t, population(t, text, Flags{Target: "y"}).NoClasses, "line 2002")
	if _, err := d.Fit(false, Range); err != nil {
		t.Errorf("as a quantity: %v", err)
	}
	for flag, want := range map[string]int{"--categorical": 3, "--numeric": 2} {
		if got := population(t, text, parseFlags(t, "--target", "y", flag, "2")).Classes; len(got) != want {
			t.Errorf("%s gives the classes %q", flag, got)
		}
	}
}
