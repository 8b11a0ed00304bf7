package output

import (
	"bytes"
	"encoding/json"
	"math"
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

// JSON encodes value, indented and with a final line end.
func JSON[T any](value T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return text.Bytes(), err
}
