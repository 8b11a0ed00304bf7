package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// textFile is delimited text or ARFF.
type textFile struct {
	*table
	records records
	header  record // without cells if there is none
	// The rows start at firstLine. Those before dataLine are units or the like.
	firstLine, dataLine int
	// pointIsLikely says that, with nothing else to go by, 1.234 is under two. usualMark overrides that.
	pointIsLikely bool
	usualMark     decimalMark
}

// openText tells delimited text, ARFF and LIBSVM apart.
func openText(t *table, file io.Reader) (format, error) {
	text, err := newLines(file, t.flags)
	if err != nil {
		return nil, err
	}
	text.readAhead(sampleRows+fewestSampleRows, sampleBytes)
	if err := text.checkIsText(); err != nil {
		return nil, err
	}
	f := &textFile{table: t, records: records{lines: text, dropFlag: t.flags.dropFlag()}}
	if f.records.delimiter, err = t.flags.delimiter(); err != nil || len(text.ahead) == 0 {
		return nil, cmp.Or(err, text.err, errNoRows)
	}
	if declared := excelDelimiterLine.FindSubmatch(text.ahead[0].text); declared != nil {
		f.records.delimiter, text.ahead = cmp.Or(f.records.delimiter, rune(declared[1][0])), text.ahead[1:]
	}
	if f.records.delimiter == 0 && isLIBSVM(text.ahead) {
		return &sparseFile{table: t, lines: text}, nil
	}
	t.columns, err = readARFFColumns(text)
	t.isText, t.named, f.records.isARFF = true, t.columns != nil, t.columns != nil
	return f, err
}

// infer finds the layout of a training file, and what its columns hold.
func (f *textFile) infer() error {
	namesTarget := func(r record) bool {
		position, isSpan := parseSpan(f.flags.Target)
		isName := !isSpan || position.last > len(r.cells)
		return isName && len(r.filled()) > 1 && countNames(r, f.flags.Target) > 0
	}
	guess := func(s *sample) (int, error) { return s.guessHeader(namesTarget, f.flags.Header == "yes") }
	s, err := f.findLayout(namesTarget, guess)
	if err != nil {
		return err
	}
	// Unlike a row that wants a prediction, a row with one word alone is of no use.
	for i := 0; !f.named && s.width > 1 && i+1 < len(s.rows) && isTitle(s.rows[i]); i++ {
		f.dataLine = s.rows[i].line + 1
	}
	f.firstLine, f.unitsRow = f.dataLine, f.named && f.dataLine > f.firstLine
	if err := f.applyFlags(); err != nil {
		return err
	}
	rows := f.dataRows(s)
	for j, c := range f.columns {
		f.inferColumn(c, cellsIn(rows, j))
	}
	f.findNotation(rows)
	return nil
}

// follow finds the columns of the training data in another file.
func (f *textFile) follow(trained *table) error {
	// A header is known by most of the features' names. Failing that, it is a first row of which nothing can be read.
	names := mapped(trained.features, func(c *column) string { return c.name })
	namesFeatures := func(r record) bool { return trained.named && 2*countNames(r, names...) > len(names) }
	s, err := f.findLayout(namesFeatures, func(s *sample) (int, error) {
		first := slices.IndexFunc(s.rows, func(r record) bool { return r.fits(s.width) && namesFeatures(r) })
		if first >= 0 {
			return first, nil
		}
		first = slices.IndexFunc(s.rows, func(r record) bool { return r.fits(s.width) && (s.width < 3 || !isTitle(r)) })
		if first >= 0 && (f.flags.Header == "yes" || trained.isForeign(s.rows[first].cells[:s.width])) {
			return first, nil
		}
		return noHeader, nil
	})
	if err == nil {
		err = f.adopt(trained)
	}
	if err != nil {
		return err
	}
	if trained.unitsRow {
		f.firstLine = f.dataLine
	}
	rows := f.dataRows(s)
	for j, c := range f.columns {
		if c.isQuantity() {
			c.Unit = followedUnit(c.Unit, newTally(cellsIn(rows, j), c.missing), trained.unitsUnknown)
		}
	}
	f.findNotation(rows)
	// Another delimiter often comes with another decimal mark, as semicolons do with commas.
	isSavedAlike := trained.delimiter == "" || trained.delimiter == f.delimiter || f.records.delimiter == noDelimiter
	if isSavedAlike || (f.records.delimiter == ';') == (trained.mark == decimalComma) {
		f.usualMark = trained.mark
	}
	f.pointIsLikely = f.pointIsLikely && trained.mark != decimalComma
	return nil
}

// followedUnit lets a currency's sign come and go, as a spreadsheet's format does. A % may only come: a share
// without it may be a hundredth of the number.
func followedUnit(trained string, found *tally, isUnknown bool) string {
	gains := trained == "" && (found.unit == "%" || isCurrency(found.unit))
	loses := found.unit == "" && found.numbers > 0 && isCurrency(trained)
	if isUnknown || gains || loses {
		return found.unit
	}
	return trained
}

