package train

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/basin/basin/cmd/basin/internal/dataset"
	"github.com/basin/basin/cmd/basin/internal/output"
	"github.com/basin/basin/kernels"
	"github.com/basin/basin/sgd"
)

// Request is a file to predict, and how.
type Request struct {
	Path    string
	Reading dataset.Flags
	Threads int
	// Warn is told of what was guessed, and of rows that get no prediction.
	Warn func(string)
}

// block is some rows that are predicted together.
type block struct {
	x kernels.Matrix[float32]
	// These have a place for each row that it holds.
	targets []float64
	hashes  []uint64
	faults  []error
}

// predictor gathers rows into one block while it writes the predictions of another.
type predictor struct {
	*Model
	Request
	out io.Writer

	filling, full *block
	// writing has the use of full, and of all the fields below.
	writing sync.WaitGroup
	err     error
	text    []byte
	// classCells are the classes' names as CSV. shares has a place for each output.
	classCells [][]byte
	shares     []float64

	summary Summary
	// all and unseen score the rows with a target, and those of them that are new to the model.
	all, unseen totals
	hasHistory  bool // it is read at the first such row
}

// Predict writes CSV with a row for each of a file's, in memory that does not grow with the file.
func (m *Model) Predict(ctx context.Context, request Request, out io.Writer) (*Summary, error) {
	const blockValues, mostRows = 1 << 19, 8192
	widths := m.Network.Widths
	outputs := widths[len(widths)-1]
	newBlock := func() *block {
		return &block{x: kernels.NewMatrix[float32](min(mostRows, 1+blockValues/slices.Max(widths)), widths[0])}
	}
	p := &predictor{
		Model: m, Request: request, out: out, filling: newBlock(), full: newBlock(), shares: make([]float64, outputs),
	}
	header := []string{"prediction"}
	if m.Settings.Task == classes {
		for _, class := range m.Encoding.Target.Classes {
			header, p.classCells = append(header, "probability_"+class), append(p.classCells, bytes.TrimSuffix(csvLine(class), []byte("\n")))
		}
	}
	p.text = csvLine(header...)
	notes, err := dataset.Stream(ctx, request.Path, request.Reading, m.Encoding, m.Schema, p.add)
	p.writing.Wait()
	if err = cmp.Or(p.err, err); err == nil {
		err = p.flush(p.filling)
	}
	if err != nil {
		return nil, err
	}
	for _, note := range notes {
		request.Warn(note)
	}
	if p.summary.Predicted == 0 {
		return nil, fmt.Errorf("%s: none of its %d rows could be predicted", request.Path, p.summary.Rows)
	}
	p.summary.Score = m.scoreOf(p.all)
	if p.unseen.loss.rows < p.all.loss.rows {
		p.summary.Unseen = new(m.scoreOf(p.unseen))
	}
	return &p.summary, nil
}

func csvLine(cells ...string) []byte { return output.Table{Columns: cells}.CSV() }

func (p *predictor) add(e dataset.Example) error {
	b := p.filling
	row := b.x.Row(len(b.targets))
	clear(row[copy(row, e.Inputs):])
	b.targets, b.hashes, b.faults = append(b.targets, e.Target), append(b.hashes, e.Hash), append(b.faults, e.Fault)
	if len(b.targets) < b.x.Rows {
		return nil
	}
	if p.Threads == 1 {
		return p.flush(b)
	}
	if p.writing.Wait(); p.err != nil {
		return p.err
	}
	p.filling, p.full = p.full, b
	p.writing.Go(func() { p.err = p.flush(b) })
	return nil
}

// flush writes a block's predictions, and empties it.
func (p *predictor) flush(b *block) error {
	if !p.hasHistory && slices.ContainsFunc(b.targets, func(target float64) bool { return !math.IsNaN(target) }) {
		if _, err := p.ReadHistory(); err != nil {
			return err
		}
		p.hasHistory = true
	}
	if n := len(b.targets); n > 0 {
		predicted := sgd.Predict(p.Network, p.Weights, b.x.Slice(0, n, 0, b.x.Cols), kernels.Threads(p.Threads))
		for i, fault := range b.faults {
			if !p.appendRow(predicted.Row(i), fault) {
				b.targets[i] = math.NaN()
			}
		}
		if p.hasHistory {
			p.score(b, predicted)
		}
	}
	_, err := p.out.Write(p.text)
	p.text, b.targets, b.hashes, b.faults = p.text[:0], b.targets[:0], b.hashes[:0], b.faults[:0]
	return err
}

