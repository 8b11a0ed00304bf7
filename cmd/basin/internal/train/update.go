package train

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/settings"
)

// Update is the settings that vary how a step is taken. They mean what the keys of basin run do.
type Update struct {
	Optimizer   string   `json:"optimizer" placeholder:"NAME" help:"sgd, momentum, nesterov or adam, as in PyTorch (default: sgd, or adam if tuned)."`
	Momentum    *float64 `json:"momentum,omitempty" placeholder:"X" help:"Of momentum and nesterov (default: 0.9)."`
	Beta1       *float64 `json:"beta1,omitempty" name:"beta1" placeholder:"X" help:"Of Adam's mean gradient (default: 0.9)."`
	Beta2       *float64 `json:"beta2,omitempty" name:"beta2" placeholder:"X" help:"Of Adam's mean squared gradient (default: 0.999)."`
	AdamEpsilon *float64 `json:"adam_epsilon,omitempty" placeholder:"X" help:"Added to the root of that mean (default: 1e-8)."`
	WeightDecay *float64 `json:"weight_decay,omitempty" placeholder:"X" help:"This times the weights is added to the gradient; under Adam it is decoupled (default: 0, or from the size of the data if tuned)."`
	Sampling    string   `json:"sampling" placeholder:"NAME" help:"Draw batches with replacement, or reshuffle the rows in each epoch (default: replacement)."`
	Tail        float64  `json:"tail,omitempty" placeholder:"X" help:"Degrees of freedom of Student-t noise, under the gaussian rule (default: 0, for Gaussian noise)."`
	Decay       string   `json:"decay" placeholder:"NAME" help:"How the rate falls: power, late in the run, or cosine, over all of it (default: power, or cosine if tuned)."`
	Warmup      int      `json:"warmup" placeholder:"STEPS" help:"Steps over which the rate rises at the start (default: 0)."`
}

// recipe checks the flags that are keys of basin run too, and gives the others their defaults.
func (s Settings) recipe() (settings.Settings, error) {
	text, err := json.Marshal(struct {
		Update
		Rule string   `json:"rule"`
		Beta *float64 `json:"beta,omitempty"`
	}{s.Update, s.Rule, s.Beta})
	var given settings.Values
	if err != nil || json.Unmarshal(text, &given) != nil {
		return settings.Settings{}, errors.New("the numbers of the optimizer and the noise must be finite")
	}
	if s.Sampling == "replacement" { // which the user need not have said
		delete(given, "sampling")
	}
	r, err := settings.Recipe(given)
	r.Steps, r.Cooling, r.Box, r.Seed = math.MaxInt32, false, s.Box, int64(s.Seed)
	return r, inFlags(cmp.Or(err, r.CheckRecipe(math.MaxInt)))
}

var keyInMessage = regexp.MustCompile(`^\w+ must |\b\w+ = `)

// inFlags respells an error about keys as one about flags.
func inFlags(err error) error {
	if err == nil {
		return nil
	}
	respell := strings.NewReplacer("_", "-", " = ", " ")
	text := keyInMessage.ReplaceAllStringFunc(err.Error(), func(key string) string { return "--" + respell.Replace(key) })
	return errors.New(strings.NewReplacer("--m ", "--batch ", `"`, "").Replace(text))
}

// record notes the optimizer's own numbers, which may be defaults, for the report.
func (u *Update) record(r settings.Settings) {
	u.WeightDecay = &r.WeightDecay
	if r.HasMomentum() {
		u.Momentum = &r.Momentum
	} else if r.Method == "adam" {
		u.Beta1, u.Beta2, u.AdamEpsilon = &r.Beta1, &r.Beta2, &r.AdamEpsilon
	}
}
