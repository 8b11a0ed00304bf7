package tensor

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	npyMagic     = "\x93NUMPY"
	maxNPYHeader = 1 << 20
)

// The header is a Python dictionary of three keys, in any order. A descr that
// is a list of fields matches as an empty type.
var (
	npyDescr  = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([\w<>|=\[\]]+)['"]|\[)`)
	npyOrder  = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape  = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^()]*)\)`)
	npyNumber = regexp.MustCompile(`^([<>|=]?)([fiub])([1248])$`)
)

// readNPYHeader reads the header of NumPy's formats 1, 2 and 3.
func readNPYHeader(s *stream) (*Tensor, error) {
	start, err := s.take(len(npyMagic) + 2)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(string(start), npyMagic) {
		return nil, errors.New("this is not a NumPy array")
	}
	lengthField := element{size: 4}
	switch version := start[len(npyMagic)]; version {
	case 1:
		lengthField.size = 2
	case 2, 3:
	default:
		return nil, fmt.Errorf("this is version %d of the .npy format, and basin reads 1 to 3", version)
	}
	header, err := readSizedHeader(s, lengthField, maxNPYHeader)
	if err != nil {
		return nil, err
	}
	return parseNPYHeader(string(header))
}

// readSizedHeader reads a length and then that many bytes.
func readSizedHeader(s *stream, lengthField element, limit uint64) ([]byte, error) {
	raw, err := s.take(lengthField.size)
	if err != nil {
		return nil, err
	}
	length := lengthField.bits(raw)
	if length > limit {
		return nil, fmt.Errorf("the header claims %d bytes, over the limit of %d MiB", length, limit>>20)
	}
	return s.take(int(length))
}

func parseNPYHeader(header string) (*Tensor, error) {
	descr := npyDescr.FindStringSubmatch(header)
	order := npyOrder.FindStringSubmatch(header)
	shape := npyShape.FindStringSubmatch(header)
	if descr == nil || order == nil || shape == nil {
		return nil, errors.New("the .npy header is damaged: it lacks descr, fortran_order or shape")
	}
	dims, err := parseNPYShape(shape[1])
	if err != nil {
		return nil, err
	}
	t, err := newTensor(dims)
	if err != nil {
		return nil, err
	}
	t.columnMajor = order[1] == "True"
	if e, ok := npyElement(descr[1]); ok {
		t.setElement(e)
	} else {
		t.Type, t.Unreadable = descr[1], describeNPYType(descr[1])
	}
	return t, nil
}

func parseNPYShape(tuple string) ([]uint64, error) {
	tuple = strings.TrimSuffix(strings.TrimSpace(tuple), ",")
	if tuple == "" {
		return nil, nil
	}
	var dims []uint64
	for field := range strings.SplitSeq(tuple, ",") {
		// Python 2 wrote long integers with a final L.
		d, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimSpace(field), "L"), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("the .npy header is damaged: %.30q is not a dimension", field)
		}
		dims = append(dims, d)
	}
	return dims, nil
}

func npyElement(descr string) (element, bool) {
	if descr == "<V2" { // only ml_dtypes' bfloat16 gives raw bytes an order
		return elementsByName["BF16"], true
	}
	parts := npyNumber.FindStringSubmatch(descr)
	if parts == nil {
		return element{}, false
	}
	e := element{
		kind: map[string]elementKind{"f": ieee, "i": signed, "u": unsigned, "b": boolean}[parts[2]],
		size: int(parts[3][0] - '0'),
	}
	if e.String() == "" {
		return element{}, false
	}
	e.bigEndian = parts[1] == ">" && e.size > 1
	return e, true
}

func describeNPYType(descr string) error {
	code := strings.TrimLeft(descr, "<>|=")
	switch {
	case code == "":
		return errors.New("this is a structured array of named fields: save a plain numeric array or a CSV table")
	case code[0] == 'O':
		return errors.New("this is a pickled array of Python objects: save it with a numeric dtype")
	case code[0] == 'U' || code[0] == 'S':
		return errors.New("this is an array of text: save text as a CSV table")
	case code == "V2" || code == "V1" || code == "f1":
		return fmt.Errorf("the dtype %q may be bfloat16 or an 8-bit float, which a .npy cannot name: save the array as float32, or as safetensors", descr)
	case code[0] == 'c':
		return errors.New("this is an array of complex numbers, and basin reads real ones")
	default:
		return fmt.Errorf("basin does not read the dtype %.30q: save the array as float32 or float64", descr)
	}
}
