package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// putClasses writes rows.csv, in which x sorts the rows into three equal classes, given as a name and as a number.
func putClasses(t *testing.T) {
	t.Helper()
	text := "x,z,name,number\n"
	for i := range 30 {
		text += fmt.Sprintf("%v,%v,%s,%d\n", float64(i%3)+float64(i)/100, float64(i*7%11)/4, []string{"a", "b", "c"}[i%3], 10*(i%3))
	}
	putFile(t, "rows.csv", text)
}

func onClasses(line string) []string {
	return slices.Concat(strings.Fields("run --data rows.csv --set replicas=3 --set n=16 --set steps=20 --set starts=4 --set descent_steps=600"), strings.Fields(line))
}

// cell returns the number in a row, counted from 0, and a named column of a table.
func cell(t *testing.T, path string, row int, column string) float64 {
	t.Helper()
	rows := rowsOfCSV(t, path)
	at := slices.Index(rows[0], column)
	if at < 0 {
		t.Fatalf("%s has no column %s: %v", path, column, rows[0])
	}
	value, err := strconv.ParseFloat(rows[row+1][at], 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

func TestATargetOfClassesIsLearntByCrossEntropy(t *testing.T) {
	t.Chdir(t.TempDir())
	putClasses(t)
	mustMention(t, mustRun(t, onClasses("stagnation --target name --ignore number --out names")...).stderr, `"name" for 3 classes`)
	// A guess has the risk ln 3, and a 3-2-3 network 12 weights.
	if risk, weights := cell(t, "names/stagnation/minima.csv", 0, "risk"), cell(t, "names/stagnation/sets.csv", 0, "weights"); !(risk < 0.3) || weights != 12 {
		t.Errorf("the best minimum has the risk %v, and %v weights", risk, weights)
	}
	for _, shard := range []string{"0/2", "1/2"} {
		mustRun(t, onClasses("stagnation --target number --ignore name --set loss=cross-entropy --out numbers --shard "+shard)...)
	}
	mustRun(t, "merge", "numbers", "--out", "numbers")
	mustMatch(t, "numbers", "names")

	mustMention(t, mustRun(t, onClasses("stagnation --target number --ignore name --out quantity")...).stderr, "for a quantity", "loss=cross-entropy takes it for 3 classes")
	mustMention(t, mustRun(t, "show", "stagnation", "--data", "rows.csv", "--target", "name").stdout, `loss = "cross-entropy"`)
	mustRefuse(t, exitUsage, small("--set", "loss=cross-entropy"), "cross-entropy", "--data")
	mustRefuse(t, exitUsage, strings.Fields("run assumptions --data rows.csv --target name"), "assumptions", "one output")
}

func TestEveryKindThatTakesDataTakesClasses(t *testing.T) {
	t.Chdir(t.TempDir())
	putClasses(t)
	putFile(t, "fit.toml", "kind = 'drift'\nstart = 'random'\n")
	putFile(t, "risk.toml", "kind = 'risk'\ndelta = 99\n")
	for _, loss := range []string{"cross-entropy", "bounded"} {
		few := strings.Fields("--data rows.csv --target name --quick --set replicas=2 --set n=16 --set loss=" + loss + " --out " + loss)
		mustRun(t, slices.Concat(strings.Fields("run optimizers risk.toml fit.toml --set steps=20"), few)...)
		mustRun(t, slices.Concat(strings.Fields("run neighbourhood --set starts=2"), few)...)
		// In the order of the table, Golowich's is for one output and Bartlett's for any.
		if golowich, bartlett := cell(t, loss+"/risk/bounds.csv", 2, "value"), cell(t, loss+"/risk/bounds.csv", 3, "value"); !math.IsNaN(golowich) || (bartlett > 0) != (loss == "bounded") {
			t.Errorf("%s: the bounds are %v and %v", loss, golowich, bartlett)
		}
	}
}
