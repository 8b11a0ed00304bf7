package dataset

import (
	"encoding/json"
	"slices"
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
