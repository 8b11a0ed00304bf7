package suite

import (
	"strings"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
)

func TestLinearAlgebraChecksCatchMistakes(t *testing.T) {
	const n = 70
	check := func(name string, task task[float64], call func()) {
		if _, err := task.local(basin, "", call).Check(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if _, err := task.local(basin, "", func() { call(); task.result[n+1] += 1e-3 }).Check(); err == nil {
			t.Errorf("%s: a wrong element passed", name)
		}
	}
	for routine := range strings.FieldsSeq("Symm Syrk Syr2k Trmm Trsm") {
		for _, c := range []level3Case{{routine, n, blas.Left, blas.Upper, blas.NoTrans}, {routine, n, blas.Right, blas.Lower, blas.Trans}} {
			task, call := c.task()
			check(routine+" "+c.String(), task, call)
		}
	}
	for _, f := range factorizations {
		task, call := f.task(n)
		check(f.name, task, call)
	}
}

func TestEverydayCallsAgreeWithGonumAlone(t *testing.T) {
	defer blas64.Use(blas64.Implementation())
	for _, c := range everydayCalls {
		c.n = 70
		for _, entry := range c.entries() {
			if _, err := entry.Check(); err != nil {
				t.Errorf("%s: %v", c.name, err)
			}
		}
	}
}
