package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/kong"
)

// Flags say what to predict and settle whatever a file leaves ambiguous. A
// command embeds them. Whatever is left unset is guessed, and each guess is noted.
type Flags struct {
	Target      string   `help:"The column to predict: its name, or its number from 1." placeholder:"COLUMN"`
	Labels      string   `help:"A file with one target for each row, in place of --target." placeholder:"FILE"`
	Ignore      []string `help:"Columns to leave out: names, numbers or ranges such as 3-5." placeholder:"COLUMN"`
	Categorical []string `help:"Columns whose values are categories, exactly as written." placeholder:"COLUMN"`
	Numeric     []string `help:"Columns whose values are numbers, even if they look like codes." placeholder:"COLUMN"`
	AnyCase     []string `help:"Columns in which letter case never tells categories apart." placeholder:"COLUMN"`
	Missing     []string `help:"More values that mean missing, such as --missing=-999, or age=0 for one column." placeholder:"[COLUMN=]VALUE"`
	NotMissing  []string `help:"Usual marks of a missing value that are real values here, such as NA, or garage=NA." placeholder:"[COLUMN=]VALUE"`
	Gaps        string   `help:"Drop the rows that lack a feature, or fill and mark the gaps. Default: fill." placeholder:"drop|fill"`
	DropLines   []string `help:"Lines of the table to leave out, such as 1-3,57." placeholder:"LINES"`
	Header      string   `help:"Whether the table's first row names its columns." placeholder:"yes|no"`
	Delimiter   string   `help:"What separates the cells: one character, tab or space." placeholder:"CHAR"`
	Decimal     string   `help:"The decimal mark." placeholder:"point|comma"`
	Dates       string   `help:"The order of day, month and year in dates such as 01/02/2021." placeholder:"dmy|mdy|ymd"`
	Encoding    string   `help:"The table's text encoding, such as windows-1251 or shift_jis." placeholder:"NAME"`

	// Recode, if set, rewrites each line of text. It lets what a release stored read files as that release did.
	Recode func(line []byte) []byte `kong:"-"`

	isOfTest, isOfLabels bool
}

// dropFlag names the flag that gives DropLines, if one does.
func (f Flags) dropFlag() string {
	switch {
	case f.isOfLabels:
		return ""
	case f.isOfTest:
		return "test-drop-lines"
	}
	return "drop-lines"
}

// Args gives the flags that are set as command-line words.
func (f Flags) Args() []string {
	var words []string
	for _, field := range kong.Must(&f, kong.NoDefaultHelp()).Model.Flags {
		value, _ := field.Target.Interface().(string)
		if list, ok := field.Target.Interface().([]string); ok {
			value = kong.JoinEscaped(list, ',')
		}
		words = append(words, flag(field.Name, value)...)
	}
	return words
}

// Check reports wrong usage: whatever is wrong before any file is opened.
func (f Flags) Check() error {
	switch {
	case f.Target == "" && f.Labels == "":
		return errors.New("say what to predict, with --target COLUMN or --labels FILE")
	case f.Target != "" && f.Labels != "":
		return errors.New("--target and --labels both say what to predict: give one of them")
	}
	return f.CheckForm()
}

// CheckForm is Check for a file that need not have a target.
func (f Flags) CheckForm() error {
	switch {
	case !slices.Contains([]string{"", dropGaps, fillGaps}, f.Gaps):
		return fmt.Errorf("--gaps is drop or fill, not %s", quote(f.Gaps))
	case !slices.Contains([]string{"", "yes", "no"}, f.Header):
		return fmt.Errorf("--header is yes or no, not %s", quote(f.Header))
	case !slices.Contains([]string{"", "point", "comma"}, f.Decimal):
		return fmt.Errorf("--decimal is point or comma, not %s", quote(f.Decimal))
	case f.Dates != "" && !slices.Contains(dateOrders, f.Dates):
		return fmt.Errorf("--dates is dmy, mdy or ymd, not %s", quote(f.Dates))
	}
	if _, err := f.delimiter(); err != nil {
		return err
	}
	if _, err := f.droppedLines(); err != nil {
		return err
	}
	_, err := decoder(f.Encoding)
	return err
}

// delimiter is 0 when it is left to be guessed.
func (f Flags) delimiter() (rune, error) {
	d := f.Delimiter
	for delimiter, name := range delimiterNames {
		if d == name {
			return delimiter, nil
		}
	}
	switch {
	case d == "":
		return 0, nil
	case d == `\t`:
		return '\t', nil
	case len(d) == 1 && d[0] < utf8.RuneSelf && !strings.ContainsAny(d, "\"\r\n\x00"):
		return rune(d[0]), nil
	}
	return 0, fmt.Errorf("--delimiter is one ASCII character, tab or space, not %s", quote(d))
}

func (f Flags) droppedLines() ([]span, error) {
	spans := make([]span, len(f.DropLines))
	for i, text := range f.DropLines {
		var ok bool
		if spans[i], ok = parseSpan(text); !ok {
			return nil, fmt.Errorf("--drop-lines takes line numbers from 1 and ranges such as 1-3, not %s", quote(text))
		}
	}
	return spans, nil
}

// span is a range of lines or columns, counted from 1, with both ends included.
type span struct{ first, last int }

func parseSpan(text string) (span, bool) {
	from, to, isRange := strings.Cut(strings.TrimSpace(text), "-")
	if !isRange {
		to = from
	}
	first, err1 := strconv.Atoi(from)
	last, err2 := strconv.Atoi(to)
	return span{first, last}, err1 == nil && err2 == nil && 1 <= first && first <= last
}

func (s span) String() string {
	if s.first == s.last {
		return strconv.Itoa(s.first)
	}
	return fmt.Sprintf("%d-%d", s.first, s.last)
}

func (s span) contains(n int) bool { return s.first <= n && n <= s.last }
