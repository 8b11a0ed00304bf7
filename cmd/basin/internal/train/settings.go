package train

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/basin/basin/cmd/basin/internal/settings"

	"github.com/alecthomas/kong"

	"github.com/basin/basin/sgd"
)

// The values of Settings.Task and Settings.Rule.
const (
	regression = "regression"
	classes    = "classes"

	minibatch = "minibatch"
	gaussian  = "gaussian"
	sgld      = "sgld"
)

// Limits on the size of a run. docs/train.md states them.
const (
	maxLayers  = 64
	maxWidth   = 16384
	maxWeights = 1 << 28
	maxEpochs  = 1_000_000
)

// Settings are the flags of basin train that shape the result. Those left nil or
// empty follow from the data, and the report has them all filled in.
type Settings struct {
	Hidden     Widths   `json:"hidden" default:"64,64" placeholder:"N,N" help:"The hidden layers' widths, or 0 for none (default: ${default})."`
	Activation string   `json:"activation" default:"relu" enum:"${activations}" placeholder:"NAME" help:"One of ${activations} (default: ${default})."`
	Task       string   `json:"task" placeholder:"regression|classes" help:"What the target is (default: guessed from its values)."`
	TestShare  *float64 `json:"test_share,omitempty" placeholder:"X" help:"The share of rows to hold out if there is no test file (default: 0.2)."`
	Seed       uint64   `json:"seed" default:"1" placeholder:"N" help:"The seed of the split, the start, the batches and the noise (default: ${default})."`
	Bias       bool     `json:"bias" help:"Give each unit a bias."`
	Tune       *bool    `json:"tune" negatable:"" help:"Standardise the inputs, use Adam, and choose the epochs by cross-validation, or else the linear model (default: on, unless a flag says how to train)."`

	Method `embed:"" group:"How to train (any of these turns tuning off, unless --tune is given)"`

	// Round counts the runs that this one goes on from, so that each draws batches and noise of its own.
	Round int `json:"round,omitempty" kong:"-"`
	// SplitSeed is the seed of the first of those, if there are any.
	SplitSeed *uint64 `json:"split_seed,omitempty" kong:"-"`
}

// Method is the settings that say how to train. Its zero value says nothing.
type Method struct {
	Loss      string   `json:"loss" placeholder:"NAME" help:"One of ${losses} (default: cross-entropy for classes; otherwise squared if tuned, or bounded)."`
	Rule      string   `json:"rule" placeholder:"NAME" help:"The update rule: minibatch, gaussian or sgld (default: minibatch)."`
	Epochs    *int     `json:"epochs" placeholder:"N" help:"Passes over the data, or with --tune the most to try (default: 10, or more on small data)."`
	Batch     *int     `json:"batch" placeholder:"M" help:"Examples in a step. Under the gaussian rule, the m that scales its noise."`
	Rate      *float64 `json:"rate" placeholder:"X" help:"The learning rate before it decays (default: from the size of the inputs)."`
	Beta      *float64 `json:"beta,omitempty" placeholder:"X" help:"The inverse temperature of sgld."`
	Box       float64  `json:"box" placeholder:"X" help:"Clamp each weight to ±X (default: no box)."`
	InitScale *float64 `json:"init_scale,omitempty" placeholder:"X" help:"Multiplies the random start (default: 1, or 0.5 for a tuned regression)."`

	Update `embed:""`
}

// withMethod settles whether the run is tuned, and the defaults that follow from that alone.
func (s Settings) withMethod() Settings {
	s.Tune = cmp.Or(s.Tune, new(s.Method == Method{}))
	s.Rule, s.Sampling = cmp.Or(s.Rule, minibatch), cmp.Or(s.Sampling, "replacement")
	s.Optimizer = cmp.Or(s.Optimizer, ifTuned(s, "adam", "sgd"))
	s.Decay = cmp.Or(s.Decay, ifTuned(s, "cosine", "power"))
	return s
}

func ifTuned[T any](s Settings, tuned, untuned T) T {
	if *s.Tune {
		return tuned
	}
	return untuned
}

// canTune is false if the settings give a size to the weights or to their noise, since tuning rescales them.
func (m Method) canTune() bool { return m.Box == 0 && m.Rule != gaussian && m.Rule != sgld }

// Words are the lists that the tags of Settings name.
var Words = kong.Vars{
	"activations": strings.Join(settings.Choices("activation"), ", "),
	"losses":      strings.Join(settings.Choices("loss"), ", "),
}

// needsClasses reports whether the loss has no meaning for a quantity.
func (s Settings) needsClasses() bool {
	return s.Loss == sgd.CrossEntropy.String() || s.Loss == sgd.Hinge.String()
}

// Check reports settings that are wrong whatever the data.
func (s Settings) Check() error {
	s = s.withMethod()
	switch {
	case *s.Tune && !s.canTune():
		return errors.New("--tune goes with neither --box nor a --rule other than minibatch")
	case !slices.Contains([]string{"", regression, classes, "classification"}, s.Task):
		return fmt.Errorf("--task is regression or classes, not %q", s.Task)
	case s.Loss != "" && !slices.Contains(settings.Choices("loss"), s.Loss):
		return fmt.Errorf("--loss is one of %s, not %q", Words["losses"], s.Loss)
	case s.Task == regression && s.needsClasses():
		return fmt.Errorf("--loss %s is for classes, not for --task regression", s.Loss)
	case len(s.Hidden) >= maxLayers:
		return fmt.Errorf("--hidden is over the limit of %d layers", maxLayers-1)
	case slices.ContainsFunc(s.Hidden, func(width int) bool { return width < 1 || width > maxWidth }):
		return fmt.Errorf("each width of --hidden must be from 1 to %d", maxWidth)
	}
	_, err := s.recipe()
	return cmp.Or(s.checkRanges(), err)
}

func (s Settings) checkRanges() error {
	isPositive := func(x *float64) bool { return x == nil || *x > 0 && *x <= math.MaxFloat32 }
	switch {
	case s.Epochs != nil && (*s.Epochs < 1 || *s.Epochs > maxEpochs):
		return fmt.Errorf("--epochs must be from 1 to %d", maxEpochs)
	case s.Batch != nil && *s.Batch < 1:
		return errors.New("--batch must be at least 1")
	case !isPositive(s.Rate):
		return errors.New("--rate must be a positive number that float32 can hold")
	case !isPositive(s.Beta):
		return errors.New("--beta must be a positive number that float32 can hold")
	case !isPositive(s.InitScale):
		return errors.New("--init-scale must be a positive number that float32 can hold")
	case s.Box != 0 && !isPositive(&s.Box):
		return errors.New("--box must be a positive number that float32 can hold")
	case s.TestShare != nil && !(*s.TestShare > 0 && *s.TestShare < 1):
		return errors.New("--test-share must be between 0 and 1")
	}
	return nil
}

// Widths are those of the hidden layers. As text they are 256,256, or 0 for none.
type Widths []int

// Decode implements kong.MapperValue.
func (w *Widths) Decode(ctx *kong.DecodeContext) error {
	var text string
	if err := ctx.Scan.PopValueInto("widths", &text); err != nil {
		return err
	}
	*w = Widths{}
	if text == "0" || text == "" {
		return nil
	}
	for field := range strings.SplitSeq(text, ",") {
		width, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil {
			return fmt.Errorf("expected widths such as 256,256, not %q", text)
		}
		*w = append(*w, width)
	}
	return nil
}
