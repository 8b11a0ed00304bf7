package migrate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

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

// Each table is given with flags that make today's reader do what a release did unasked.
func TestRereadFindsAReleasesNumbers(t *testing.T) {
	var days, names, prices, crowns string
	for i := range 60 {
		days += fmt.Sprintf("%02d/01/2021,%s,%d\n", 1+i%9, []string{"yes", "Yes", "no", ""}[i%4], i)
		prices += fmt.Sprintf("%d,%dA,%d\n", 1000+7*i, i%5, i)
		crowns += fmt.Sprintf("kr %d,%d,%d\n", 1000+7*i, i%5, i)
	}
	for i := range 10 {
		names += fmt.Sprintf("n%d,2021-01-%02d,%d\n", i, 1+i, i)
	}
	for rows, old := range map[string]string{
		days:                          "--categorical 1,2 --gaps drop",
		crowns:                        "--ignore 1",
		names:                         "--categorical 1,2",
		prices + "I234,1A,7\n":        "--ignore 1 --numeric 2",
		"1,\xe9,EU\n2,é,NA\n3,ü,SA\n": "--missing 3=NA",
	} {
		path := ft.Write(t, "data", "a,b,y\n"+rows)
		read := func(added []string) (*dataset.Population, error) {
			flags := dataset.Flags{}
			if _, err := kong.Must(&flags).Parse(append(slices.Clip(added), "--target", "y")); err != nil {
				return nil, err
			}
			flags.Recode = OrLatin1
			return dataset.LoadPopulation(t.Context(), path, flags, dataset.Range)
		}
		want, err := read(strings.Fields(old))
		if err != nil {
			t.Fatal(err)
		}
		if got, added := Reread(want.Fingerprint, read); got == nil || len(added) == 0 || !slices.Equal(got.X, want.X) {
			t.Errorf("found %q in place of %s", added, old)
		}
	}
}

func TestAReleasesModelKeepsItsEncodingAndDelimiter(t *testing.T) {
	var flags dataset.Flags
	s := &dataset.Schema{}
	Reading(s, &flags, []string{"a.csv: read 4 rows of 2 columns (header on line 1, semicolon-separated)"})
	if s.Delimiter != "semicolon" || string(flags.Recode([]byte("Gen\xe8ve")))+string(flags.Recode([]byte("è"))) != "Genèveè" {
		t.Errorf("got %+v and %v", s, flags.Args())
	}
}
