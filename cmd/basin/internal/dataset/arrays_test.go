package dataset

import (
	"fmt"
	"math"
	"testing"

	ft "github.com/basin/basin/internal/filetest"
)

var (
	pixels     = []byte{1, 9, 2, 7, 4, 8}
	pixelsNPY  = ft.NPY("|u1", "(3, 2)", pixels)
	pixelsIDX  = ft.IDX(0x08, []uint32{3, 1, 2}, pixels)
	classesNPY = ft.NPY("<i8", "(3,)", ft.Little[int64](0, 1, 1))
	shorterNPY = ft.NPY("|u1", "(2, 2)", pixels[:4])
)

func member(name string, npy []byte) ft.Member { return ft.Member{Name: name + ".npy", Data: npy} }

func TestArraysGiveWhatTheTableGives(t *testing.T) {
	want := population(t, "1,9,0\n2,7,1\n4,8,1\n", Flags{Target: "3"}).Fingerprint
	file := func(content []byte) string { return ft.Write(t, "file", content) }
	keras := file(ft.Zip(member("x_train", pixelsNPY), member("y_train", classesNPY), member("x_test", shorterNPY)))
	withGaps := ft.NPY("<f8", "(5, 3)", ft.Little(1, 9, 0, math.NaN(), 0, 0, 2, 7, 1, -1, 0, 0, 4, 8, 1))
	for name, c := range map[string]struct {
		path  string
		flags Flags
	}{
		"npy":               {file(ft.NPY("|u1", "(3, 3)", []byte{1, 9, 0, 2, 7, 1, 4, 8, 1})), Flags{Target: "3"}},
		"missing values":    {file(withGaps), Flags{Target: "3", Missing: []string{"-1"}, Gaps: "drop"}},
		"gzipped IDX":       {file(ft.Gzip(pixelsIDX)), Flags{Labels: file(ft.Gzip(ft.IDX(0x08, []uint32{3}, []byte{0, 1, 1})))}},
		"text labels":       {file(pixelsNPY), Flags{Labels: file([]byte("the animal\nbig cat\nsmall dog\nsmall dog\n"))}},
		"one-hot labels":    {file(pixelsNPY), Flags{Labels: file(ft.NPY("|b1", "(3, 2)", []byte{1, 0, 0, 1, 0, 1}))}},
		"table and labels":  {file([]byte("a,b\n1,9\n2,7\n4,8\n")), Flags{Labels: file(classesNPY)}},
		"npz":               {keras, Flags{Target: "Y_train"}},
		"npz by array":      {keras + ":x_train", Flags{Labels: keras + ":y_train"}},
		"npz less an array": {keras, Flags{Target: "3", Ignore: []string{"x_test"}}},
		"gzipped npz":       {file(ft.Gzip(ft.Zip(member("y", classesNPY), member("X", pixelsNPY)))), Flags{Target: "y"}},
	} {
		if p, err := LoadPopulation(t.Context(), c.path, c.flags, Range); err != nil || p.Fingerprint != want {
			t.Errorf("%s: got %+v, %v", name, p, err)
		}
	}
}

func TestArrayCodesAsCategories(t *testing.T) {
	flags := Flags{Target: "1", Categorical: []string{"2"}}
	if got, want := population(t, pixelsNPY, flags), population(t, "1,9\n2,7\n4,8\n", flags); got.Inputs != 4 || got.Fingerprint != want.Fingerprint {
		t.Errorf("got %v, want %v", got.X, want.X)
	}
}

func TestUnusableArraysSayWhy(t *testing.T) {
	file := func(content []byte) string { return ft.Write(t, "file", content) }
	twoSets := file(ft.Zip(member("a", pixelsNPY), member("b", pixelsNPY), member("y", classesNPY)))
	for want, c := range map[string]struct {
		path  string
		flags Flags
	}{
		"2 labels for 3 rows":   {file(pixelsIDX), Flags{Labels: file(ft.IDX(0x08, []uint32{2}, []byte{0, 1}))}},
		"labels are one column": {file(pixelsIDX), Flags{Labels: file(pixelsNPY)}},
		"pickled":               {file(ft.NPY("|O", "(3,)", nil)), Flags{Target: "1"}},
		"array of text":         {file(pixelsNPY), Flags{Labels: file(ft.NPY("<U3", "(3,)", nil))}},
		"empty array":           {file(ft.NPY("<f4", "(0, 3)", nil)), Flags{Target: "1"}},
		"row 2, column 1":       {file(ft.NPY("<f8", "(2, 2)", ft.Little(1, 2, math.Inf(1), 3))), Flags{Target: "2"}},
		"FILE:ARRAY":            {twoSets, Flags{Target: "y"}},
		`no array is called "c`: {twoSets + ":c", Flags{Target: "1"}},
		"no named arrays":       {file(pixelsNPY) + ":x", Flags{Target: "1"}},
		fmt.Sprint(maxNumbers):  {file(ft.Gzip(ft.IDX(0x08, []uint32{1 << 20, 1 << 10}, nil))), Flags{Target: "1"}},
		"200000 columns":        {file(ft.Gzip(ft.IDX(0x08, []uint32{2, 1 << 20}, nil))), Flags{Target: "1"}},
	} {
		_, err := Load(t.Context(), c.path, c.flags)
		ft.WantError(t, err, want)
	}
}

func TestClassesThatFloat64MergesAreRefused(t *testing.T) {
	labels := ft.Write(t, "labels", ft.NPY("<i8", "(3,)", ft.Little[int64](7, 1<<53, 1<<53+1)))
	_, err := load(t, pixelsNPY, Flags{Labels: labels}).Fit(true, Range)
	ft.WantError(t, err, "more digits than float64 keeps")
}
