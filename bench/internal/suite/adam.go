package suite

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/basin/basin/bench/internal/contest"
	"github.com/basin/basin/bench/internal/operand"
	"github.com/basin/basin/bench/internal/scoreboard"
	"github.com/basin/basin/kernels"
)

// A call takes so many steps from the same start, so that no library ever trains until
// its gradients are subnormal.
const adamSteps, adamBatches = 32, 8

var adamWidths = []int{784, 256, 256, 10}

func adamCases() (cases []Case) {
	for _, batch := range []int{32, 128} {
		cases = append(cases, Case{fmt.Sprint("adam/", batch), func(s *session) error { return runAdamSteps(s, batch) }})
	}
	return append(cases, Case{"adam/aged", runAgedAdam})
}

// A classifier is a ReLU network that is trained on the public kernels alone.
type classifier[T kernels.Float] struct {
	start, w, grad, m, v []T // each layer's weights, and then its biases
	x                    kernels.Matrix[T]
	labels               []int
	stages, slopes       []kernels.Matrix[T] // each layer's output, and the gradient there
	losses               []T
}

func newClassifier[T kernels.Float](batch int) *classifier[T] {
	c := &classifier[T]{x: operand.Random[T](adamBatches*batch, adamWidths[0], 1), losses: make([]T, adamSteps)}
	for i, outputs := range adamWidths[1:] {
		layer := operand.Random[T](outputs, adamWidths[i]+1, uint64(2+i)).Data
		kernels.Scale(layer, T(1/math.Sqrt(float64(adamWidths[i]))), layer)
		c.start = append(c.start, layer...)
		c.stages, c.slopes = append(c.stages, operand.Matrix[T](batch, outputs)), append(c.slopes, operand.Matrix[T](batch, outputs))
	}
	n := len(c.start)
	c.w, c.grad, c.m, c.v = operand.Slice[T](n), operand.Slice[T](n), operand.Slice[T](n), operand.Slice[T](n)
	for i := range c.x.Rows {
		c.labels = append(c.labels, i*7%adamWidths[len(adamWidths)-1])
	}
	return c
}

func layerIn[T kernels.Float](all []T, layer int) (w kernels.Matrix[T], bias []T) {
	for i := range layer {
		all = all[adamWidths[i+1]*(adamWidths[i]+1):]
	}
	rows, cols := adamWidths[layer+1], adamWidths[layer]
	return kernels.Matrix[T]{Rows: rows, Cols: cols, Data: all[:rows*cols], Stride: cols}, all[rows*cols:][:rows]
}

func (c *classifier[T]) train(steps int) {
	copy(c.w, c.start)
	clear(c.m)
	clear(c.v)
	for step := range steps {
		batch := c.stages[0].Rows
		first := step % adamBatches * batch
		c.losses[step%adamSteps] = c.gradient(c.x.Slice(first, first+batch, 0, c.x.Cols), c.labels[first:first+batch])
		kernels.AdamStep(c.w, c.m, c.v, c.grad, adamSettings, step+1)
	}
}

func (c *classifier[T]) gradient(x kernels.Matrix[T], labels []int) T {
	last := len(c.stages) - 1
	input := func(layer int) kernels.Matrix[T] {
		if layer == 0 {
			return x
		}
		return c.stages[layer-1]
	}
	for i, y := range c.stages {
		if w, bias := layerIn(c.w, i); i < last {
			kernels.LinearReLU(y, input(i), w, bias, oneThread)
		} else {
			kernels.Linear(y, input(i), w, bias, oneThread)
		}
	}
	loss := kernels.CrossEntropyGrad(c.slopes[last], c.stages[last], labels)
	for i, dy := range slices.Backward(c.slopes) {
		dw, dbias := layerIn(c.grad, i)
		kernels.WeightGrad(dw, dbias, dy, input(i), oneThread)
		if w, _ := layerIn(c.w, i); i > 0 {
			kernels.InputGradReLU(c.slopes[i-1], dy, w, input(i), oneThread)
		}
	}
	return loss
}

func runAdamSteps(s *session, batch int) error {
	c, reference := newClassifier[float32](batch), newClassifier[float64](batch)
	reference.train(adamSteps)
	var labels []float32
	for _, label := range c.labels {
		labels = append(labels, float32(label))
	}
	widths := strings.ReplaceAll(strings.Trim(fmt.Sprint(adamWidths), "[]"), " ", "-")
	t := task[float32]{
		request:  fmt.Sprint("adam_steps ", widths, " ", batch, adamSteps),
		operands: map[string][]float32{"w": c.start, "x": c.x.Data, "labels": labels},
		work:     adamSteps, result: c.losses,
		heat:   func(string) string { return "" }, // both forms are reported
		verify: func() error { return within(c.losses, reference.losses, 2e-3) },
	}
	f := field{entries: []contest.Entry{t.local(basin, "", func() { c.train(adamSteps) })}}
	if err := t.enter(s, &f, pyTorch); err != nil {
		return err
	}
	o, err := s.run(f)
	if err != nil {
		return err
	}
	heading := scoreboard.Heading{Title: "An Adam step of " + widths + " / PyTorch with fused Adam", Unit: scoreboard.Time("µs", 1e-6)}
	s.add(heading, fmt.Sprintf("batch %d, at its best", batch), o.against("", anyPeer))
	s.add(heading, fmt.Sprintf("batch %d, with autograd", batch), o.against("", func(r *contest.Result) bool { return r.Form == "autograd" }))
	return nil
}

// runAgedAdam repeats AdamStep on the moments and the gradient of a late step, and of the first.
func runAgedAdam(s *session) error {
	const late = 4000
	entry := func(path kernels.ISA, step int) contest.Entry {
		c := newClassifier[float32](32)
		c.train(step)
		want, m, v := slices.Clone(c.w), slices.Clone(c.m), slices.Clone(c.v)
		kernels.AdamStep(want, m, v, c.grad, adamSettings, step, kernels.MaxISA(kernels.Generic))
		call := func() { kernels.AdamStep(c.w, c.m, c.v, c.grad, adamSettings, step, oneThread, kernels.MaxISA(path)) }
		verify := func() error { return within(c.w, want, 0) }
		return contest.Local(basin, fmt.Sprint("at step ", step), 1, func() {}, call, verify)
	}
	heading := scoreboard.Heading{Title: fmt.Sprintf("AdamStep after %d steps / its first", late), Unit: microseconds}
	for _, path := range vectorPaths() {
		aged, first := entry(path, late), entry(path, 1)
		o, err := s.run(field{entries: []contest.Entry{aged, first}})
		if err != nil {
			return err
		}
		s.add(heading, path.String(), scoreboard.Row{Ours: o.ours(aged.Form), Theirs: o.ours(first.Form)})
	}
	return nil
}