// findLayout settles the delimiter, the columns' names and the first line of the rows.
func (f *textFile) findLayout(isHeader func(record) bool, findHeader func(*sample) (int, error)) (*sample, error) {
	r := &f.records
	if r.delimiter == 0 {
		r.delimiter = r.chooseDelimiter(isHeader, !f.flags.isOfLabels)
	}
	f.delimiter = cmp.Or(delimiterNames[r.delimiter], "other")
	rows, err := r.peek(r.delimiter, sampleRows, sampleCells)
	if !slices.ContainsFunc(rows, func(r record) bool { return !r.mayBeComment() }) {
		return nil, cmp.Or(err, errNoRows)
	}
	if r.isARFF {
		return &sample{rows: rows, width: len(f.columns)}, nil
	}
	s := newSample(rows, anyColumnMarks(f.flags))
	header, err := s.padShortHeader(isHeader, f.flags)
	f.rowNames = header != noHeader
	if err == nil && header == noHeader && f.flags.Header != "no" {
		header, err = findHeader(s)
	}
	if err != nil {
		return nil, err
	}
	if s.width > maxColumns {
		return nil, fmt.Errorf("the table is %w", errTooWide)
	}
	f.columns, f.named = newColumns(s.width), header != noHeader
	if !f.named {
		for i := 0; i+1 < len(rows) && !rows[i].fits(s.width) && (isTitle(rows[i]) || rows[i].mayBeComment()); i++ {
			f.firstLine, f.dataLine = rows[i].line+1, rows[i].line+1
		}
		return s, nil
	}
	f.header = record{line: rows[header].line, cells: rows[header].cells[:s.width]}
	for j, c := range f.columns {
		c.name = columnName(f.header.cells[j])
		if c.name != f.header.cells[j] {
			f.notes.list("names that are not UTF-8 (--encoding names another encoding)", c.String())
		}
	}
	f.firstLine, f.dataLine = f.header.line+1, f.header.line+1
	for i := header + 1; i < min(len(rows), header+fewestSampleRows) && s.isSubheader(i); i++ {
		f.dataLine = rows[i].line + 1
	}
	return s, nil
}

func isTitle(r record) bool {
	filled := r.filled()
	return len(filled) == 1 && hasLetter(filled[0]) && !isNumber(filled[0])
}

// dataRows gives the sample without what may not be data.
func (f *textFile) dataRows(s *sample) []record {
	rows := filter(s.below(noHeader), func(r record) bool { return r.line >= f.dataLine && !f.repeatsHeader(r) })
	mayBeFooter := func(r record) bool { return summaryLabel(r) != noLabel || s.width > 1 && isNote(r) }
	n := len(rows)
	for n > max(1, len(rows)-fewestSampleRows) && mayBeFooter(rows[n-1]) {
		n--
	}
	return rows[:n]
}

// repeatsHeader finds the header of a second file that was appended to the first.
func (f *textFile) repeatsHeader(r record) bool {
	names := f.header.cells
	isName := func(name, cell string) bool { return name == trimBlanks(cell) }
	return names != nil && len(r.cells) >= len(names) && slices.EqualFunc(names, r.cells[:len(names)], isName) &&
		slices.ContainsFunc(names, hasLetter)
}

// isComment tells a comment from a row that starts with #ff0000, or with a spreadsheet's error in any language.
func (f *textFile) isComment(r record) bool {
	if !r.mayBeComment() {
		return false
	}
	isError := sheetError.MatchString(r.cells[0]) || f.columns[0].missing.inNumbers(cleanCell(r.cells[0]))
	return r.isComment || !r.fits(len(f.columns)) || f.columns[0].kind == numbers && !isError
}

var sheetError = regexp.MustCompile(`^#(¡?\p{Lu}[\p{Lu}/0]*[!?]|N/?\p{Lu})$`)

func (f *textFile) each(visit func(row) error) error {
	cells := make([]float64, len(f.columns))
	end := &ending{table: f.table, visit: visit, sums: newSums(f.columns)}
	for {
		r, ok := f.records.next()
		switch {
		case !ok && f.records.err != nil:
			return f.records.err
		case !ok:
			err := end.finish()
			f.describe()
			return err
		case r.line < f.dataLine:
			if r.line != f.header.line && r.used() > 0 {
				f.notes.list("skipped above the rows", r.String())
			}
			if r.line < f.firstLine {
				continue
			}
		case f.isComment(r):
			f.notes.list("comments skipped", fmt.Sprint("line ", r.line))
			continue
		case f.repeatsHeader(r):
			f.notes.list("repeated headers skipped", fmt.Sprint("line ", r.line))
			continue
		case r.spansLines: // stray quotes also make these
			f.notes.list("rows with a line break inside quotes", fmt.Sprint("line ", r.line))
		}
		if err := end.add(r, f.readRow(r, cells)); err != nil {
			return err
		}
	}
}

func (f *textFile) hold() error {
	err := f.holdRows(f.each)
	if err == nil && f.startsWithTotals() {
		held := f.row
		f.rows, f.row = f.rows-1, func(i int, spare []float64) []float64 { return held(i+1, spare) }
		f.notes.list("skipped as totals or notes", "the first row")
	}
	return err
}

// describe notes how the text was read.
func (f *textFile) describe() {
	facts := []string{"no header"}
	if f.records.isARFF {
		facts[0] = "ARFF"
	} else if f.named {
		facts[0] = fmt.Sprint("header on line ", f.header.line)
	}
	if f.rowNames {
		facts = append(facts, "with no cell over the rows' names")
	}
	if name, ok := delimiterNames[f.records.delimiter]; ok {
		facts = append(facts, name+"-separated")
	}
	if f.mark != noMark {
		facts = append(facts, "decimal "+f.mark.String())
	}
	f.facts = strings.Join(facts, ", ")
	for _, c := range f.columns {
		if c.kind == numbers && c.Unit == DateUnit {
			f.notes.list("read as dates or times, in seconds (--categorical or --ignore overrides this)", c.String())
		} else if c.kind == numbers && c.Unit != "" {
			f.notes.list("read as numbers without their unit", fmt.Sprintf("%s in %v", quote(c.Unit), c))
		}
	}
}

func (r record) String() string {
	return fmt.Sprintf("line %d (%s)", r.line, quote(strings.Join(mapped(r.filled(), trimBlanks), " ")))
}

var errNoRows = errors.New("the file has no rows of data")
