package gonumblas

import (
	"fmt"
	"math/cmplx"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/blas"
)

// signatures has the routines' arguments, by their names less the precision. An array
// is followed by its stride, unless it is packed.
var signatures = map[string]string{
	"gemm":                "tA tB m n k alpha A B beta C",
	"symm hemm":           "side uplo m n alpha A B beta C",
	"syrk herk":           "uplo tA n k alpha A beta C",
	"syr2k her2k":         "uplo tA n k alpha A B beta C",
	"trmm trsm":           "side uplo tA diag m n alpha A B",
	"gemv":                "tA m n alpha A x beta y",
	"gbmv":                "tA m n kl ku alpha A x beta y",
	"symv spmv hemv hpmv": "uplo n alpha A x beta y",
	"sbmv hbmv":           "uplo n k alpha A x beta y",
	"trmv trsv tpmv tpsv": "uplo tA diag n A x",
	"tbmv tbsv":           "uplo tA diag n k A x",
	"ger geru gerc":       "m n alpha x y A",
	"syr spr her hpr":     "uplo n alpha x A",
	"syr2 spr2 her2 hpr2": "uplo n alpha x y A",
	"axpy dsdot":          "n alpha x y",
	"rot":                 "n x y alpha beta",
	"scal":                "n alpha x",
	"asum nrm2 amax":      "n x",

	"copy swap dot dotu dotc sdot": "n x y",
}

// methodName splits off the letters for the precision, as in Dgemm, Izamax and Csscal.
var methodName = regexp.MustCompile(`^(?:I.(amax)|(?:Sc|Dz)(asum|nrm2)|(?:Cs|Zd)(scal)|.(.*))$`)

// This covers the routines that are gonum's own too, since users get them from the back end.
func TestEveryRoutineAgreesWithThePlainBLAS(t *testing.T) {
	arguments := map[string][]string{}
	for names, signature := range signatures {
		for name := range strings.FieldsSeq(names) {
			arguments[name] = strings.Fields(signature)
		}
	}
	trials := 300
	if testing.Short() {
		trials = 20
	}
	for method, function := range reflect.ValueOf(Implementation{}).Methods() {
		name := strings.Join(methodName.FindStringSubmatch(method.Name)[1:], "")
		if name == "rotg" || name == "rotm" || name == "rotmg" { // gonum's own cases cover these
			continue
		}
		for seed := range uint64(trials) {
			c := newTrial(name, function.Type(), arguments[name], seed)
			if problem := c.compare(function, arguments[name]); problem != "" {
				t.Errorf("%s, seed %d: %s", method.Name, seed, problem)
				break
			}
		}
	}
}

func newTrial(name string, function reflect.Type, arguments []string, seed uint64) *trial {
	t := &trial{random: rand.New(rand.NewPCG(seed, 1)), name: name, arrays: map[string]*array{}}
	var scalars []reflect.Value
	for in := range function.Ins() {
		if in.Kind() == reflect.Slice {
			t.imaginary = reflect.Zero(in.Elem()).CanComplex()
		} else if zero := reflect.Zero(in); zero.CanFloat() || zero.CanComplex() {
			scalars = append(scalars, zero)
		}
	}
	t.alpha, t.beta = pick(t, 1, t.number(), t.number()), pick(t, 0, 1, t.number())
	for i, scalar := range []*complex128{&t.alpha, &t.beta}[:len(scalars)] {
		if scalars[i].CanFloat() {
			*scalar = complex(real(*scalar), 0)
		}
	}
	t.side, t.uplo = pick(t, blas.Left, blas.Right), pick(t, blas.Upper, blas.Lower)
	t.diag = pick(t, blas.Unit, blas.NonUnit)
	ops := []blas.Transpose{blas.NoTrans, blas.Trans, blas.ConjTrans}
	switch {
	case t.imaginary && t.is("syr"):
		ops = ops[:2]
	case t.is("her"):
		ops = slices.Delete(ops, 1, 2)
	}
	t.tA, t.tB, t.kl, t.ku = pick(t, ops...), pick(t, ops...), pick(t, 0, 1, 2, 7), pick(t, 0, 1, 3, 9)
	largest := pick(t, 3, 3, 6, 6, 12, 20)
	switch { // now and then, enough for the kernels
	case seed%50 != 49:
	case slices.Contains(arguments, "B") || slices.Contains(arguments, "C"):
		largest = 40
	case slices.Contains(arguments, "A"):
		largest = 130
	default:
		largest = 1500
	}
	t.m, t.n, t.k = t.random.IntN(largest+1), t.random.IntN(largest+1), t.random.IntN(largest+1)
	return t
}

// compare calls the function, and says how its results differ from the reference's.
func (t *trial) compare(function reflect.Value, arguments []string) string {
	var in []reflect.Value
	var described []any
	add := func(x any) {
		in = append(in, convert(x, function.Type().In(len(in))))
		described = append(described, x)
	}
	// Each slice has NaN before it, and may go on past its last element.
	const margin = 5
	padded := func(a *array) []complex128 {
		nans := slices.Repeat([]complex128{cmplx.NaN()}, margin)
		return slices.Concat(nans, a.data, nans)
	}
	memory := map[string]reflect.Value{}
	t.called = sync.OnceFunc(func() {
		for _, name := range arguments {
			a := t.arrays[name]
			if a == nil {
				add(map[string]any{
					"side": t.side, "uplo": t.uplo, "tA": t.tA, "tB": t.tB, "diag": t.diag, "m": t.m, "n": t.n, "k": t.k,
					"kl": t.kl, "ku": t.ku, "alpha": t.alpha, "beta": t.beta,
				}[name])
				continue
			}
			memory[name] = convert(padded(a), function.Type().In(len(in)))
			in = append(in, memory[name].Slice(margin, margin+len(a.data)+pick(t, 0, margin)))
			if name != "A" || t.name[1] != 'p' {
				add(a.stride)
			}
		}
	})
	t.reference()
	for _, result := range function.Call(in) {
		if got := widen(result); !(cmplx.Abs(got-t.result) <= 1e-5*cmplx.Abs(t.result)) {
			return fmt.Sprintf("%v gives %v, want %v", described, got, t.result)
		}
	}
	for name, all := range memory {
		for i, want := range padded(t.arrays[name]) {
			if got := widen(all.Index(i)); got != want && (!cmplx.IsNaN(got) || !cmplx.IsNaN(want)) {
				return fmt.Sprintf("%v: %s[%d] is %v, want %v", described, name, i-margin, got, want)
			}
		}
	}
	return ""
}

func convert(x any, to reflect.Type) reflect.Value {
	switch x := x.(type) {
	case []complex128:
		slice := reflect.MakeSlice(to, len(x), len(x))
		for i := range x {
			narrow(slice.Index(i), x[i])
		}
		return slice
	case complex128:
		scalar := reflect.New(to).Elem()
		narrow(scalar, x)
		return scalar
	}
	return reflect.ValueOf(x)
}

func narrow(dst reflect.Value, x complex128) {
	if dst.CanFloat() {
		dst.SetFloat(real(x))
	} else {
		dst.SetComplex(x)
	}
}

func widen(x reflect.Value) complex128 {
	switch {
	case x.CanInt():
		return complex(float64(x.Int()), 0)
	case x.CanFloat():
		return complex(x.Float(), 0)
	}
	return x.Complex()
}
