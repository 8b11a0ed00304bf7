package main

import (
	"slices"
	"strings"
	"testing"
)

// sets turns "a=1 b=2" into flags.
func sets(assignments string) (flags []string) {
	for assignment := range strings.FieldsSeq(assignments) {
		flags = append(flags, "--set", assignment)
	}
	return flags
}

func TestEachKeyChangesARunThatStillResumesAndShardsExactly(t *testing.T) {
	t.Chdir(t.TempDir())
	// Each case differs from an earlier one in a single key.
	settings := "replicas = 18\nsteps = 30\nn = 16\nm = 6\npoints = 64\neta = 0.1\ntbar = [30]\n"
	cases := []string{
		"", "optimizer = 'momentum'", "optimizer = 'momentum'\nmomentum = 0.5", "optimizer = 'nesterov'",
		"optimizer = 'adam'", "optimizer = 'adam'\nbeta1 = 0.5", "optimizer = 'adam'\nbeta2 = 0.5", "optimizer = 'adam'\nadam_epsilon = 0.1",
		"weight_decay = 0.1", "tail = 3", "bias = true", "init_scale = 0.5", "inputs = 'gaussian'", "decay = 'cosine'", "warmup = 10",
		"rule = 'minibatch'", "rule = 'minibatch'\nsampling = 'reshuffle'", "rule = 'sgld'", "rule = 'sgld'\nsampling = 'reshuffle'",
	}
	for _, c := range cases {
		settings += "[[case]]\nname = \"" + strings.ReplaceAll(c, "\n", " ") + ".\"\n" + c + "\n"
	}
	putFile(t, "keys.toml", settings)
	mustRun(t, "run", "keys.toml", "--out", "single")
	var products []float64
	for i, c := range cases {
		product := cell(t, "single/keys/replicas.csv", i, "spectral_product")
		if !(product > 0) || slices.Contains(products, product) {
			t.Errorf("%q ends with the spectral product %v, after %v", c, product, products)
		}
		products = append(products, product)
	}

	mustRun(t, "run", "keys.toml", "--set", "replicas=5", "--out", "pieces")
	for shard, isa := range map[string]string{"0/2": "generic", "1/2": "avx2"} {
		if out, err := process(t, []string{"BASIN_ISA=" + isa}, "run", "keys.toml", "--shard", shard, "--out", "pieces").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	mustRun(t, "merge", "pieces", "--out", "pieces")
	mustMatch(t, "pieces", "single")
}

func TestAddedKeysAtTheirDefaultsAreNoDifference(t *testing.T) {
	eachStoredFormat(t, func(t *testing.T, _ string) {
		run := func(assignments string) []string {
			return append([]string{"run", "stagnation.toml", "--out", "results"}, sets(assignments)...)
		}
		mustRefuse(t, exitFailed, run("optimizer=adam"), `optimizer is "sgd" there and "adam" here`)
		mustMention(t, mustRun(t, run("replicas=50 optimizer=sgd momentum=0.90 adam_epsilon=0.00000001 bias=false init_scale=1.0")...).stderr, "reusing")
	})
}

func TestEveryKindTakesTheKeysThatItCanRead(t *testing.T) {
	if ranApart(t) {
		return
	}
	t.Chdir(t.TempDir())
	few := append([]string{"--quick"}, sets("replicas=2 n=32 points=64 bias=true inputs=gaussian")...)
	mustRun(t, slices.Concat(strings.Fields("run assumptions neighbourhood"), few)...)
	mustRun(t, slices.Concat(strings.Fields("run gap drift landscape"), few, sets("steps=20 optimizer=nesterov warmup=3 init_scale=2"))...)
	mustRun(t, slices.Concat(strings.Fields("run wells --quick"), sets("steps=20 sweep.optimizer=['sgd','adam'] tail=2 weight_decay=0.01"))...)
	// The teacher with biases of 0 is still the minimum, and no bound covers biases.
	if norm := cell(t, "results-quick/assumptions/minima.csv", 0, "gradient_norm"); !(norm < 1e-12) {
		t.Errorf("the gradient at the teacher has the norm %v", norm)
	}
	if bound := cell(t, "results-quick/gap/bounds.csv", 3, "value"); bound > 0 {
		t.Errorf("a network with biases has Bartlett's bound %v", bound)
	}
}

func TestCombinationsThatMeanNothingAreRefusedByName(t *testing.T) {
	t.Chdir(t.TempDir())
	for assignments, words := range map[string][]string{
		"optimizer=sgd momentum=0.5":           {`"momentum"`, "optimizer"},
		"optimizer=adam momentum=0.5":          {`"momentum"`, "nesterov"},
		"optimizer=momentum momentum=1":        {"momentum = 1", "below 1"},
		"optimizer=nesterov momentum=0":        {"nesterov", "momentum"},
		"optimizer=momentum beta1=0.5":         {`"beta1"`, "adam"},
		"optimizer=sgd sweep.beta2=[0.9,0.99]": {`"beta2"`, "adam"},
		"momentum=0.5 adam_epsilon=0.1":        {`"adam_epsilon"`, "adam"},
		"optimizer=adam rule=sgld":             {"optimizer", "sgld"},
		"optimizer=adamw":                      {`did you mean "adam"`},
		"sampling=reshuffle rule=gaussian":     {`"sampling"`, "minibatch"},
		"sampling=reshuffle rule=minibatch":    {"reshuffle", "m = 256", "32 examples"},
		"tail=3 rule=minibatch":                {`"tail"`, "gaussian"},
		"tail=3 variance=0":                    {`"tail"`, "variance"},
		"tail=3 covariance=matched":            {"tail", "matched"},
		"init_scale=2 start=minimum":           {`"init_scale"`, "random"},
		"init_scale=0":                         {"init_scale = 0"},
		"decay=cosine gamma=0.5":               {`"gamma"`, "power"},
		"decay=cosine tau=5":                   {`"tau"`, "power"},
		"decay=cosine hold=300":                {"cosine", "hold"},
		"warmup=301":                           {"warmup = 301", "steps = 300"},
		"weight_decay=-1":                      {"weight_decay = -1"},
	} {
		mustRefuse(t, exitUsage, small(sets(assignments)...), words...)
	}
	putPopulation(t, 30)
	mustRefuse(t, exitUsage, strings.Fields("run stagnation --data rows.csv --target y --set inputs=gaussian"), `"inputs"`, "--data")
	mustRefuse(t, exitUsage, strings.Fields("run assumptions --set optimizer=adam"), `"optimizer"`, "assumptions")
}
