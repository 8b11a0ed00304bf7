package settings

import (
	"slices"
	"strings"
	"testing"
)

func labelsOf(t *testing.T, plan *Plan) []string {
	t.Helper()
	points, err := plan.Points()
	if err != nil {
		t.Fatal(err)
	}
	var labels []string
	for _, p := range points {
		labels = append(labels, p.Label())
	}
	return labels
}

func mustParse(t *testing.T, text string) *Plan {
	t.Helper()
	plan, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestEveryDefaultIsAllowedAndCanonical(t *testing.T) {
	for _, k := range allKeys {
		for _, withData := range []bool{false, true} {
			if v := k.defaultValue(withData); v != nil {
				if checked, err := k.check(v); err != nil || string(checked) != string(v) {
					t.Errorf("%s: the default %s became %s, %v", k.name, v, checked, err)
				}
			}
		}
	}
}

func TestCasesSweepsAndSetCombine(t *testing.T) {
	plan := mustParse(t, `
[sweep]
n = [8, 4]
m = [1, 2]
[[case]]
name = "free"
[[case]]
name = "fixed"
n = 3
sweep.m = [5]
`)
	want := []string{"free, n = 8, m = 1", "free, n = 4, m = 1", "free, n = 8, m = 2", "free, n = 4, m = 2", "fixed, m = 5"}
	if got := labelsOf(t, plan); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if displaced, err := plan.Set("m=7"); !displaced || err != nil {
		t.Fatal(displaced, err)
	}
	if got, want := labelsOf(t, plan), []string{"free, n = 8", "free, n = 4", "fixed"}; !slices.Equal(got, want) {
		t.Errorf("after --set m: got %q, want %q", got, want)
	}
}

func TestEqualSettingsHaveNoDifferences(t *testing.T) {
	a, errA := mustParse(t, "steps = 300\nm = 64\ndelta = [1, 0.5]").Points()
	b, errB := mustParse(t, "steps = 3e2\nm = 64.0\ndelta = [0.5, 1, 1]\nhold = 200\nhidden = 2\nquestion = 'Why?'\nreplicas = 3").Points()
	if differences := Differences(a[0], b[0]); errA != nil || errB != nil || differences != nil {
		t.Error(differences, errA, errB)
	}
}

func TestMalformedFilesAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		"[swep]\nm = [1]":                  `did you mean "sweep"`,
		"sweep = 3":                        "table of lists",
		"sweep.m = 3":                      "sweep.m must be a list",
		"sweep.m = [3, 3.0]":               "twice",
		"sweep.kind = ['risk']":            "whole experiment",
		"[case]\nname = 'a'":               "[[case]]",
		"[[case]]\nm = 1":                  "needs a name",
		"[[case]]\nname = 'a'\ngama = 1":   `case "a": unknown key "gama"; did you mean "gamma"`,
		"[data]\nfile = 'a'\ntarget = 'b'": "[data] takes",
		"kind = 'well'":                    `did you mean "wells"`,
		"n = 'many'":                       "whole number",
		"n = 1979-05-27":                   "whole number",
		"delta = [1, inf]":                 "finite",
		"question = \"two\\nlines\"":       "one line",
		"teacher = [1, 2]":                 "a list, each a list",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
	eleven := "[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]\n"
	if _, err := mustParse(t, "[sweep]\nn = "+eleven+"m = "+eleven+"seed = "+eleven).Points(); err == nil {
		t.Error("1331 points were accepted")
	}
}

