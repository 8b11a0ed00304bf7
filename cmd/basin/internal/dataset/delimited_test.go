package dataset

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/alecthomas/kong"

	ft "github.com/basin/basin/internal/filetest"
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
		"thousands points":          {replace(semicolons, "1200", "1.200"), ""},
		"thousands commas":          {replace(cleanTable, "1200", `"1,200"`), ""},
		"thousands spaces":          {replace(cleanTable, "1200", "1\u202f200"), ""},
		"tabs":                      {replace(cleanTable, ",", "\t"), "tab-separated"},
		"tabs after commas":         {replace(cleanTable, ",", ",\t"), "comma-separated"},
		"pipes":                     {replace(cleanTable, ",", "|"), "pipe-separated"},
		"aligned with spaces":       {replace(cleanTable, ",", "   "), "space-separated"},
		"byte-order mark":           {"\ufeff" + replace(cleanTable, "town", `"town"`), ""},
		"UTF-16":                    {string(ft.Little(utf16Units("\ufeff" + cleanTable)...)), "UTF-16"},
		"UTF-16, big-endian":        {string(ft.Big(utf16Units("\ufeff" + cleanTable)...)), "UTF-16"},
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
		"total row":                 {cleanTable + "Total:,2,2550,15.75\n", "totals or notes: line 6"},
		"total row without a label": {cleanTable + "All,2,2550,15.75\n", "line 6"},
		"total row on top":          {cleanHeader + "Total,2,2550,15.75\n" + cleanRows, "line 2"},
		"sums beside means":         {cleanTable + "All,0.5,2550,3.94\n", "line 6"},
		"other total on top":        {cleanHeader + "World,2,2550,15.75\n" + cleanRows, "line 2"},
		"statistics":                {cleanTable + "Overall,0.5,637.5,3.94\nSD,1.6,427,3.3\nMax,2.5,1200,8.5\n", "line 8"},
		"crowns":                    {regexp.MustCompile(`;(\d+0);`).ReplaceAllString(semicolons, ";kr. $1;"), `"kr." in column 3`},
		"subtotals":                 {replace(cleanTable, ",4\n", ",4\nSubtotal,-1,1400,6.25\n") + "Subtotal,3,1150,9.5\n,,,\n", "line 7"},
		"row of means":              {cleanTable + "Mean,0.5,637.5,3.94\n", "line 6"},
		"source line":               {cleanTable + "Source: Office, 2020\n", "line 6"},
		"notes below":               {cleanTable + ",,,\nAll figures rounded,,,\nsee, annex\n", `line 8 ("see annex")`},
		"a name in Windows-1252":    {replace(cleanTable, "height", "H\xf6he"), `not UTF-8 (--encoding`},
		"per cent and euros":        {replace(semicolons, "0;", "0 €;", ",5;", ",5%;"), `"%" in column 2`},
		"rows without a target":     {cleanTable + "Chur,1,-,#DIV/0!\n", "dropped 1 row with missing values, leaving 4"},
		"two files joined":          {strings.Replace(cleanTable, "Bern", cleanHeader+"Bern", 1), "repeated headers skipped"},
		"another case in a value":   {strings.Replace(cleanTable, "Bern", "BERN", 1), `"Bern" (line 5) as "BERN"`},
		"signs and exponents":       {replace(cleanTable, "-1.5", "\u22121.5", "1200", "+1.2E3", "700", "７００", "450", "4.5d2"), ""},
		"negative in brackets":      {replace(cleanTable, "-1.5", "(1.5)"), ""},
		"units in cells":            {replace(cleanTable, "00,", "00 m,", "450", "450m"), `"m" in column 3`},
		"very long line":            {replace(cleanTable, ",200", ","+strings.Repeat(" ", 1<<20)+"200"), ""},
		"gzip":                      {string(ft.Gzip([]byte(cleanTable))), ""},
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

