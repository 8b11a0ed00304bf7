package sgd

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/basin/basin/kernels"
)

// fixed is a Population that ignores how many examples are asked for.
type fixed Data[float64]

func (f fixed) Sample(int, kernels.Stream, ...kernels.Option) Data[float64] { return Data[float64](f) }

func TestBadEnsemblesAreRefusedByName(t *testing.T) {
	type E = Ensemble[float64]
	nan, good := math.NaN(), flagship[float64](1)
	good.N = 3
	data := func(change func(d *Data[float64])) func(*E) {
		return func(e *E) {
			d := randomData[float64](e.Network, 1, 1)
			change(&d)
			e.Population = d
		}
	}
	own := func(change func(*E)) func(*E) {
		return func(e *E) {
			*e = E{Objective: flat(2), Start: []float64{0, 0}, Rule: e.Rule}
			change(e)
		}
	}
	covariance := func(c Covariance) func(*E) { return own(func(e *E) { e.Rule = Gaussian{M: 1, Covariance: c} }) }
	for i, c := range []struct {
		want   string
		change func(*E)
	}{
		{"needs an Objective", func(e *E) { *e = E{} }},
		{"either an Objective", func(e *E) { e.Objective = flat(10) }},
		{"neither NewRisk", own(func(e *E) { e.Objective = (*Risk[float64])(nil) })},
		{"Dim is 0", own(func(e *E) { e.Objective = flat(0) })},
		{"Widths is [4]", func(e *E) { e.Network.Widths = []int{4} }},
		{"at least 1", func(e *E) { e.Network.Widths = []int{4, 0, 1} }},
		{"the limit", func(e *E) { e.Network.Widths = []int{4, math.MaxInt, math.MaxInt, 1} }},
		{"unknown Activation", func(e *E) { e.Network.Activation = 9 }},
		{"unknown Loss", func(e *E) { e.Network.Loss = 9 }},
		{"2 classes", func(e *E) { e.Network.Loss = CrossEntropy }},
		{"needs classes", func(e *E) { e.Network = network(ReLU, CrossEntropy, 4, 2) }},
		{"as the teacher's", func(e *E) { e.Network.Widths = []int{5, 2, 1} }},
		{"teacher's Noise", func(e *E) { e.Population = Pair[float64](2, -1) }},
		{"teacher's Weights has length 0", func(e *E) { e.Population = Teacher[float64]{Network: e.Network} }},
		{"N is 0", func(e *E) { e.N = 0 }},
		{"no examples", data(func(d *Data[float64]) { d.X.Rows = 0 })},
		{"Y has 2", data(func(d *Data[float64]) { d.Y.Rows = 2 })},
		{"X has 3 columns", data(func(d *Data[float64]) { d.X.Cols = 3 })},
		{"too few", data(func(d *Data[float64]) { d.X.Data = d.X.Data[:3] })},
		{"Stride is 1", data(func(d *Data[float64]) { d.X.Stride = 1 })},
		{"X has NaN in row 0, column 2", data(func(d *Data[float64]) { d.X.Stride, d.X.Data[2] = 4, nan })},
		{"Y has +Inf", data(func(d *Data[float64]) { d.Y.Data[0] = math.Inf(1) })},
		{"2 examples, not 3", func(e *E) { e.Population = fixed(randomData[float64](e.Network, 2, 1)) }},
		{"no Rule", func(e *E) { e.Rule = nil }},
		{"M is 0", func(e *E) { e.Rule = Gaussian{} }},
		{"Size is 0", func(e *E) { e.Rule = Minibatch{} }},
		{"no Beta", func(e *E) { e.Rule = SGLD{Size: 1} }},
		{"Beta is 0", func(e *E) { e.Rule = SGLD{Size: 1, Beta: func(float64) float64 { return 0 }} }},
		{"need a network", own(func(e *E) { e.Rule = Minibatch{Size: 1} })},
		{"need a network", covariance(Matched{})},
		{"Ridge is -1", covariance(Matched{-1})},
		{"Isotropic variance is NaN", covariance(Isotropic(nan))},
		{"1 variances for 2", covariance(Diagonal{1})},
		{"Diagonal covariance is -1", covariance(Diagonal{1, -1})},
		{"1×1 for 2", covariance(full(1))},
		{"semidefinite", covariance(full(1, 2, 2, 1))},
		{"semidefinite", covariance(full(1, 0, 0, -1))},
		{"semidefinite", covariance(full(0, 1, 1, 1))},
		{"symmetric", covariance(full(1, 0.5, 0, 1))},
		{"+Inf in row 1", covariance(full(1, 0, 0, math.Inf(1)))},
		{"NaN in row 0", covariance(full(1, nan, nan, 1))},
		{"Rate is NaN", func(e *E) { e.Schedule.Rate = nan }},
		{"Tau is 0", func(e *E) { e.Schedule.Tau = 0 }},
		{"Gamma is -1", func(e *E) { e.Schedule.Gamma = -1 }},
		{"Hold is -1", func(e *E) { e.Schedule.Hold = -1 }},
		{"Steps is -1", func(e *E) { e.Steps = -1 }},
		{"Box is -2", func(e *E) { e.Box = -2 }},
		{"Limit is NaN", func(e *E) { e.Limit = nan }},
		{"WeightDecay is -1", func(e *E) { e.WeightDecay = -1 }},
		{"Momentum's Beta is 1", func(e *E) { e.Optimizer = Momentum{Beta: 1} }},
		{"Nesterov", func(e *E) { e.Optimizer = Momentum{Nesterov: true} }},
		{"Epsilon is 0", func(e *E) { e.Optimizer = Adam{} }},
		{"Beta1: 0.9, Beta2: 0.999", func(e *E) { e.Optimizer = &Adam{} }},
		{"Beta is -1 at step 1", func(e *E) {
			e.Steps, e.Schedule, e.RateAt = 3, Schedule{}, func(step int) float64 { return float64(2 * (step % 2)) }
			e.Rule = SGLD{Size: 1, Beta: func(rate float64) float64 { return 1 - rate }}
		}},
		{"Beta1 is NaN", func(e *E) { e.Optimizer = Adam{nan, 0, 1} }},
		{"Beta2 is -1", func(e *E) { e.Optimizer = Adam{0, -1, 1} }},
		{"OptimizerFunc is nil", func(e *E) { e.Optimizer = OptimizerFunc[float64](nil) }},
		{"OptimizerFunc[float64]", func(e *E) { e.Optimizer = OptimizerFunc[float32](nil) }},
		{"SGLD takes no Optimizer", func(e *E) { e.Rule, e.Optimizer = SGLD{Size: 1, Beta: math.Sqrt}, Momentum{} }},
		{"Warmup is -1", func(e *E) { e.Schedule.Warmup = -1 }},
		{"Cosine schedule needs", func(e *E) { e.Schedule.Cosine = true }},
		{"Cosine schedule needs", func(e *E) { e.Schedule = Schedule{Rate: 1, Cosine: true} }},
		{"either a Schedule", func(e *E) { e.RateAt = e.Schedule.At }},
		{"rate is NaN at step 0", func(e *E) { e.Schedule, e.RateAt = Schedule{}, func(int) float64 { return nan } }},
		{"with Reshuffle", func(e *E) { e.Rule = Minibatch{Size: 4, Reshuffle: true} }},
		{"Tail is -1", func(e *E) { e.Rule = Gaussian{M: 1, Tail: -1} }},
		{"takes no Tail", func(e *E) { e.Rule = Gaussian{M: 1, Covariance: Matched{}, Tail: 3} }},
		{"InitScale is NaN", func(e *E) { e.InitScale = nan }},
		{"has a Start", own(func(e *E) { e.InitScale = 2 })},
		{"Start has length 1", func(e *E) { e.Start = []float64{1} }},
		{"Start has NaN", own(func(e *E) { e.Start[1] = nan })},
		{"needs a Start", own(func(e *E) { e.Start = nil })},
		{"either a Start", own(func(e *E) { e.DrawStart = func([]float64, kernels.Stream) {} })},
	} {
		e := good
		c.change(&e)
		if _, err := e.Run(t.Context(), 0, 20, nil); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d: the error is %v, want one with %q", i, err, c.want)
		}
	}
	for _, span := range [][2]int{{-1, 1}, {0, -1}, {math.MaxInt, 1}} {
		if _, err := good.Run(t.Context(), span[0], span[1], nil); err == nil {
			t.Errorf("no error for %d replicas from %d", span[1], span[0])
		}
	}
}

