package dataset

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	ft "github.com/basin/basin/internal/filetest"
	"github.com/basin/basin/internal/source"
)

const (
	cleanHeader = "town,rain,height,crop\n"
	cleanRows   = "Genève,0.5,1200,2.25\nBern,-1.5,200,4\nGenève,2.5,700,8.5\nBern,0.5,450,1\n"
	cleanTable  = cleanHeader + cleanRows
)

func population[T string | []byte](t *testing.T, content T, flags Flags) *Population {
	t.Helper()
	p, err := LoadPopulation(t.Context(), ft.Write(t, "data.csv", content), flags, Range)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func replace(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func utf16Units(text string) []uint16 { return utf16.Encode([]rune(text)) }

// savedForm is cleanTable as someone might save it, and what the notes must say about that.
type savedForm struct{ text, note string }

func savedForms() map[string]savedForm {
	semicolons := replace(cleanTable, ",", ";", ".", ",")
	return map[string]savedForm{
		"decimal commas":            {semicolons, "semicolon-separated, decimal comma"},
		"decimal commas, no header": {replace(cleanRows, ",", ";", ".", ","), "no header"},
		"quoted decimal commas":     {regexp.MustCompile(`(-?\d)\.(\d+)`).ReplaceAllString(cleanTable, `"$1,$2"`), "decimal comma"},
		"thousands points":          {replace(semicolons, "1200", "1.200"), "thousands separators: column 3"},
		"thousands commas":          {replace(cleanTable, "1200", `"1,200"`), "thousands separators: column 3"},
		"thousands spaces":          {replace(cleanTable, "1200", "1\u202f200"), "thousands separators: column 3"},
		"tabs":                      {replace(cleanTable, ",", "\t"), "tab-separated"},
		"tabs after commas":         {replace(cleanTable, ",", ",\t"), "comma-separated"},
		"pipes":                     {replace(cleanTable, ",", "|"), "pipe-separated"},
		"aligned with spaces":       {replace(cleanTable, ",", "   "), "space-separated"},
		"byte-order mark":           {"\ufeff" + replace(cleanTable, "town", `"town"`), ""},
		"UTF-16":                    {string(ft.Little(utf16Units("\ufeff" + cleanTable)...)), "UTF-16"},
		"UTF-16, big-endian":        {string(ft.Big(utf16Units("\ufeff" + cleanTable)...)), "UTF-16"},
		"UTF-16 without its mark":   {string(ft.Little(utf16Units(cleanTable)...)), "UTF-16"},
		"UTF-32":                    {string(ft.Little([]rune("\ufeff" + cleanTable)...)), "UTF-32"},
		"Latin-1":                   {replace(cleanTable, "è", "\xe8", ",4\n", ",\xa04\n"), "Latin-1"},
		"one decomposed accent":     {strings.Replace(cleanTable, "è", "e\u0300", 1), ""},
		"CRLF":                      {replace(cleanTable, "\n", "\r\n"), ""},
		"CR":                        {replace(cleanTable, "\n", "\r"), ""},
		"no final line end":         {strings.TrimSpace(cleanTable), ""},
		"quotes":                    {`"` + strings.TrimSuffix(replace(cleanTable, ",", `" , "`, "\n", "\"\n\""), `"`), ""},
		"line break in quotes":      {replace(cleanTable, "Bern", "\"Bern\n\"\"BE\"\", CH\""), "line break inside quotes: line 3, line 6"},
		"title":                     {"Harvest, by town\n\n" + cleanTable, `line 1 ("Harvest by town")`},
		"padded title":              {"Harvest,,,\n,,,\n" + cleanTable, "header on line 3"},
		"title, no header":          {"Harvest\n" + cleanRows, "no header"},
		"export details":            {"Exported,2024-01-02\nRows,4\n" + cleanTable, "header on line 3"},
		"group names":               {"place,site,site,result\n" + cleanTable, "header on line 2"},
		"units":                     {cleanHeader + ",mm,m,t\n" + cleanRows, `line 2 ("mm m t")`},
		"Excel's delimiter line":    {"sep=;\n" + semicolons, ""},
		"numpy's header":            {"# " + cleanTable, "header on line 1"},
		"numpy's header and spaces": {"# " + replace(cleanTable, ",", " "), "header on line 1"},
		"comments":                  {replace(cleanTable, "Bern,-", "# Bern,0,0,0\nBern,-"), "comments skipped: line 3"},
		"code fence":                {"```csv\n" + cleanTable + "```\n", ""},
		"no header":                 {cleanRows, "no header"},
		"numbered columns":          {"0,1,2,3\n" + cleanRows, "header on line 1"},
		"blank rows":                {"\n" + replace(cleanTable, "\n", "\n\n  \n,,,\n"), ""},
		"stray spaces":              {replace(cleanTable, ",", " , ", "\n", " \n "), ""},
		"final delimiters":          {replace(cleanTable, "\n", ",\n"), ""},
		"final delimiters in rows":  {cleanHeader + replace(cleanRows, "\n", ",\n"), ""},
		"total row":                 {cleanTable + "Total:,2,2550,15.75\n", "summary under the rows: line 6"},
		"two files joined":          {strings.Replace(cleanTable, "Bern", cleanHeader+"Bern", 1), "repeated headers skipped"},
		"another case in a value":   {strings.Replace(cleanTable, "Bern", "BERN", 1), `"Bern" (line 5) as "BERN"`},
		"signs and exponents":       {replace(cleanTable, "-1.5", "\u22121.5", "1200", "+1.2E3", "700", "７００", "450", "4.5d2"), ""},
		"negative in brackets":      {replace(cleanTable, "-1.5", "(1.5)"), ""},
		"units in cells":            {replace(cleanTable, "00,", "00 m,", "450", "450m"), `"m" in column 3`},
		"very long line":            {replace(cleanTable, ",200", ","+strings.Repeat(" ", 1<<20)+"200"), ""},
		"gzip":                      {string(ft.Gzip([]byte(cleanTable))), ""},
		"incomplete rows":           {cleanTable + "Bern,NA,1,1\n,1,1,1\nChur,1,-,#DIV/0!\n", "dropped 3 rows with missing values, leaving 4"},
		"incomplete first row":      {"Bern,,,1\n" + cleanRows, "dropped 1 row"},
	}
}

func TestCleanTable(t *testing.T) {
	p := population(t, cleanTable, Flags{Target: "crop"})
	want := []float64{
		0, 1, 0.5, 1, 1,
		1, 0, 0, 0, 1,
		0, 1, 1, 0.5, 1,
		1, 0, 0.5, 0.25, 1,
	}
	if p.Rows != 4 || p.Inputs != 5 || p.Target != "crop" || !slices.Equal(p.X, want) {
		t.Errorf("got %+v, want X = %v", p, want)
	}
}

func TestSavedFormsGiveTheCleanResult(t *testing.T) {
	want := population(t, cleanTable, Flags{Target: "4"}).Fingerprint
	for name, form := range savedForms() {
		t.Run(name, func(t *testing.T) {
			p := population(t, form.text, Flags{Target: "4"})
			if p.Fingerprint != want {
				t.Errorf("got X = %v and Y = %v, with the notes %q", p.X, p.Y, p.Notes)
			}
			ft.WantText(t, strings.Join(p.Notes, "\n"), form.note)
		})
	}
}

func TestOneByteAtATime(t *testing.T) {
	for name, form := range savedForms() {
		f, err := source.New(iotest.OneByteReader(strings.NewReader(form.text)), source.Unknown)
		if err != nil {
			t.Fatal(name, err)
		}
		if table, err := readTable(f, "", reading{}); err != nil || table.rows < 4 || len(table.columns) != 4 {
			t.Errorf("%s: got %+v, %v", name, table, err)
		}
	}
}

// ambiguity is a table that is refused, and the flags with which it gives the table called same.
type ambiguity struct {
	text    string
	message []string
	settle  Flags
	same    string
}

func ambiguities() map[string]ambiguity {
	const plain = "a,b\n1,5\n2,6\n4,9\n"
	classes := strings.Repeat("1,x\n2,y\n", 10)
	return map[string]ambiguity{
		"1,234": {"a;b\n1;5\n1,500;6\n4;9\n", []string{"line 3", `column 1 ("a")`, "1500 or 1.5", "--decimal"},
			Flags{Decimal: "comma"}, "1,5\n1.5,6\n4,9\n"},
		"1.234 beside hundreds": {"a\tb\n500\t5\n2.000\t6\n1\t9\n", []string{"line 3", "2 or 2000", "--decimal"},
			Flags{Decimal: "comma"}, "500,5\n2000,6\n1,9\n"},
		"two decimal marks": {"a;b\n1.0;5\n2.0;6\n3,5;7\n4;9\n", []string{"line 4", "column 1", `"3,5"`, "decimal point"},
			Flags{DropLines: []string{"4"}}, plain},
		"word among numbers": {plain + "lost,7\n", []string{"line 5", `column 1 ("a")`, `"lost" is not a number`, "--missing"},
			Flags{Missing: []string{"LOST"}}, plain},
		"word past the sample": {"a,b\n" + strings.Repeat("1,5\n2,6\n", sampleRecords) + "x,7\n", []string{"line 2002", "column 1"},
			Flags{DropLines: []string{"4-2002"}}, "1,5\n2,6\n"},
		"codes": {"a,b\n1,5\n2,6\n3+,9\n", []string{"line 4", "--categorical 1"},
			Flags{Categorical: []string{"a"}}, "a,b\np,5\nq,6\nr,9\n"},
		"two units": {"a,b,c\n1 kg,5,1\n500 g,6,2\n2 kg,9,4\n", []string{"line 3", "another unit", "--ignore 1"},
			Flags{Ignore: []string{"A"}}, plain},
		"infinity":  {plain + "-inf,7\n", []string{"line 5", "infinite"}, Flags{Missing: []string{"-inf"}}, plain},
		"short row": {plain + "source: me\n", []string{"line 5 has 1 cell", "--drop-lines 5"}, Flags{DropLines: []string{"5"}}, plain},
		"long row":  {plain + "1,2,3\n", []string{"line 5 has 3 cells"}, Flags{DropLines: []string{"5"}}, plain},
		"open quote": {"a,b\n\"0,0\n1,5\n2,6\n4,9\n", []string{"line 2, column 1", "never closes"},
			Flags{DropLines: []string{"2"}}, plain},
		"stray quotes": {"a,b\n\"0,0\n1,5\n2,6\n4,9\n\"0,0\n", []string{"line 2, column 1", "line 6"},
			Flags{DropLines: []string{"2", "6"}}, plain},
		"header narrower than the rows": {"a,b\n1,5,0\n2,6,0\n2,9,0\n", []string{"line 1 has 2 cells", "--drop-lines 1"},
			Flags{DropLines: []string{"1"}, Ignore: []string{"3"}}, "1,5\n2,6\n2,9\n"},
		"a year for a name": {"a,2020\n1,5\n2,6\n4,9\n", []string{"line 1, column 1", "--header"}, Flags{Header: "yes"}, plain},
		"numbers for names": {"400,label\n" + classes, []string{"line 1, column 2", "--header"}, Flags{Header: "yes"}, classes},
		"counting row":      {"0,1,2\n1,5,1\n", []string{"line 1", "--header"}, Flags{Header: "no"}, "a,b,c\n0,1,2\n1,5,1\n"},
	}
}

func TestAmbiguitiesAreNamedAndFlagsSettleThem(t *testing.T) {
	for name, a := range ambiguities() {
		t.Run(name, func(t *testing.T) {
			_, err := Load(t.Context(), ft.Write(t, "data.csv", a.text), Flags{Target: "2"})
			ft.WantError(t, err, append(a.message, "data.csv")...)
			want := population(t, a.same, Flags{Target: "2"})
			a.settle.Target = "2"
			if got := population(t, a.text, a.settle); got.Fingerprint != want.Fingerprint {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

func TestTheTargetsNameFindsTheHeader(t *testing.T) {
	want := population(t, "1,5\n2,6\n4,9\n", Flags{Target: "2"}).Fingerprint
	for _, text := range []string{"2020,Unit Price\n1,5\n2,6\n4,9\n", "rows,3\na,UNIT_PRICE\n1,5\n2,6\n4,9\n"} {
		if got := population(t, text, Flags{Target: "unit price"}); got.Fingerprint != want {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestTableOfTextAlone(t *testing.T) {
	const rows = "red,yes\nblue,no\nred,no\n"
	with, without := population(t, "colour,sold\n"+rows, Flags{Target: "2"}), population(t, rows, Flags{Target: "2"})
	if with.Rows != 3 || with.Fingerprint != without.Fingerprint {
		t.Errorf("with a header %+v, without %+v", with, without)
	}
}

func TestSummaryWordsCanBeValues(t *testing.T) {
	for _, rows := range []string{"poor,1\naverage,2\naverage,3\n", "average,1\npoor,2\naverage,3\n"} {
		if p := population(t, "grade,y\n"+rows, Flags{Target: "y"}); p.Rows != 3 {
			t.Errorf("%q: %d rows, with the notes %q", rows, p.Rows, p.Notes)
		}
	}
}

func TestNamedEncoding(t *testing.T) {
	if p := population(t, "x,\xf6\xe5\xed\xe0\n1,2\n2,3\n", Flags{Target: "ЦЕНА", Encoding: "windows-1251"}); p.Target != "цена" {
		t.Errorf("the target is %q", p.Target)
	}
}

func TestTablesThatCannotBeRead(t *testing.T) {
	noise := make([]byte, 500)
	for i := range noise {
		noise[i] = byte(i*i + 7*i)
	}
	cut := ft.Gzip(bytes.Repeat([]byte("1,2\n3,4\n"), 100_000))
	for want, content := range map[string]string{
		"no rows":                 "a,b\n",
		"has no rows":             " \n,,\n",
		"binary file":             string(noise),
		"cut short":               string(cut[:len(cut)-30]),
		"limit of 200000 columns": strings.Repeat("1,", maxColumns+5),
		"limit of 16 MiB":         "a,b\n1," + strings.Repeat("2", maxLineBytes),
	} {
		_, err := Load(t.Context(), ft.Write(t, "data.csv", content), Flags{Target: "1"})
		ft.WantError(t, err, want)
	}
}