var errOverflow = errors.New("the network overflows on its values")

// appendRow reports whether the row has a prediction.
func (p *predictor) appendRow(outputs []float32, fault error) bool {
	p.summary.Rows++
	if fault == nil && slices.ContainsFunc(outputs, isNotFinite) {
		fault = fmt.Errorf("row %d: %w", p.summary.Rows, errOverflow)
	}
	if fault != nil {
		p.appendEmptyRow(fault)
		return false
	}
	p.summary.Predicted++
	if t := p.Encoding.Target; p.classCells == nil {
		// The conversion forbids a fused multiply-add, which some platforms would use.
		p.text = strconv.AppendFloat(p.text, *t.Mean+float64(*t.Deviation*float64(outputs[0])), 'g', -1, 64)
	} else {
		p.text = append(p.text, p.classCells[likeliest(outputs)]...)
		probabilities(p.shares, outputs, p.Network.Loss)
		for _, share := range p.shares {
			p.text = strconv.AppendFloat(append(p.text, ','), share, 'g', -1, 32)
		}
	}
	p.text = append(p.text, '\n')
	return true
}

func isNotFinite(v float32) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) }

func (p *predictor) appendEmptyRow(fault error) {
	const mostWarnings = 20
	switch failed := p.summary.Rows - p.summary.Predicted; {
	case failed <= mostWarnings:
		p.Warn(fmt.Sprintf("%s: no prediction: %v", p.Path, fault))
	case failed == mostWarnings+1:
		p.Warn(p.Path + ": more rows have no prediction, and will only be counted")
	}
	// A blank line would be no row to most readers of CSV.
	p.text = append(p.text, cmp.Or(string(bytes.Repeat([]byte(","), len(p.classCells))), `""`)+"\n"...)
}

// score adds the block's rows that have a target to the totals.
func (p *predictor) score(b *block, predicted kernels.Matrix[float32]) {
	hasTarget := func(i int) bool { return !math.IsNaN(b.targets[i]) && !math.IsInf(b.targets[i], 0) }
	truth := kernels.NewMatrix[float32](predicted.Rows, 1)
	for i, target := range b.targets {
		if hasTarget(i) {
			truth.Data[i] = float32(target)
		}
	}
	isSeen := p.seen.has(b.hashes)
	for i, loss := range sgd.ExampleLosses(p.Network.Loss, predicted, p.Settings.targets(p.Network, truth)) {
		if !hasTarget(i) {
			continue
		}
		p.all.add(loss, predicted.Row(i), truth.Data[i], p.Settings.Task)
		if !isSeen[i] {
			p.unseen.add(loss, predicted.Row(i), truth.Data[i], p.Settings.Task)
		}
	}
}

// probabilities gives the softmax of logits. The other losses fit the outputs to
// a one-hot row, so for them it gives the distribution nearest to the outputs.
func probabilities(dst []float64, outputs []float32, loss sgd.Loss) {
	top, span := float64(slices.Max(outputs)), 1.0
	if loss == sgd.Hinge { // its targets are -1 and 1
		span = 2
	}
	for i, v := range outputs {
		dst[i] = (float64(v) - top) / span
	}
	if loss == sgd.CrossEntropy {
		sum := 0.0
		for i := range dst {
			dst[i] = math.Exp(dst[i])
			sum += dst[i]
		}
		for i := range dst {
			dst[i] /= sum
		}
		return
	}
	// Lower all by one amount, so that those still above 0 sum to 1.
	slices.Sort(dst)
	sum, lowering := 0.0, math.Inf(-1)
	for i, v := range slices.Backward(dst) {
		sum += v
		lowering = max(lowering, (sum-1)/float64(len(dst)-i))
	}
	for i, v := range outputs {
		dst[i] = max(0, (float64(v)-top)/span-lowering)
	}
}