func TestClassesMustBeInRange(t *testing.T) {
	n := network(ReLU, CrossEntropy, 2, 3)
	for _, class := range []float32{-1, 0.5, 3} {
		d := randomData[float32](n, 2, 1)
		d.Y.Set(1, 0, class)
		if _, err := NewRisk(n, d); err == nil || !strings.Contains(err.Error(), "row 1") {
			t.Errorf("class %v: the error is %v", class, err)
		}
	}
}

func TestMistakesPanicWithTheArgumentsName(t *testing.T) {
	n, two := network(ReLU, Squared, 2, 1), network(ReLU, Squared, 2, 2)
	d, w := randomData[float32](n, 2, 1), make([]float32, 4)
	for want, call := range map[string]func(){
		"w has length 4":    func() { Layers(n, w) },
		"x has 1 columns":   func() { Predict(n, w[:2], d.Y) },
		"one output":        func() { Jacobian(two, w, d.X) },
		"grad has length 1": func() { newRisk(t, n, d).Evaluate(w[:2], w[3:]) },
		"grad overlaps w":   func() { newRisk(t, n, d).Evaluate(w[:2], w[1:3]) },
		"dst overlaps":      func() { newRisk(t, n, d).HessianProduct(w[2:], w[:2], w[2:]) },
		"neither NewRisk":   func() { new(Risk[float32]).Evaluate(w, nil) },
		"replica 3 a nil Update": func() {
			e := flagship[float32](1)
			e.Optimizer = OptimizerFunc[float32](func(int) Update[float32] { return nil })
			run(t, e, 3, 1, nil)
		},
		"no examples": func() { Data[float32]{}.Sample(1, kernels.Stream{}) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("the panic is %q, want one with %q", got, want)
				}
			}()
			call()
		}()
	}
}

