package dataset

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

// decimalMark is '.' or ',', or undecided while no number has shown which.
type decimalMark byte

const (
	undecided    decimalMark = 0
	decimalPoint decimalMark = '.'
	decimalComma decimalMark = ','
)

var markNames = map[decimalMark]string{decimalPoint: "point", decimalComma: "comma"}

func (m decimalMark) String() string { return markNames[m] }

func markNamed(name string) decimalMark {
	return map[string]decimalMark{"point": decimalPoint, "comma": decimalComma}[name]
}

// exactPowers are the powers of ten that parsePlain can divide by.
var exactPowers = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// parsePlain reads a number as programs write it: a sign, digits, the decimal
// mark and an exponent. Nearly every cell of a large file ends here.
func parsePlain(cell []byte, mark decimalMark) (float64, bool) {
	if len(cell) == 0 {
		return 0, false
	}
	negative := 0 // a number, since a branch on the sign would be mispredicted
	if cell[0] == '-' {
		negative = 1
	}
	sign, rest := float64(1-2*negative), cell[negative:]
	var mantissa uint64
	digits, wholeDigits := 0, -1
	for _, b := range rest {
		switch {
		case b-'0' <= 9:
			mantissa = 10*mantissa + uint64(b-'0')
			digits++
		case b == byte(mark) && mark != undecided && wholeDigits < 0:
			wholeDigits = digits
		case b|0x20 == 'e' && digits > 0:
			return parseLong(cell, mark)
		default:
			return 0, false
		}
	}
	if digits == 0 || digits >= len(exactPowers) {
		return parseLong(cell, mark)
	}
	if wholeDigits < 0 {
		wholeDigits = digits
	}
	// Both operands are exact, so the one division rounds correctly.
	return sign * float64(mantissa) / exactPowers[digits-wholeDigits], true
}

// parseLong finishes what parsePlain has found to start as a decimal number.
func parseLong(cell []byte, mark decimalMark) (float64, bool) {
	if mark == decimalComma {
		cell = bytes.ReplaceAll(cell, []byte(","), []byte("."))
	}
	value, err := strconv.ParseFloat(string(cell), 64)
	return value, err == nil && !slices.Contains(cell, '_') // Go's own digit separator
}

// written is a cell read as people write numbers: $1,200.50, (3,5), 12 kg.
type written struct {
	// The cell's value under each decimal mark with which it is a number.
	withPoint, withComma     float64
	fitsPoint, fitsComma     bool
	unit                     string
	pointGroups, commaGroups bool // whether that reading has thousands separators
}

var (
	numberParts = regexp.MustCompile(`^([-+]?) ?((?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY)?) ?([-+]?)` +
		`([.,]?\d(?:[\d.,' ]*\d)?[.,]?)(?:[eEdD]([-+]?\d+))?(-?) ?((?:[\pL\p{Sc}\p{So}%‰][\pL\p{Sc}\p{So}%‰/²³. ]{0,11})?)$`)
	// Groups are of three digits, or of two before the last as in India.
	pointDigits = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?$`)
	commaDigits = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,(\d*))?$`)

	typography = strings.NewReplacer("\u2212", "-", "\u2013", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", "'")
)

func parseWritten(cell string) written {
	// A wide table's sample has a million cells, nearly all of them plain.
	if value, ok := parsePlain([]byte(cell), undecided); ok {
		return written{withPoint: value, withComma: value, fitsPoint: true, fitsComma: true}
	}
	const groupDigits = 3
	if _, decimals, _ := strings.Cut(cell, "."); len(decimals) != groupDigits {
		if value, ok := parsePlain([]byte(cell), decimalPoint); ok {
			return written{withPoint: value, fitsPoint: true}
		}
	}
	return parseByGrammar(cell)
}

func parseByGrammar(cell string) written {
	const longest = 400 // a float64 in full has 309 digits before its mark
	if len(cell) > longest || !strings.ContainsFunc(cell, isDigit) {
		return written{}
	}
	cell = typography.Replace(width.Fold.String(cell))
	if strings.HasPrefix(cell, "(") && strings.HasSuffix(cell, ")") { // an accountant's minus
		cell = "-" + cell[1:len(cell)-1]
	}
	parts := numberParts.FindStringSubmatch(cell)
	if parts == nil {
		return written{}
	}
	sign, digits, exponent := parts[1]+parts[3]+parts[6], parts[4], parts[5]
	w := written{unit: parts[2] + parts[7]}
	w.withPoint, w.pointGroups, w.fitsPoint = readDigits(pointDigits, sign, digits, exponent)
	w.withComma, w.commaGroups, w.fitsComma = readDigits(commaDigits, sign, digits, exponent)
	return w
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' || '０' <= r && r <= '９' }

func readDigits(grammar *regexp.Regexp, sign, digits, exponent string) (value float64, grouped, ok bool) {
	parts := grammar.FindStringSubmatch(digits)
	if parts == nil {
		return 0, false, false
	}
	whole := strings.Join(strings.FieldsFunc(parts[1], func(r rune) bool { return !isDigit(r) }), "")
	grouped = len(whole) < len(parts[1])
	text := sign + whole + "." + parts[2]
	if exponent != "" {
		text += "e" + exponent
	}
	value, err := strconv.ParseFloat(text, 64)
	return value, grouped, err == nil && (!grouped || exponent == "")
}

func (w written) isNumber() bool { return w.fitsPoint || w.fitsComma }

// isAmbiguous holds for 1,234 and 1.234.
func (w written) isAmbiguous() bool { return w.fitsPoint && w.fitsComma && w.withPoint != w.withComma }

// shows gives the only decimal mark with which the cell is a number, if there is one.
func (w written) shows() decimalMark {
	switch {
	case w.fitsPoint == w.fitsComma:
		return undecided
	case w.fitsPoint:
		return decimalPoint
	default:
		return decimalComma
	}
}

func (w written) with(mark decimalMark) (value float64, grouped, ok bool) {
	if mark == decimalComma {
		return w.withComma, w.commaGroups, w.fitsComma
	}
	return w.withPoint, w.pointGroups, w.fitsPoint
}
