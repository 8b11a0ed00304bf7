package output

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Float is a number for JSON, where NaN and the infinities become null.
type Float float64

// MarshalJSON implements json.Marshaler.
func (f Float) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(f)) || math.IsInf(float64(f), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(f))
}

// String formats f with Number.
func (f Float) String() string { return Number(float64(f)) }

// JSON encodes value, indented and with a final line end. It escapes the characters that [Printable] does.
func JSON[T any](value T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return []byte(escapeUnprintable(text.String(), func(r rune) (escaped string) {
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped += fmt.Sprintf(`\u%04x`, unit)
		}
		return escaped
	})), err
}

// TOML escapes the characters that [Printable] does, in a document that has them only between double quotes.
func TOML(document string) string {
	return escapeUnprintable(document, func(r rune) string { return fmt.Sprintf(`\U%08x`, r) })
}

func escapeUnprintable(document string, escape func(rune) string) string {
	var text strings.Builder
	for _, r := range document {
		if r == '\n' || unicode.IsGraphic(r) {
			text.WriteRune(r)
		} else {
			text.WriteString(escape(r))
		}
	}
	return text.String()
}