func TestAMistakeIsAnErrorWhereOneIsReturned(t *testing.T) {
	n := network(ReLU, Squared, 2, 1)
	risk, w := newRisk(t, n, randomData[float32](n, 2, 1)), make([]float32, 3)
	for want, call := range map[string]func() (float64, error){
		"w has length 3":    func() (float64, error) { return risk.Sharpness(t.Context(), w) },
		"w has length 1":    func() (float64, error) { return risk.EvaluateContext(t.Context(), w[:1], nil) },
		"grad has length 1": func() (float64, error) { return risk.EvaluateContext(t.Context(), w[:2], w[2:]) },
		"grad overlaps w":   func() (float64, error) { return risk.EvaluateContext(t.Context(), w[:2], w[1:]) },
	} {
		if _, err := call(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
}

func TestARiskKeepsItsOwnNetwork(t *testing.T) {
	n := Network{Widths: []int{2, 3, 1}, Activation: Tanh, Loss: Squared, Bias: true}
	risk, want := newRisk(t, n, randomData[float32](n, 2, 1)), fmt.Sprint(n)
	n.Widths[1], risk.Network().Widths[1] = 4, 5
	if got := fmt.Sprint(risk.Network()); got != want {
		t.Errorf("the network is %s, want %s", got, want)
	}
}

func TestNamesRoundTrip(t *testing.T) {
	for _, want := range []Network{{Activation: Tanh, Loss: Squared}, {Loss: CrossEntropy}, {}} {
		got := Network{Activation: 9, Loss: 9}
		activation, _ := want.Activation.MarshalText()
		name, _ := want.Loss.MarshalText()
		if got.Activation.UnmarshalText(activation) != nil || got.Loss.UnmarshalText(name) != nil || got.Activation != want.Activation || got.Loss != want.Loss {
			t.Errorf("%v came back as %v", want, got)
		}
	}
	if err := new(Loss).UnmarshalText([]byte("huber")); err == nil || !strings.Contains(err.Error(), "cross-entropy") {
		t.Errorf("the error is %v; it should list the losses", err)
	}
}

func TestDimDoesNotOverflow(t *testing.T) {
	for _, n := range []Network{
		network(ReLU, Squared, 4, math.MaxInt/2, 1), network(ReLU, Squared, 1, math.MaxInt/2+1, 1), biased(ReLU, Squared, math.MaxInt, 1),
	} {
		if n.Dim() != math.MaxInt || n.Validate() == nil {
			t.Errorf("%v has %d weights, and the error %v", n, n.Dim(), n.Validate())
		}
	}
}
