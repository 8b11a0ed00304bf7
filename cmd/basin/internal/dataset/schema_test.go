package dataset

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	ft "github.com/basin/basin/internal/filetest"
)

func throughJSON[T Encoding | Schema | PopulationSchema](t *testing.T, value *T) *T {
	t.Helper()
	var again T
	text, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(text, &again)
	}
	if err != nil {
		t.Fatal(err)
	}
	return &again
}

// A saved schema must read the training file as training did, whole or streamed.
func TestSavedSchemasReadAlike(t *testing.T) {
	const rows = "7;1.0;2 kg;1,5;AA\n8;0;3 kg;1,250;aa\n9;1;5 kg;2;AA\n9;0;4 kg;3;aa\n"
	const sparse = "1 1:2 3:4\n-1 2:1\n"
	labels := ft.Write(t, "labels", "3\n5\n3\n5\n")
	for _, c := range []struct {
		text  string
		flags Flags
	}{
		{"id;y;mass;x;type\n" + replace(rows, "1.0", "1,0"), Flags{Target: "y", Ignore: []string{"id"}}},
		{replace(rows, "1.0", "1"), Flags{Target: "2", Ignore: []string{"1"}, Categorical: []string{"5"}}},
		{replace(rows, "1.0", "1"), Flags{Target: "5", Categorical: []string{"1"}}},
		{replace(rows, "1.0", "1"), Flags{Labels: labels}},
		{"a,b,y\n1,,p\n,u,q\n3,,p\n", Flags{Target: "y"}},
		{sparse, Flags{Target: "1", Categorical: []string{"f2"}}},
	} {
		path := ft.Write(t, "data", c.text)
		d := load(t, c.text, c.flags)
		e, err := d.Fit(true, Range)
		if err != nil {
			t.Fatal(err)
		}
		wantX, wantY, _ := Encode[float32](e, d)
		e = throughJSON(t, e)
		s := throughJSON(t, d.Schema())
		var x, y []float32
		_, err = Stream(t.Context(), path, c.flags, e, s, func(example Example) error {
			x, y = append(x, example.Inputs...), append(y, float32(example.Target))
			return example.Fault
		})
		if err != nil || !slices.Equal(x, wantX) || !slices.Equal(y, wantY) {
			t.Errorf("%q streamed by %+v: got %v, %v, %v; want %v, %v", c.text, s, x, y, err, wantX, wantY)
		}
		whole, err := LoadAs(t.Context(), path, c.flags, e, s)
		if err == nil {
			x, y, err = Encode[float32](e, whole)
		}
		if err != nil || !slices.Equal(x, wantX) || !slices.Equal(y, wantY) {
			t.Errorf("%q loaded by %+v: got %v, %v, %v; want %v, %v", c.text, s, x, y, err, wantX, wantY)
		}
		p := population(t, c.text, c.flags)
		again, err := throughJSON(t, &p.Schema).Load(t.Context(), path, c.flags)
		if err != nil || again.Fingerprint != p.Fingerprint || !slices.Equal(again.Class, p.Class) {
			t.Errorf("%q gives another population by its schema: %+v, %v", c.text, again, err)
		}
	}
}

// Each row of another file gets the input x/10, or else none, which is -1 here.
func TestOtherFilesFollowTheSchema(t *testing.T) {
	const points, commas, unnamed = "x,y\n0,1.5\n10,2\n", "x;y\n0;1,5\n10;2\n", "0,1.5\n10,2\n"
	const days = "x,y\n13/01/2021,1\n23/01/2021,2\n"
	for _, c := range []struct {
		training, other string
		want            []float32
		fault           string
	}{
		{points, "x\n1\n\n3\n\n", []float32{0.1, -1, 0.3}, "line 3"},
		{points, "abc\n1\n2\n", []float32{-1, 0.1, 0.2}, "line 1"},
		{unnamed, "abc,2\n1,2\n", []float32{-1, 0.1}, "line 1"},
		{unnamed, "a,b\n1,2\n", []float32{0.1}, ""},
		{points, "id,x\na,1\nb,2\nSubtotal,3\nc,4\nTotal,7\n\nSource: us\n", []float32{0.1, 0.2, -1, 0.4}, "totals"},
		{points, "id,x\na,1.250\n", []float32{0.125}, ""},
		{points, "id;x\na;1.250\n", []float32{-1}, "--decimal"},
		{points, "x\n$1\n$2\n", []float32{0.1, 0.2}, ""},
		{"x,y\n$0,1\n$10,2\n", "x\n1\n2\n", []float32{0.1, 0.2}, ""},
		{"x,y\n$0,1\n$10,2\n", "x\n1 €\n", []float32{-1}, "another unit"},
		{"x,y\n0%,1\n10%,2\n", "x\n0.01\n", []float32{-1}, "another unit"},
		{"Gr\xf6\xdfe,y\n0,1\n10,2\n", "y,Größe\n5,1\n", []float32{0.1}, ""},
		{commas, "id;x\na;1,250\n", []float32{0.125}, ""},
		{commas, "id,x\na,1.250\n", []float32{-1}, "--decimal"},
		{days, "x\n02/02/2021\n2021-01-14\n", []float32{2, 0.1}, ""},
		{days, "x\n02/02/2021\n01/14/2021\n02/12/2021\n", []float32{2, 0.1, 3}, ""},
		{"x,y\n2021-01-13,1\n2021-01-23,2\n", "x\n01/02/2021\n", []float32{-1}, "--dates"},
		{"x,y\né,1\nü,2\n", "x\né\n\xfc\n", []float32{1, -1}, "--encoding"},
	} {
		flags := Flags{Target: "2"}
		s := throughJSON(t, &population(t, c.training, flags).Schema)
		var got []float32
		var faults string
		_, err := Stream(t.Context(), ft.Write(t, "other", c.other), flags, s.Encoding, s.Schema, func(e Example) error {
			got, faults = append(got, append(e.Inputs, -1)[0]), faults+fmt.Sprint(e.Fault)
			return nil
		})
		if err != nil || !slices.Equal(got, c.want) || !strings.Contains(faults, c.fault) {
			t.Errorf("%q after %q: got %v, %v, with the faults %s", c.other, c.training, got, err, faults)
		}
	}
}

func TestTotalsOnTopAreNotScored(t *testing.T) {
	const rows = "1,2\n2,4\n3,5\n4,9\n"
	flags := Flags{Target: "y"}
	s := population(t, "x,y\n"+rows, flags).Schema
	var scored []bool
	_, err := Stream(t.Context(), ft.Write(t, "other", "x,y\n10,20\n"+rows), flags, s.Encoding, s.Schema, func(e Example) error {
		scored = append(scored, !math.IsNaN(e.Target))
		return nil
	})
	if want := []bool{false, true, true, true, true}; err != nil || !slices.Equal(scored, want) {
		t.Errorf("got %v, %v; want %v", scored, err, want)
	}
}
