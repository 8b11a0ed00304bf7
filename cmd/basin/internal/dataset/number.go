package dataset

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

// decimalMark is '.' or ',', or noMark while no number has shown which.
type decimalMark byte

const (
	noMark       decimalMark = 0
	decimalPoint decimalMark = '.'
	decimalComma decimalMark = ','
)

func (m decimalMark) String() string {
	return map[decimalMark]string{decimalPoint: "point", decimalComma: "comma"}[m]
}

func markNamed(name string) decimalMark {
	return map[string]decimalMark{"point": decimalPoint, "comma": decimalComma}[name]
}

// exactPowers are the powers of ten that parsePlain can divide by.
var exactPowers = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// parsePlain reads a number as programs write it: a sign, digits, the decimal
// mark and an exponent. Nearly every cell of a large file ends here.
func parsePlain(cell string, mark decimalMark) (float64, bool) {
	if cell == "" {
		return 0, false
	}
	negative := 0 // a number, since a branch on the sign would be mispredicted
	if cell[0] == '-' {
		negative = 1
	}
	var mantissa uint64
	digits, wholeDigits := 0, -1
	for _, b := range []byte(cell[negative:]) {
		switch {
		case b-'0' <= 9:
			mantissa = 10*mantissa + uint64(b-'0')
			digits++
		case b == byte(mark) && mark != noMark && wholeDigits < 0:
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
	return float64(1-2*negative) * float64(mantissa) / exactPowers[digits-wholeDigits], true
}

// parseLong finishes what parsePlain has found to start as a decimal number.
func parseLong(cell string, mark decimalMark) (float64, bool) {
	if mark == decimalComma {
		cell = strings.ReplaceAll(cell, ",", ".")
	}
	value, err := strconv.ParseFloat(cell, 64)
	return value, err == nil && !strings.Contains(cell, "_") // Go's own digit separator
}

// written is a cell read as people write numbers: $1,200.50, (3,5), 12 kg.
type written struct {
	// Its value under each decimal mark, or NaN if it is no number with that.
	withPoint, withComma float64
	unit                 string
}

// currencies may stand before a number, as a sign may. Other letters there make a code.
const currencies = `[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|INR|SEK|NOK|DKK|PLN|BRL|MXN|ZAR|` +
	`(?:[kK]r|Rs|Rp)[. ]`

var (
	numberParts = regexp.MustCompile(`^([-+]?) ?((?:%|` + currencies + `)?) ?([-+]?)` +
		`([.,]?\d(?:[\d.,' ]*\d)?[.,]?)(?:[eEdD]([-+]?\d+))?(-?) ?` +
		`((?:[\pL\p{Sc}\p{So}%‰][\pL\p{Sc}\p{So}%‰/²³. ]{0,11})?)$`)
	// Groups are of three digits, or of two before the last as in India.
	pointDigits = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?$`)
	commaDigits = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,(\d*))?$`)

	isCurrency = regexp.MustCompile(`^(?:` + currencies + `)$`).MatchString
	// An accountant writes a negative number in brackets, and 0 as a dash beside the sign.
	bracketed   = regexp.MustCompile(`^(` + currencies + `)? *\((.*)\)$`)
	dashForZero = regexp.MustCompile(`^(\p{Sc}) *-$|^- *(\p{Sc})$`)

	typography = strings.NewReplacer("−", "-", "–", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", "'")
)

func parseWritten(cell string) written {
	// A wide table's sample has a million cells, nearly all of them plain.
	value, ok := parsePlain(cell, decimalPoint)
	whole, decimals, hasPoint := strings.Cut(strings.TrimPrefix(cell, "-"), ".")
	switch {
	case !ok || len(decimals) == 3 && strings.ContainsAny(cell, "eE"):
		return parseByGrammar(cell)
	case !hasPoint:
		return written{withPoint: value, withComma: value}
	case len(decimals) == 3 && len(whole) <= 3 && whole >= "1": // it may be a group of thousands
		return written{withPoint: value, withComma: math.Round(1000 * value)}
	default:
		return written{withPoint: value, withComma: math.NaN()}
	}
}

func parseByGrammar(cell string) written {
	const longest = 400 // a float64 in full has 309 digits before its mark
	none := written{withPoint: math.NaN(), withComma: math.NaN()}
	if strings.Contains(cell, "-") && !hasDigit(cell) {
		cell = dashForZero.ReplaceAllString(cell, "${1}0$2")
	}
	if len(cell) > longest || !hasDigit(cell) || 'a' <= cell[0] && cell[0] <= 'z' && !strings.HasPrefix(cell, "kr") {
		return none
	}
	cell = typography.Replace(width.Fold.String(cell))
	if strings.HasSuffix(cell, ")") {
		cell = bracketed.ReplaceAllString(cell, "-$1$2")
	}
	parts := numberParts.FindStringSubmatch(cell)
	if parts == nil {
		return none
	}
	sign, digits, exponent := parts[1]+parts[3]+parts[6], parts[4], parts[5]
	read := func(grammar *regexp.Regexp) float64 {
		halves := grammar.FindStringSubmatch(digits)
		if halves == nil {
			return math.NaN()
		}
		whole := strings.Join(strings.FieldsFunc(halves[1], func(r rune) bool { return !isDigit(r) }), "")
		value, err := strconv.ParseFloat(sign+whole+"."+halves[2]+"e"+cmp.Or(exponent, "0"), 64)
		if err != nil || exponent != "" && whole != halves[1] {
			return math.NaN()
		}
		return value
	}
	return written{read(pointDigits), read(commaDigits), parts[2] + parts[7]}
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' || '０' <= r && r <= '９' }

func hasDigit(text string) bool { return strings.ContainsFunc(text, isDigit) }

func (w written) with(mark decimalMark) float64 {
	if mark == decimalComma {
		return w.withComma
	}
	return w.withPoint
}

// shows gives the only decimal mark with which the cell is a number, if there is one.
func (w written) shows() decimalMark {
	switch {
	case math.IsNaN(w.withPoint) == math.IsNaN(w.withComma):
		return noMark
	case math.IsNaN(w.withComma):
		return decimalPoint
	}
	return decimalComma
}

func (w written) isNumber() bool { return !math.IsNaN(w.with(w.shows())) }

// isAmbiguous holds for 1,234 and 1.234.
func (w written) isAmbiguous() bool { return math.Abs(w.withPoint-w.withComma) > 0 }

// numberIn gives a cell's value with whichever mark suits it, or NaN.
func numberIn(cell string) float64 {
	w := parseWritten(cell)
	return w.with(w.shows())
}

func isNumber(cell string) bool { return parseWritten(cell).isNumber() }

// isPlain holds for a number without a unit.
func isPlain(cell string) bool { return isNumber(cell) && parseWritten(cell).unit == "" }

func hasFraction(cell string) bool { return strings.ContainsAny(cell, ".,") && isNumber(cell) }

// decimalsOf counts the characters after a number's last point or comma.
func decimalsOf(cell string) int {
	if mark := strings.LastIndexAny(cell, ".,"); mark >= 0 {
		return len(cell) - mark - 1
	}
	return 0
}

func formatNumber(value float64) string { return strconv.FormatFloat(value+0, 'f', -1, 64) } // -0 is 0

// codeForms is a set of the ways to write a number that are also ways to write a code.
type codeForms uint8

const (
	bareE         codeForms = 1 << iota // 2E2
	bareD                               // 1D1
	trailingMinus                       // 3-
	// AllForms takes each of them for a number.
	AllForms = bareE | bareD | trailingMinus
)

// codeFormOf gives the form of a cell that is a number, or none.
func codeFormOf(cell string) codeForms {
	i := 0
	for i < len(cell) && cell[i]-'0' <= 9 {
		i++
	}
	switch rest := cell[i:]; {
	case i > 0 && rest == "-":
		return trailingMinus
	case i == 0 || len(rest) < 2 || rest[1]-'0' > 9:
		return 0
	case rest[0] == 'E':
		return bareE
	case rest[0]|0x20 == 'd':
		return bareD
	}
	return 0
}
