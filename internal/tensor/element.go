package tensor

import (
	"encoding/binary"
	"math"
	"unsafe"
)

type elementKind byte

const (
	ieee elementKind = iota + 1
	brainFloat
	signed
	unsigned
	boolean
	// The 8-bit floats are named for the bits of their exponent and fraction. Those with UZ have no -0.
	e4m3
	e4m3UZ
	e5m2
	e5m2UZ
	e8m0
)

// element is how one real number is stored.
type element struct {
	kind      elementKind
	size      int // in bytes
	bigEndian bool
}

// elementsByName holds every readable element, little-endian, under its safetensors name.
var elementsByName = map[string]element{
	"F64": {kind: ieee, size: 8}, "F32": {kind: ieee, size: 4}, "F16": {kind: ieee, size: 2},
	"BF16": {kind: brainFloat, size: 2},
	"I64":  {kind: signed, size: 8}, "I32": {kind: signed, size: 4},
	"I16": {kind: signed, size: 2}, "I8": {kind: signed, size: 1},
	"U64": {kind: unsigned, size: 8}, "U32": {kind: unsigned, size: 4},
	"U16": {kind: unsigned, size: 2}, "U8": {kind: unsigned, size: 1},
	"BOOL":    {kind: boolean, size: 1},
	"F8_E4M3": {kind: e4m3, size: 1}, "F8_E4M3FNUZ": {kind: e4m3UZ, size: 1},
	"F8_E5M2": {kind: e5m2, size: 1}, "F8_E5M2FNUZ": {kind: e5m2UZ, size: 1},
	"F8_E8M0": {kind: e8m0, size: 1},
}

// String is the safetensors name, or empty if there is no such element.
func (e element) String() string {
	e.bigEndian = false
	for name, known := range elementsByName {
		if known == e {
			return name
		}
	}
	return ""
}

func (e element) isFloat() bool { return e.kind != signed && e.kind != unsigned && e.kind != boolean }

// LittleEndianHost says that numbers lie in memory as they do in most files.
var LittleEndianHost = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

// Bytes is the memory of values.
func Bytes[T any](values []T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(one)))
}

// isNative reports whether an element's bytes are those of a T.
func isNative[T float32 | float64](e element) bool {
	return e == element{kind: ieee, size: int(unsafe.Sizeof(T(0))), bigEndian: !LittleEndianHost}
}

// decode fills dst from the first elements of raw.
func decode[T float32 | float64](dst []T, raw []byte, e element) {
	if isNative[T](e) {
		copy(Bytes(dst), raw)
		return
	}
	switch e { // the types of most images and weights get loops of their own
	case element{kind: unsigned, size: 1}:
		for i := range dst {
			dst[i] = T(raw[i])
		}
	case element{kind: ieee, size: 4}:
		for i := range dst {
			dst[i] = T(math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:])))
		}
	case element{kind: brainFloat, size: 2}:
		for i := range dst {
			dst[i] = T(math.Float32frombits(uint32(binary.LittleEndian.Uint16(raw[2*i:])) << 16))
		}
	default:
		for i := range dst {
			dst[i] = T(e.value(e.bits(raw[i*e.size:])))
		}
	}
}

// bits reads the first element of raw as an unsigned number.
func (e element) bits(raw []byte) (bits uint64) {
	for i, b := range raw[:e.size] {
		if e.bigEndian {
			bits = bits<<8 | uint64(b)
		} else {
			bits |= uint64(b) << (8 * i)
		}
	}
	return bits
}

func (e element) value(bits uint64) float64 {
	switch {
	case e.kind == unsigned:
		return float64(bits)
	case e.kind == signed:
		unused := 64 - 8*e.size
		return float64(int64(bits<<unused) >> unused)
	case e.kind == boolean:
		return float64(min(bits, 1))
	case e.size == 1:
		return float8(e.kind, bits)
	case e.size == 2:
		return float16(bits)
	case e.size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	default:
		return math.Float64frombits(bits)
	}
}

// float16 widens an IEEE binary16 number, which is always exact.
func float16(bits uint64) float64 {
	sign, exponent, fraction := bits>>15<<63, bits>>10&0x1f, bits&0x3ff
	switch exponent {
	case 0:
		return math.Float64frombits(sign | math.Float64bits(float64(fraction)*0x1p-24))
	case 0x1f:
		return math.Float64frombits(sign | 0x7ff<<52 | fraction<<42)
	default:
		return math.Float64frombits(sign | (exponent+1023-15)<<52 | fraction<<42)
	}
}

// float8 widens an 8-bit float, which is always exact.
func float8(kind elementKind, bits uint64) float64 {
	switch {
	case kind == e5m2:
		return float16(bits << 8)
	case kind == e4m3 && bits&0x7f == 0x7f, kind == e8m0 && bits == 0xff, (kind == e4m3UZ || kind == e5m2UZ) && bits == 0x80:
		return math.NaN()
	case kind == e8m0:
		return math.Ldexp(1, int(bits)-127)
	}
	fractionBits, bias := 3, 7
	switch kind {
	case e4m3UZ:
		bias = 8
	case e5m2UZ:
		fractionBits, bias = 2, 16
	}
	exponent, significand := int(bits&0x7f>>fractionBits), bits&(1<<fractionBits-1)
	if exponent > 0 {
		significand |= 1 << fractionBits
	}
	return math.Copysign(math.Ldexp(float64(significand), max(exponent, 1)-bias-fractionBits), float64(int8(bits)))
}