func TestSetReadsWhatAShellLeavesOfTOML(t *testing.T) {
	for text, want := range map[string]string{
		"adam": `"adam"`, "[sgd,adam]": `["sgd","adam"]`, "sgd, adam": `["sgd","adam"]`, "[adam]": `["adam"]`, `"a, b"`: `"a, b"`,
		".5": "0.5", "[.1, 1]": "[0.1,1]", "4,8": "[4,8]", "false,true": "[false,true]", "[2,2],[4]": "[[2,2],[4]]",
	} {
		if got, err := parseValue("key", text); err != nil || string(got) != want {
			t.Errorf("%s gave %s and %v, want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "1,,2", "[1,2", "1,000", "1\nn = 2"} {
		if got, err := parseValue("key", text); err == nil {
			t.Errorf("%q gave %s", text, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("kind = 'risk'\nteacher = [[[1]], [[2]]]\n[sweep]\nhidden = [1, [2, 3]]\n[[case]]\nname = 'a'\nsweep.tbar = [[], 1]")
	f.Add("kind = 'wells'\nsweep.steps = [1, 9]\n[data]\nfile = 'x'")
	f.Add("teacher = [[], [[]]]\ntbar = [5, 1]\nquestion = 'δ <\"'")
	f.Fuzz(func(t *testing.T, text string) {
		plan, err := Parse(text)
		if err != nil {
			return
		}
		plan.Shrink()
		want, err := plan.Points()
		if err != nil {
			return
		}
		if got, err := mustParse(t, plan.TOML()).Points(); err != nil || len(got) != len(want) {
			t.Errorf("shown and read back, %d points became %d: %v", len(want), len(got), err)
		}
	})
}

func TestEachCaseKeepsTheOrderOfItsOwnSweeps(t *testing.T) {
	want := []string{"a, n = 1, m = 2, tau = 5", "b, tau = 5", "c, m = 3, n = 4, tau = 5"}
	for _, text := range []string{
		"sweep.tau = [5]\n[[case]]\nname = 'a'\nsweep.n = [1]\nsweep.m = [2]\n[[case]]\nname = 'b'\n[[case]]\nname = 'c'\n[case.sweep]\nm = [3]\nn = [4]",
		"case = [{name = 'a', sweep = {n = [1], m = [2]}}, {name = 'b'}, {name = 'c', sweep.m = [3], sweep.n = [4]}]\n[sweep]\ntau = [5]",
	} {
		if got := labelsOf(t, mustParse(t, text)); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// A record's address leaves out the keys at these values. If one changed, stored records would pass for other ones.
func TestDefaultsThatShapeRecordsNeverChange(t *testing.T) {
	const pinned = `
		kind="stagnation" seed=1 precision="float32" box=2 pairs=2 teacher=[] scale=1 copies=1 label_noise=0.3
		inputs="uniform" points=65536 hidden=null activation="relu" loss="bounded" bias=false n=512
		shuffle_labels=false steps=12000 eta=1 hold=0 tau=100 gamma=1 decay="power" warmup=0 m=256 variance=1
		tail=0 rule="gaussian" sampling="replacement" covariance="isotropic" g=[] ridge=0 beta=512 cooling=true
		start="random" init_scale=1 count_rows=false gradient="sample" optimizer="sgd" momentum=0.9 beta1=0.9
		beta2=0.999 adam_epsilon=1e-8 weight_decay=0 rho=0.6931471805599453 norm="rows" starts=16
		descent_steps=4000 descent_eta=0.2 keep=1 minima="fixed" descent_tolerance=0.001 relative_delta=false
		delta=[0.25,0.5,0.75,1,1.5] tbar=null phases=false failure=0.05 wide=0.5 narrow=0.045 iterations=24
		stop_risk=0.01 resolution=120 scaling="range" weights=[] frozen=[] at=[] every=0`
	for assignment := range strings.FieldsSeq(pinned) {
		name, want, _ := strings.Cut(assignment, "=")
		if k, err := keyNamed(name); err != nil || !k.shapesRecords() || string(k.absentValue()) != want {
			t.Errorf("%s has changed: %v", assignment, err)
		}
	}
	for _, k := range allKeys {
		if k.shapesRecords() && !slices.Contains(strings.Fields(pinned), k.name+"="+string(k.absentValue())) {
			t.Errorf("pin %s=%s here", k.name, k.absentValue())
		}
	}
}

func TestAFileWithoutSettingsIsRefused(t *testing.T) {
	for _, text := range []string{"", "\n# only a comment\n"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q is taken for the defaults", text)
		}
	}
}