// ambiguity is a table that is refused, with the flags that it names and under which it gives the table called same.
type ambiguity struct{ text, message, settle, same string }

func ambiguities() map[string]ambiguity {
	const plain, withGap = "a,b\n1,5\n2,6\n4,9\n", "a,b\n1,5\n2,6\n4,9\n,7\n"
	classes := strings.Repeat("1,x\n2,y\n", 10)
	numbered := func(odd map[int]string) string {
		return rowsOf("a,b", 1500, func(i int) string { return fmt.Sprint(cmp.Or(odd[i], fmt.Sprint(i*37%1499)), ",", i%5) })
	}
	fractions := rowsOf("", 9, func(i int) string { return fmt.Sprint(i, ".5,", i*i%7, ".25,", i%4, ".5") })
	shares := rowsOf("", 9, func(i int) string { return fmt.Sprintf("0.%d13,0.%d27,0.%d41", i, i*i%10, 9-i) })
	flagged := rowsOf("a,b", 40, func(i int) string {
		return fmt.Sprint(i, ".5 ", []string{"p", "e", "u", "d", "", "", "", ""}[i%8], ",", i%5)
	})
	sparse := func(word string) string {
		return rowsOf("a,b", 60, func(i int) string { return fmt.Sprint([]any{word, word, float64(i) / 4}[i%3], ",", i%5) })
	}
	const regions = "a,b\n1,EU\n2,NA\n3,SA\n4,EU\n"
	return map[string]ambiguity{
		"1,234": {"a;b\n1;5\n1,500;6\n4;9\n", `line 3, column 1 ("a"): "1,500" could be 1500 or 1.5`, "--decimal comma",
			"1,5\n1.5,6\n4,9\n"},
		"1.234 beside hundreds": {"a\tb\n500\t5\n2.000\t6\n1\t9\n", "2 or 2000", "--decimal comma", "500,5\n2000,6\n1,9\n"},
		"two decimal marks":     {"a;b\n1.0;5\n2.0;6\n4;9\n3,5;7\n", "line 5, column 1", `--missing "1=3\\,5"`, withGap},
		"word among numbers":    {plain + "lost,7\n", `line 5, column 1 ("a"): "lost" is not`, "--missing 1=lost", withGap},
		"a typo past the sample": {numbered(map[int]string{1200: "I234"}), "line 1202", "--missing 1=I234",
			numbered(map[int]string{1200: "NA"})},
		"three typos": {numbered(map[int]string{3: "4O", 9: "3x", 50: "l7"}), "line 5", "--missing 1=4O,1=3x,1=l7",
			numbered(map[int]string{3: "NA", 9: "NA", 50: "NA"})},
		"a code":                  {"a,b\n1,5\n2,6\n3+,9\n", "line 4", "--categorical 1", "a,b\np,5\nq,6\nr,9\n"},
		"two units":               {"c,b,a\n1 kg,5,1\n500 g,6,2\n2 kg,9,4\n", "line 3, column 1", "--ignore 1", plain},
		"infinity":                {plain + "-inf,7\n", "infinite", "--missing 1=-inf", withGap},
		"short row":               {plain + "7\n", "line 5 has 1 cell", "--drop-lines 5", plain},
		"long row":                {plain + "1,2,3\n", "line 5 has 3 cells", "--drop-lines 5", plain},
		"units among the rows":    {"a,b\n1,5\nkg,m\n2,6\n4,9\n", "line 3", "--drop-lines 3", plain},
		"open quote":              {"a,b\n\"0,0\n1,5\n2,6\n4,9\n", "line 2, column 1: a quote", "--drop-lines 2", plain},
		"narrow header":           {"a,b\n1,5,0\n2,6,1\n2,9,0\n", "line 1 has 2 cells", "--drop-lines 1", "1,5,0\n2,6,1\n2,9,0\n"},
		"a year for a name":       {"a,2020\n1,5\n2,6\n4,9\n", "line 1, column 1", "--header yes", plain},
		"a number for a name":     {"400,label\n" + classes, "line 1, column 2", "--header yes", classes},
		"years for names":         {"2019,2020,2021" + replace(fractions, ".", "00"), "line 1", "--header yes", replace(fractions, ".", "00")},
		"wavelengths for names":   {"400,450,620" + fractions, "line 1", "--header yes", fractions},
		"quantiles for names":     {"0.1,0.5,0.9" + shares, "line 1", "--header yes", shares},
		"Excel's error in German": {plain + "#NV,7\n", "line 5", `--missing "1=#NV"`, withGap},
		"flags beside numbers":    {flagged, "line 2", "--ignore 1", ""},
		"a typo beside text":      {"a,b\n1,p\nl,q\n2,p\n", "line 3", "--missing 1=l", "a,b\n1,p\n,q\n2,p\n"},
		"counting row":            {"0,1,2\n1,5,1\n", "line 1", "--header no", "a,b,c\n0,1,2\n1,5,1\n"},
		"NA beside EU":            {regions, `line 3, column 2 ("b"): "NA" may be a class`, "--not-missing 2=NA", replace(regions, "NA", "NB")},
		"NA beside EU is missing": {regions, "line 3", "--missing 2=NA", replace(regions, "2,NA\n", "")},
		"NA beside most codes":    {"a,b\n1,EMEA\n2,NA\n3,APAC\n4,LatAm\n", "line 3", "--missing 2=NA", "1,EMEA\n3,APAC\n4,LatAm\n"},
		"mostly one word":         {sparse("unknown"), "line 2", "--missing 1=unknown", sparse("NA")},
		"sodium":                  {"a,b\n1,Mg\n2,Na\n3,Mg\n", "line 3", "--not-missing 2=Na", "1,0\n2,1\n3,0\n"},
		"a dash for a class":      {"a,b\n7,-\n" + classes, `line 2, column 2 ("b"): "-" may be`, "--missing 2=-", classes},
		"day and month":           {"a,b\n01/02/2021,5\n02/02/2021,6\n04/02/2021,9\n", `line 2, column 1 ("a")`, "--dates dmy", plain},
		"a word among dates":      {"a,b\n2021-02-01,5\n2021-02-02,6\n2021-02-04,9\nsoon,7\n", "line 5", "--ignore 1", ""},
		"Windows-1252":            {"a,b\n1,caf\xe9\n2,th\xe9\n", "line 2, column 2", "--encoding windows-1252", "1,0\n2,1\n"},
		"a euro of Windows-1252":  {"a,b\n1 \x80,5\n2 \x80,6\n4 \x80,9\n", "line 2, column 1", "--encoding windows-1252", plain},
		"UTF-16 without its mark": {string(ft.Little(utf16Units(plain)...)), "line 1", "--encoding utf-16le", plain},
		"UTF-32":                  {string(ft.Little([]rune("\ufeff" + plain)...)), "line 1", "--encoding utf-32", plain},
	}
}

