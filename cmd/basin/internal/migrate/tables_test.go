package migrate

import (
	"slices"
	"strings"
	"testing"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/settings"
	ft "github.com/basin/basin/internal/filetest"
)

func TestReadingFlagsAreFoundInTheCommandOrItsFile(t *testing.T) {
	readPlan := func(string) (*settings.Plan, error) {
		return settings.Parse("[data]\nfile = 'a.csv'\nflags = ['--reader=1', '--labels', 'y.csv']")
	}
	for command, want := range map[string]string{
		`basin run gap --set n=4 --data 'a b.csv' --target 'it'\''s y' --reader 1`: "--target|it's y|.",
		"basin run mine/own.toml --quick":                                          "--labels|y.csv|mine",
	} {
		flags, start := ReadingFlags(command, readPlan)
		if got := strings.Join(append(flags, start), "|"); got != want {
			t.Errorf("%s gave %s, want %s", command, got, want)
		}
	}
}

func TestARecoveredSchemaReadsAsTrainingDid(t *testing.T) {
	const rows = "7;1;2 kg;1,5;AA\n8;0;3 kg;1,250;aa\n9;1;5 kg;2;AA\n9;0;4 kg;3;aa\n"
	for _, c := range []struct {
		text  string
		flags dataset.Flags
	}{
		{"id;y;mass;x;type\n" + rows, dataset.Flags{Target: "y", Ignore: []string{"id"}, Categorical: []string{"Type"}}},
		{rows, dataset.Flags{Target: "2", Ignore: []string{"1"}, Categorical: []string{"5"}}},
		{rows, dataset.Flags{Target: "5", Categorical: []string{"1"}}},
		{rows, dataset.Flags{Labels: ft.Write(t, "labels", "3\n5\n3\n5\n")}},
		{"a,b,y\n1,,p\n,u,q\n3,,p\n", dataset.Flags{Target: "y"}},
	} {
		path := ft.Write(t, "data", c.text)
		want, err := dataset.LoadPopulation(t.Context(), path, c.flags, dataset.Range)
		if err != nil {
			t.Fatal(err)
		}
		recovered := want.Schema
		recovered.Schema = Schema(recovered.Encoding, c.flags, want.Notes)
		got, err := recovered.Load(t.Context(), path, c.flags)
		if err != nil || !slices.Equal(got.X, want.X) || !slices.Equal(got.Y, want.Y) {
			t.Errorf("%q by %+v gave %+v, %v", c.text, recovered.Schema, got, err)
		}
	}
}