func parseFlags(t *testing.T, words ...string) (flags Flags) {
	t.Helper()
	if _, err := kong.Must(&flags).Parse(words); err != nil {
		t.Fatal(err)
	}
	return flags
}

func TestAmbiguitiesNameAFlagThatSettlesThem(t *testing.T) {
	for name, a := range ambiguities() {
		t.Run(name, func(t *testing.T) {
			_, err := Load(t.Context(), ft.Write(t, "data.csv", a.text), Flags{Target: "2"})
			ft.WantError(t, err, a.message, a.settle, "data.csv")
			if a.same == "" {
				return
			}
			flag, value, _ := strings.Cut(replace(a.settle, `"`, "", `\\`, `\`), " ")
			got, want := population(t, a.text, parseFlags(t, "--target", "2", flag, value)), population(t, a.same, Flags{Target: "2"})
			if got.Fingerprint != want.Fingerprint {
				t.Errorf("got X = %.9v, want %.9v; the notes are %q", got.X, want.X, got.Notes)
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
	for text, target := range map[string]string{"2030,2031\n": "2031", "a,Gr\xf6\xdfe\n": "Größe"} {
		if got := population(t, text+"1,5\n2,6\n4,9\n", Flags{Target: target}); got.Fingerprint != want {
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

func TestWhichRowsAreData(t *testing.T) {
	survey := rowsOf("", 12, func(i int) string { return fmt.Sprint(900+i, ",", []string{"no,p", "yes,q"}[i%2]) })
	doubling := rowsOf("x,z,y", 12, func(i int) string { return fmt.Sprint(1<<i, ",", 3<<i, ",", 5<<i) })
	long := rowsOf("", 3000, func(i int) string { return fmt.Sprint(i%10, ",", i%4) })
	for text, rows := range map[string]int{
		"x,how,y\n1,p,7\n4,q,2\n5,Total,9\n2.5,Average,4.5\n": 2, "x,how,y\n1,p,7\n4,q,2\n2,Total,3\n3,mean,8\n": 4,
		"how,x,y\np,1,7\nq,4,2\n,2.5,4.5\n": 2, "x,y\n1,7\n4,2\n\n2.5,4.5\n": 2, "how,x,y\np,1,7\nq,4,2\n,2.5,3\n": 3,
		"how,x,y\np,1,7\nq,4,2\nAll,2.5,4.5\n": 2, "how,x,y\np,1,7\np,4,2\np Ergebnis,5,9\nq,1,1\n": 3,
		"how,x,y\np,1,7\np,4,2\n,5,9\nq,1,1\nq,2,3\n,3,4\n": 4, "how,x,y\np,1,7\np,4,2\n,5,8\nq,1,1\n": 4,
		"land,sex,y\nA,Total,9\nA,M,4\nA,F,5\nB,Total,30\nB,M,10\nB,F,20\n":                       4,
		"land,sex,y\nA,Total,9\nA,M,4\nA,F,5\nB,Total,12\nB,M,10\nB,F,20\n":                       6,
		"id,smokes,by,y\n,Response,mail,Response" + replace(survey, ",p", ",mail,p", ",q", ",,q"): 12,
		"x,y\n13500,4500" + long: 3000, "x,y\n13500,2" + long: 3001, "x,y\n900,300" + long: 3001,
		"grade,y\npoor,1\naverage,2\naverage,3\n": 3, "grade,y\naverage,1\npoor,2\naverage,3\n": 3,
		"how,x,y\nmax,1.5,7\nmin,4.5,2\nmean,1.25,6\n": 3, "how,x,y\nmax,1.5,7\nmin,4.5,2\nsum,1.25,6\n": 3,
		"how,x,y\nmax,1.5,7\nmin,4.5,2\nmean,3,4.5\n": 2, "how,x,y\nmax,1.5,7\nmin,4.5,2\nTotal,,20\n": 2,
		"id,smokes,y\n,Response,Response" + survey: 12, "id,smokes,y\n,no,Response" + survey: 13, doubling: 12,
		"grade,y\naverage,1\npoor,3\naverage,2\n":           3,
		"how,y\nmax,1\nmin,3\nSource: Office, 2020\n":       2,
		"how,x,y\nmean,1.5,7\nmin,4.5,2\nmax,1.25,6\n":      3,
		"how,y\nTotal fat,4\nTotal salt,3\nTotal sugar,2\n": 3,
		"x,y\n1,+\n2,-\n3,-\n":                              3, "x,y\n1,M\n2,NA\n3,F\n": 2, "x,y\n1,YES\n2,NA\n3,NO\n": 2,
	} {
		if p := population(t, text, Flags{Target: "y"}); p.Rows != rows {
			t.Errorf("%.200q: %d rows, want %d; the notes are %q", text, p.Rows, rows, p.Notes)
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
